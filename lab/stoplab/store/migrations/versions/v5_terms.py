"""Weights, periods and totals, and archived classes."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    op.add_column("classes", sa.Column("archived_at", sa.DateTime()))
    op.add_column("classes", sa.Column("out_of", sa.Double(), nullable=False, server_default="10"))
    missing = sa.Column("missing", sa.String(), nullable=False, server_default="zero")
    op.add_column("classes", missing)
    op.add_column(
        "assignments", sa.Column("weight", sa.Double(), nullable=False, server_default="1")
    )
    op.add_column("assignments", sa.Column("period", sa.String()))
