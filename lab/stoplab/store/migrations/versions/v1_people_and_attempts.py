"""People, their attempts and their progress."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "people",
        sa.Column("id", sa.String, nullable=False),
        sa.Column("token_hash", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_people"),
        sa.UniqueConstraint("token_hash", name="uq_people_token_hash"),
    )
    op.create_table(
        "attempts",
        sa.Column("id", sa.String, nullable=False),
        *_person_and_module("attempts"),
        sa.Column("entry", sa.String, nullable=False),
        sa.Column("language", sa.String, nullable=False),
        sa.Column("seed", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("round", sa.Integer, nullable=False),
        sa.Column("failed_tries", sa.Integer, nullable=False),
        sa.Column("settled", sa.Integer, nullable=False),
        sa.Column("total", sa.Integer, nullable=False),
        sa.Column("score", sa.Integer),
        sa.Column("report", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_attempts"),
    )
    op.create_index("ix_attempts_person", "attempts", ["person_id", "module", "created_at"])
    op.create_table(
        "attempt_files",
        sa.Column("attempt_id", sa.String, nullable=False),
        sa.Column("path", sa.String, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("attempt_id", "path", name="pk_attempt_files"),
        sa.ForeignKeyConstraint(
            ["attempt_id"], ["attempts.id"], name="fk_attempt_files_attempt_id", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "work",
        *_person_and_module("work"),
        sa.Column("runtime", sa.String, nullable=False),
        sa.Column("touched_at", sa.DateTime, nullable=False),
        sa.Column("begun_at", sa.DateTime),
        sa.PrimaryKeyConstraint("person_id", "module", name="pk_work"),
    )
    op.create_table(
        "opened_hints",
        *_person_and_module("opened_hints"),
        sa.Column("step", sa.String, nullable=False),
        sa.Column("opened", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("person_id", "module", "step", name="pk_opened_hints"),
    )
    op.create_table(
        "last_runs",
        *_person_and_module("last_runs"),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("view", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("person_id", "module", name="pk_last_runs"),
    )


def _person_and_module(table: str) -> list[sa.Column[str]]:
    person = sa.ForeignKey("people.id", name=f"fk_{table}_person_id", ondelete="CASCADE")
    return [
        sa.Column("person_id", sa.String, person, nullable=False),
        sa.Column("module", sa.String, nullable=False),
    ]
