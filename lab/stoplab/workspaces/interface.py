"""What the lab needs from a workspace, whether it is a container or a folder."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, NamedTuple, Protocol

from stoplab.guest.quota import Quota
from stoplab.messages import _
from stoplab_ai.text import Language, Text
from stoplab_grader.limits import MIB

PIECE_BYTES = 8192
"""A shell's output is read in small pieces, so that it still flows when it is slowed."""
END_PROGRAMS = (
    'programs=$(pgrep -s "$id" | grep -vx "$id") && '
    "{ kill -HUP $programs; kill -CONT $programs; sleep 0.3; kill -KILL $programs; }"
)
"""A script that ends all that was started from the shell whose process is `$id`."""
OWNER_BACKUP = Quota(1024 * MIB, entries=50_000, depth=64)
"""The owner's workspace has no limits, but a backup holds only this much of it."""
UNREADABLE = _("The files could not be reached: {reason}")
OpenArchive = Callable[[str], AbstractContextManager[IO[bytes]]]
"""Opens a person's tar archive at its start. It may be called again for the same person."""


class Packed(NamedTuple):
    person: str
    archive: IO[bytes] | None
    """A tar at position 0, valid until the next item. It is `None` if nothing could be read."""
    troubles: tuple[Text, ...]
    """What was left out, and why."""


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
    def excess(self) -> Text | None:
        """Which limits its files are over. If any, they can be read and deleted but not written."""

    def ask(self, line: bytes, most_bytes: int) -> bytes:
        """Make a call of `stoplab.guest.rpc`, and return its answer. Raises `LabError`."""

    def open_shell(self, language: Language, size: Size) -> Shell:
        """Start a shell in the project folder. Raises `LabError`."""


class Storage(Protocol):
    """Holds everyone's files, whether or not their workspaces are running."""

    def with_files(self) -> set[str]: ...

    def pack_all(self, people: Iterable[str], scratch: Path) -> Iterator[Packed]: ...

    def unpack_all(
        self, people: Iterable[str], open_archive: OpenArchive, folder: str, *, undo: bool
    ) -> None: ...


class LearnerWorkspaces(Protocol):
    """Starts and stops the workspaces of everyone but the owner."""

    @property
    def volumes(self) -> Storage:
        """These hold the owner's files too."""

    def of(self, person: str, *, to_write: bool = True) -> Workspace:
        """Return a running workspace. With `to_write`, its `excess` is up to date."""

    def if_running(self, person: str) -> Workspace | None:
        """Return a workspace only if it runs already. That does not count as a use of it."""

    def held(self, person: str) -> AbstractContextManager[None]:
        """Say that a page or a call needs a workspace, which is then among the last to give way."""

    def running(self) -> int: ...

    def note_use(self, person: str) -> None: ...

    def stop(self, person: str) -> None:
        """End everything that runs in a workspace, and keep its files."""

    def delete(self, person: str) -> None: ...

    def volume_of(self, person: str) -> str: ...
