"""The base of every model that crosses a boundary."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """Immutable, and strict about unknown fields so that a typing slip is never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid")
