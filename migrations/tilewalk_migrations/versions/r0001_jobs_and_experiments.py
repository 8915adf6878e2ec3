"""Jobs, their shards, and experiments with their results."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _belongs_to_job(table: str, column: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        [column], ["jobs.id"], name=f"fk_{table}_{column}", ondelete="CASCADE"
    )


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("owner", sa.String(200), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("max_compute_seconds", sa.Double),
        sa.Column("retries", sa.Integer, nullable=False, server_default="0"),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("started_at", sa.Double),
        sa.Column("finished_at", sa.Double),
        sa.PrimaryKeyConstraint("number", name="pk_jobs"),
        sa.UniqueConstraint("id", name="uq_jobs_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "shards",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("job_id", sa.String(32), nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("owner", sa.String(200), nullable=False),
        sa.Column("lane", sa.String(8), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("work", sa.Text, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("turn", sa.Double, nullable=False),
        sa.Column("progress", sa.Double, nullable=False, server_default="0"),
        sa.Column("compute_seconds", sa.Double, nullable=False, server_default="0"),
        sa.Column("attempt", sa.Integer, nullable=False, server_default="0"),
        sa.Column("losses", sa.Integer, nullable=False, server_default="0"),
        sa.Column("worker", sa.Text),
        sa.Column("lease_until", sa.Double),
        sa.PrimaryKeyConstraint("id", name="pk_shards"),
        _belongs_to_job("shards", "job_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_shards_job", "shards", ["job_id"])
    op.create_index("ix_shards_queue", "shards", ["status", "lane", "turn", "id"])
    op.create_index("ix_shards_owner", "shards", ["owner", "lane", "status", "job_id", "seconds"])
    op.create_index("ix_shards_losses", "shards", ["losses"])
    op.create_table(
        "experiments",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("spec", sa.Text, nullable=False),
        sa.Column("summary", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_experiments"),
        _belongs_to_job("experiments", "id"),
    )
    op.create_table(
        "tags",
        sa.Column("tag", sa.String(200), nullable=False),
        sa.Column("experiment_id", sa.String(32), nullable=False),
        sa.PrimaryKeyConstraint("tag", "experiment_id", name="pk_tags"),
        _belongs_to_job("tags", "experiment_id"),
    )
    op.create_index("ix_tags_experiment", "tags", ["experiment_id"])
    op.create_table(
        "results",
        sa.Column("experiment_id", sa.String(32), nullable=False),
        sa.Column("config", sa.Integer, nullable=False),
        sa.Column("first_run", sa.Integer, nullable=False),
        sa.Column("outcomes", sa.LargeBinary, nullable=False),
        sa.Column("curves", sa.LargeBinary, nullable=False),
        sa.Column("weights", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("experiment_id", "config", "first_run", name="pk_results"),
        _belongs_to_job("results", "experiment_id"),
    )
