"""What the grader needs from a sandbox, whichever back end provides it."""

from contextlib import AbstractContextManager
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Protocol

from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime


class SandboxKind(StrEnum):
    DOCKER = "docker"
    PROCESS = "process"

    @property
    def confines(self) -> bool:
        """Whether it is safe for other people's code. A new kind is not, until it is named here."""
        return self is SandboxKind.DOCKER


class Pipe(Protocol):
    """The standard input and output of the runner in one sandbox."""

    def write(self, data: bytes) -> None:
        """Send bytes. Raises `OSError` when the runner is gone or does not read."""

    def read(self, timeout: float) -> bytes:
        """Return some bytes, or none once the runner is gone. Raises `TimeoutError`."""


class Sandbox(Protocol):
    kind: SandboxKind

    def open(self, runtime: Runtime, limits: Limits) -> AbstractContextManager[Pipe]:
        """Start a runner in a fresh place, which is destroyed on leaving. Raises `LabError`."""


WRITE_SECONDS = 30
_RUNNER_FILES = "imports environment folders warmup forkserver cgroups runs warm_node main"
# As an argument, the source would be copied many times by Docker, and its syntax tree by each fork.
_LOADER = """import os, sys
source = b""
while missing := {} - len(source): source += os.read(0, missing) or sys.exit()
exec(source)"""


def runner_arguments(*, confined: bool) -> list[str]:
    """Return the arguments of a Python that reads `runner_source` from its input, and runs it.

    It takes no options and needs `START_VARIABLES`, so that a fork has the flags of a fresh start.
    """
    return ["-c", _LOADER.format(len(runner_source())), "confined" if confined else "unconfined"]


@cache
def runner_source() -> bytes:
    """Return the runner's files, joined. No image needs them, and so none can have old ones."""
    folder = Path(__file__).with_name("runner")
    return b"".join((folder / f"{name}.py").read_bytes() for name in _RUNNER_FILES.split())
