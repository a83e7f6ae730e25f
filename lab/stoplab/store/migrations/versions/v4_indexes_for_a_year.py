"""Indexes that keep the queue, the status page and the gradebook quick as attempts pile up.

From this revision on, SQLite holds new reports compressed, which older releases cannot read.
"""

from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.drop_index("ix_attempts_status", "attempts")
    op.drop_index("ix_attempts_again_at", "attempts")
    op.create_index("ix_attempts_status", "attempts", ["status", "again_at"])
    op.create_index("ix_attempts_created_at", "attempts", ["created_at"])
    columns = ["assignment_id", "attempt_id", "is_made_for_it", "carried_at", "result_number"]
    op.create_index("ix_assignment_attempts_whole", "assignment_attempts", columns)
