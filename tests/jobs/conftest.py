from contextlib import closing

import pytest

from tilewalk_store.database import Database
from tilewalk_store.migrate import migrate


@pytest.fixture
def database(database_settings):
    with closing(Database(database_settings)) as database:
        migrate(database)
        yield database
