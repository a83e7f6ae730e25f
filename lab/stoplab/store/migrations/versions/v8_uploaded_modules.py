"""Modules that instructors upload."""

import sqlalchemy as sa
from alembic import op

revision = "8"
down_revision = "7"


def upgrade() -> None:
    op.create_table(
        "uploads",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("uploader_id", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["uploader_id"], ["people.id"], name="fk_uploads_uploader_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_uploads"),
    )
    op.create_table(
        "uploaded_versions",
        sa.Column("module", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("approved_at", sa.DateTime(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("findings", sa.Text(), nullable=True),
        sa.Column("archive", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["module"], ["uploads.id"], name="fk_uploaded_versions_module", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("module", "digest", name="pk_uploaded_versions"),
    )
