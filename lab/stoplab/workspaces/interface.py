"""What the lab needs from a workspace, whether it is a container or a folder."""

from contextlib import AbstractContextManager
from typing import IO, NamedTuple, Protocol

from stoplab_ai.text import Language

PIECE_BYTES = 8192
"""A shell's output is read in small pieces, so that it still flows when it is slowed."""
END_PROGRAMS = (
    'programs=$(pgrep -s "$id" | grep -vx "$id") && '
    "{ kill -HUP $programs; kill -CONT $programs; sleep 0.3; kill -KILL $programs; }"
)
"""A script that ends all that was started from the shell whose process is `$id`."""


class Size(NamedTuple):
    rows: int
    columns: int


class Shell(Protocol):
    def read(self) -> bytes:
        """Wait for output. Return no bytes once the shell has ended."""

    def write(self, keys: bytes) -> None:
        """Type into the shell. Raises `OSError`."""

    def resize(self, size: Size) -> None: ...

    def end_programs(self) -> None:
        """End what was started from the shell, even if it is suspended or ignores Ctrl+C."""

    def end(self) -> None:
        """End the shell and what was started from it."""


class Workspace(Protocol):
    @property
    def project(self) -> str:
        """The folder of the learner's files, as its shell sees it."""

    @property
    def is_full(self) -> bool:
        """In a full workspace, files can be read and deleted but not written."""

    def ask(self, line: bytes, most_bytes: int) -> bytes:
        """Make a call of `stoplab.guest.rpc`, and return its answer. Raises `LabError`."""

    def call(self, request: IO[bytes], response: IO[bytes], most_bytes: int) -> None:
        """Make a call that sends or fetches an archive. Raises `LabError`."""

    def open_shell(self, language: Language, size: Size) -> Shell:
        """Start a shell in the project folder. Raises `LabError`."""


class LearnerWorkspaces(Protocol):
    """Starts and stops the workspaces of everyone but the owner."""

    def of(self, person: str, *, briefly: bool = False) -> Workspace:
        """Return a running workspace. With `briefly`, it starts even if too many are running."""

    def held(self, person: str) -> AbstractContextManager[None]:
        """Say that a page or a call needs a workspace, which is then among the last to give way."""

    def runs(self, person: str) -> bool: ...

    def note_use(self, person: str) -> None: ...

    def stop(self, person: str) -> None:
        """End everything that runs in a workspace, and keep its files."""

    def delete(self, person: str) -> None: ...

    def with_files(self) -> set[str]:
        """Return everyone who has files, whether or not their workspace is running."""
