"""What the mock saw of one call."""

import time

from pydantic import Field

from stoplab_ai.conversation import Message, Reply
from stoplab_ai.frozen import Frozen


class Call(Frozen):
    at: float = Field(default_factory=time.time)
    """When it arrived, in seconds since 1970."""
    status: int
    messages: tuple[Message, ...] = ()
    """Empty when the request was refused before it could be read."""
    reply: Reply | None = None
    error: str | None = None
