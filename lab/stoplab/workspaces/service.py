"""Gives each person their workspace, and reads and writes its files."""

import json
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, cast

from stoplab.messages import _
from stoplab.settings import NO_DOCKER
from stoplab.store.tables import OWNER
from stoplab.workspaces.interface import LearnerWorkspaces, OpenArchive, Packed, Storage, Workspace
from stoplab.workspaces.reservations import Reservations
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.limits import MIB

__all__ = ["Packed", "Workspaces"]
_ANSWER_BYTES = 8 * MIB


class Workspaces:
    def __init__(self, owner: Workspace, learners: LearnerWorkspaces | None, scratch: Path) -> None:
        """Without `learners`, the owner's workspace must be its own `Storage`."""
        self._owner, self._learners, self._scratch = owner, learners, scratch
        self._storage = learners.volumes if learners else cast(Storage, owner)
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self.memory = Reservations()

    @property
    def project(self) -> str:
        return self._owner.project

    def has(self, person: str) -> bool:
        return person == OWNER or self._learners is not None

    def of(self, person: str, *, to_write: bool = True) -> Workspace:
        if person == OWNER:
            return self._owner
        if self._learners is None:
            raise InputError(NO_DOCKER)
        return self._learners.of(person, to_write=to_write)

    def held(self, person: str) -> AbstractContextManager[None]:
        return self._learners.held(person) if self._learners else nullcontext()

    def note_use(self, person: str) -> None:
        if self._learners:
            self._learners.note_use(person)

    def stop(self, person: str) -> None:
        """End everything that runs in a learner's workspace. Its files stay."""
        if self._learners:
            self._learners.stop(person)

    def delete(self, person: str) -> None:
        if self._learners:
            self._learners.delete(person)

    def running(self) -> int:
        """Return how many learners' containers are running."""
        return self._learners.running() if self._learners else 0

    def with_files(self) -> set[str]:
        return self._storage.with_files()

    def ownerless(self, people: Iterable[str]) -> list[str]:
        """Return the names of this lab's volumes that belong to none of these people."""
        if not self._learners:
            return []
        return sorted(map(self._learners.volume_of, self.with_files() - {OWNER, *people}))

    def ask(self, person: str, method: str, **arguments: object) -> dict[str, Any]:
        with self._turn(person, patience=20), self.held(person):
            writes = bool(method in ("save", "put") or arguments.get("starter"))
            workspace = self.of(person, to_write=writes)
            if writes and (excess := workspace.excess):
                raise InputError(excess)
            return _call(workspace, method, arguments)

    def ask_if_running(
        self, person: str, method: str, **arguments: object
    ) -> dict[str, Any] | None:
        """Ask on someone else's behalf, which starts no workspace and keeps none running."""
        if not (workspace := self._learners and self._learners.if_running(person)):
            return None
        with self._turn(person, patience=3):
            return _call(workspace, method, arguments)

    @contextmanager
    def _turn(self, person: str, patience: float) -> Iterator[None]:
        """Make one call at a time, so that two tabs cannot both save over the same version."""
        if not self._turns[person].acquire(timeout=patience):
            raise InputError(_("Your lab is very busy. Stop what runs in its terminal."))
        try:
            yield
        finally:
            self._turns[person].release()

    def pack_all(self, people: Iterable[str]) -> Iterator[Packed]:
        """Read these people's files. Raises `LabError` only if Docker is out of reach."""
        everyone = list(people)
        for person in everyone:
            if not self.has(person):
                yield Packed(person, None, (NO_DOCKER,))
        yield from self._storage.pack_all(filter(self.has, everyone), self._scratch)

    def unpack_all(
        self, people: Iterable[str], open_archive: OpenArchive, folder: str = ""
    ) -> None:
        """Put each person's archive into their workspace, even while they work.

        Nothing is overwritten: whatever else has a file's name is renamed as a backup. So after
        an `InputError` or a `LabError`, this can simply be done again.
        """
        everyone = list(people)
        if not all(map(self.has, everyone)):
            raise InputError(NO_DOCKER)
        self._storage.unpack_all(everyone, open_archive, folder, undo=False)

    def unpack(self, person: str, archive: IO[bytes], folder: str = "") -> None:
        self.unpack_all([person], _rewinding(archive), folder)

    @contextmanager
    def packed(self, person: str) -> Iterator[tuple[IO[bytes], tuple[Text, ...]]]:
        """Yield one person's archive, and what it lacks. Raises `LabError` if there is none."""
        for _person, archive, troubles in self.pack_all([person]):
            if archive is None:
                raise LabError(Text.join(*troubles))
            yield archive, troubles

    def copy(
        self, source: str, target: str, folder: str, *, undo: bool = False
    ) -> tuple[Text, ...]:
        """Copy one person's files into a folder of another's, and return what was left out.

        With `undo`, take out of that folder each file that is still as it was copied.
        """
        with self.packed(source) as (archive, troubles):
            self._storage.unpack_all([target], _rewinding(archive), folder, undo=undo)
        return troubles


def _call(workspace: Workspace, method: str, arguments: dict[str, object]) -> dict[str, Any]:
    line = json.dumps({"method": method, **arguments}).encode() + b"\n"
    answer = json.loads(workspace.ask(line, _ANSWER_BYTES))
    if "error" in answer:
        raise InputError(Text(**answer["error"]))
    return dict(answer["result"])


def _rewinding(archive: IO[bytes]) -> OpenArchive:
    def rewound(_person: str) -> AbstractContextManager[IO[bytes]]:
        archive.seek(0)
        return nullcontext(archive)

    return rewound
