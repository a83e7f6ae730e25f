"""Exchanges messages with a runner. A learner's program can forge any that come from there."""

import json
import time
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from stoplab_ai.frozen import Frozen
from stoplab_grader.sandbox.interface import Pipe

_MAX_MESSAGE_BYTES = 256 * 1024


class SandboxLostError(Exception):
    """The runner is gone, or it sent something that is not a valid message."""


class Signal(Frozen):
    kind: Literal["ready", "alive"]


class Data(Frozen):
    kind: Literal["stdout", "stderr", "request"]
    data: str
    connection: int = 0

    @property
    def content(self) -> bytes:
        return self.data.encode("latin-1", errors="replace")


class End(Frozen):
    kind: Literal["end"]
    why: Literal["exited", "stopped", "time", "memory", "processes"]
    code: int = Field(ge=-255, le=255)


Message = Signal | Data | End
_MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="kind")])


class Channel:
    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe
        self._inbox = b""

    def send(self, kind: str, **fields: object) -> None:
        try:
            self._pipe.write(json.dumps({"kind": kind, **fields}).encode() + b"\n")
        except OSError as error:
            raise SandboxLostError from error

    def ask(self, kind: str, timeout: float, **fields: object) -> None:
        """Send something that the runner answers with `ready`, and wait for that."""
        self.send(kind, **fields)
        self.receive(timeout)

    def receive(self, timeout: float) -> Message:
        """Return the next message. Raises `TimeoutError` if no whole one comes in time."""
        deadline = time.monotonic() + timeout
        while b"\n" not in self._inbox:
            if time.monotonic() > deadline:
                raise TimeoutError
            try:
                data = self._pipe.read(timeout)
            except ConnectionError as error:
                raise SandboxLostError from error
            if not data or len(self._inbox) > _MAX_MESSAGE_BYTES:
                raise SandboxLostError
            self._inbox += data
        line, _, self._inbox = self._inbox.partition(b"\n")
        try:
            return _MESSAGE.validate_json(line)
        except ValidationError as error:
            raise SandboxLostError from error
