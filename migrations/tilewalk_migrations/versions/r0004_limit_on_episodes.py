"""The limit on episodes under which an experiment was accepted."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    # Earlier experiments ran without it.
    column = sa.Column("episode_steps", sa.BigInteger, nullable=False, server_default=str(2**62))
    op.add_column("experiments", column)
