"""The base class of the pydantic models that the three packages exchange and store."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """An immutable model that refuses unknown fields, so that a misspelt one is never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid")
