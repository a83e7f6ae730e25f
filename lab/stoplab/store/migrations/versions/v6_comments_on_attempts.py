"""Comments on attempts and their lines."""

revision = "6"
down_revision = "5"


def upgrade() -> None:
    pass
