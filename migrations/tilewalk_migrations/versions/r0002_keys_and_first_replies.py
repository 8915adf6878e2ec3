"""Keys, the replies kept for `Idempotency-Key`, and jobs by owner."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "keys",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("name", sa.String(200), nullable=False),
        sa.Column("role", sa.String(16), nullable=False),
        sa.Column("owner", sa.String(200), nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
        sa.PrimaryKeyConstraint("id", name="pk_keys"),
        sa.UniqueConstraint("digest", name="uq_keys_digest"),
    )
    op.create_table(
        "first_replies",
        sa.Column("owner", sa.String(200), nullable=False),
        sa.Column("idempotency_key", sa.String(255), nullable=False),
        sa.Column("fingerprint", sa.String(64), nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("location", sa.Text),
        sa.Column("body", sa.LargeBinary),
        sa.PrimaryKeyConstraint("owner", "idempotency_key", name="pk_first_replies"),
    )
    op.create_index("ix_first_replies_age", "first_replies", ["created_at"])
    op.create_index("ix_jobs_owner", "jobs", ["owner", "kind", "number"])
    op.create_index("ix_jobs_status", "jobs", ["kind", "status", "owner"])
    op.create_index("ix_jobs_finished", "jobs", ["finished_at"])
