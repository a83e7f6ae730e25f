"""What the grader needs from a sandbox, whichever back end provides it."""

from contextlib import AbstractContextManager
from enum import StrEnum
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


def runner_arguments(*, confined: bool) -> list[str]:
    """Return the arguments that start the runner. They hold its source, so no image needs it.

    It takes no options and needs `START_VARIABLES`, so that a fork has the flags of a fresh start.
    """
    names = [
        "imports",
        "environment",
        "warmup",
        "forkserver",
        "cgroups",
        "runs",
        "warm_node",
        "main",
    ]
    files = (Path(__file__).with_name("runner") / f"{name}.py" for name in names)
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    return ["-c", source, "confined" if confined else "unconfined"]
