"""Assignments, each student's problems, and submissions."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _of_assignment(table: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_assignment_id"
    return sa.ForeignKeyConstraint(["assignment_id"], ["assignments.id"], name, ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "assignments",
        sa.Column("number", Serial, nullable=False),
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("owner", sa.String(200), nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("spec", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("updated_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("number", name="pk_assignments"),
        sa.UniqueConstraint("id", name="uq_assignments_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "problems",
        sa.Column("assignment_id", sa.String(32), nullable=False),
        sa.Column("student", sa.String(200), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("assignment_id", "student", name="pk_problems"),
        _of_assignment("problems"),
    )
    op.create_table(
        "submissions",
        sa.Column("number", Serial, nullable=False),
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("assignment_id", sa.String(32), nullable=False),
        sa.Column("student", sa.String(200), nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("owner", sa.String(200), nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("result", sa.Text),
        sa.Column("answers", sa.Text, nullable=False),
        sa.Column("problems", sa.Text),
        sa.PrimaryKeyConstraint("number", name="pk_submissions"),
        sa.UniqueConstraint("id", name="uq_submissions_id"),
        _of_assignment("submissions"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_submissions_assignment", "submissions", ["assignment_id", "student"])
