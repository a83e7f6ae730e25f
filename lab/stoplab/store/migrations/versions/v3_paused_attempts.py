"""Whether the marking of an attempt is paused for quicker ones."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column(
        "attempts", sa.Column("is_paused", sa.Boolean(), nullable=False, server_default=sa.false())
    )
