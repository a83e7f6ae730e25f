"""Raised hands, and what the live page needs to know of runs and results without reading them."""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"


def upgrade() -> None:
    person = sa.ForeignKey("people.id", name="fk_hands_person_id", ondelete="CASCADE")
    op.create_table(
        "hands",
        sa.Column("person_id", sa.String, person, nullable=False),
        sa.Column("module", sa.String, nullable=False),
        sa.Column("raised_at", sa.DateTime, nullable=False),
        sa.Column("taken_by", sa.String),
        sa.PrimaryKeyConstraint("person_id", name="pk_hands"),
    )
    op.add_column("results", sa.Column("crash", sa.String))
    op.add_column("last_runs", sa.Column("recent", sa.JSON, nullable=False, server_default="[]"))
    op.add_column(
        "attempts", sa.Column("most_steps_passed", sa.Integer, nullable=False, server_default="0")
    )
    op.execute(
        "UPDATE attempts SET most_steps_passed = "
        "(SELECT coalesce(max(steps_passed), 0) FROM results WHERE attempt_id = attempts.id)"
    )
    op.create_index(
        "ix_attempts_progress", "attempts", ["person_id", "module", "most_steps_passed"]
    )
