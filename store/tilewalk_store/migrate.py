"""Bringing a database up to the schema that this code knows."""

from alembic import command
from alembic.config import Config

from tilewalk_store.database import Database


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "tilewalk_migrations:.")
    return config


def migrate(database: Database) -> None:
    config = alembic_config()
    with database.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
