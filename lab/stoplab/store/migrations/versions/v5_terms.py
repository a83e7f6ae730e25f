"""Weights, periods and totals, and archived classes."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    op.add_column("classes", sa.Column("archived_at", sa.DateTime()))
