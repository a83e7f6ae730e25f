"""Exchanges messages with a runner. A learner's program can forge any that come from there."""

import json
import time
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from stoplab_ai.frozen import Frozen
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.interface import Pipe

# Node otherwise spends a third of a short run optimising the WebAssembly behind `fetch`.
NODE = (Runtime.JAVASCRIPT.interpreter, "--liftoff-only")
_WARM_NODE = (Path(__file__).with_name("runner") / "warm_node.js").read_text(encoding="utf-8")
_MAX_MESSAGE_BYTES = 256 * 1024


class SandboxLostError(Exception):
    """The runner is gone, or it sent something that is not a valid message."""


class Ready(Frozen):
    kind: Literal["ready"]
    is_warm: bool
    """If it is not, each run needs a fresh interpreter."""


class Alive(Frozen):
    kind: Literal["alive"]
    seconds: float = Field(0, ge=0)
    """How much of its time limit the run has used."""
    is_busy: bool = False
    """The program is computing, and not sleeping or waiting."""


class Data(Frozen):
    kind: Literal["stdout", "stderr", "request", "file"]
    data: str
    connection: int = 0
    name: str = Field("", max_length=4096)
    """The path of the file that this is a piece of, as Latin-1 text like the data."""

    @property
    def content(self) -> bytes:
        return self.data.encode("latin-1", errors="replace")


class End(Frozen):
    kind: Literal["end"]
    why: Literal["exited", "stopped", "time", "memory", "processes"]
    code: int = Field(ge=-255, le=255)


Message = Ready | Alive | Data | End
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

    def prepare(self, runtime: Runtime, limits: Limits, timeout: float) -> bool:
        """Have the runner load what any program needs. This is quick if it has done so before."""
        node = {"command": NODE, "source": _WARM_NODE, "limits": vars(limits)}
        return self.ask("prepare", timeout, runtime=runtime, node=node)

    def ask(self, kind: str, timeout: float, **fields: object) -> bool:
        """Send something that the runner answers with `ready`, and return whether it is warm."""
        self.send(kind, **fields)
        deadline = time.monotonic() + timeout
        while not isinstance(answer := self.receive(timeout), Ready):
            if time.monotonic() > deadline:
                raise TimeoutError
        return answer.is_warm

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
