"""Gives each person their workspace, and reads and writes its files through `guest.rpc`."""

import io
import json
import shutil
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, NamedTuple

from stoplab.messages import _
from stoplab.settings import NO_DOCKER
from stoplab.store.tables import OWNER
from stoplab.workspaces.interface import LearnerWorkspaces, Workspace
from stoplab.workspaces.reservations import Reservations
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.limits import MIB

_ANSWER_BYTES, _ARCHIVE_BYTES = 8 * MIB, 4096 * MIB
FULL = _(
    "Your files take more room than a lab has, so nothing more can be written. Delete some in "
    "the terminal with rm, and then type exit."
)


class Packed(NamedTuple):
    person: str
    archive: IO[bytes] | None
    """A tar at position 0, valid until the next item. It is `None` if nothing could be read."""
    troubles: tuple[Text, ...]
    """What was left out, and why."""


class Workspaces:
    def __init__(self, owner: Workspace, learners: LearnerWorkspaces | None, scratch: Path) -> None:
        self._owner, self._learners, self._scratch = owner, learners, scratch
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self.memory = Reservations()

    @property
    def project(self) -> str:
        return self._owner.project

    def has(self, person: str) -> bool:
        return person == OWNER or self._learners is not None

    def of(self, person: str) -> Workspace:
        if person == OWNER:
            return self._owner
        if self._learners is None:
            raise InputError(NO_DOCKER)
        return self._learners.of(person)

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

    def with_files(self) -> set[str]:
        return {OWNER, *(self._learners.with_files() if self._learners else ())}

    def ask(self, person: str, method: str, **arguments: object) -> dict[str, Any]:
        """Make one call at a time, so that two tabs cannot both save over the same version."""
        if not self._turns[person].acquire(timeout=20):
            raise InputError(_("Your lab is very busy. Stop what runs in its terminal."))
        try:
            with self.held(person):
                workspace = self.of(person)
                if workspace.is_full and (method in ("save", "put") or arguments.get("starter")):
                    raise InputError(FULL)
                answer = workspace.ask(_line(method, **arguments), _ANSWER_BYTES)
        finally:
            self._turns[person].release()
        return _result_in(io.BytesIO(answer))

    def pack(self, person: str, archive: IO[bytes]) -> None:
        with self._visiting(person) as workspace, self._scratch_file() as response:
            workspace.call(io.BytesIO(_line("pack")), response, _ARCHIVE_BYTES)
            _result_in(response)
            shutil.copyfileobj(response, archive)

    def pack_all(self, people: Iterable[str]) -> Iterator[Packed]:
        """Read these people's files. Raises `LabError` only if Docker is out of reach."""
        for person in people:
            with self._scratch_file() as archive:
                try:
                    self.pack(person, archive)
                except (InputError, LabError) as error:
                    yield Packed(person, None, (error.text,))
                else:
                    archive.seek(0)
                    yield Packed(person, archive, ())

    def unpack(self, person: str, archive: IO[bytes], folder: str = "") -> None:
        self._give(person, _line("unpack", folder=folder), archive)

    def copy(self, source: str, target: str, folder: str, *, undo: bool = False) -> bool:
        """Copy one person's files into a folder of another's. Return whether there were any.

        With `undo`, take out of that folder each file that is still as it was copied.
        """
        if source not in self.with_files():
            return False
        with self._scratch_file() as archive:
            self.pack(source, archive)
            archive.seek(0)
            self._give(target, _line("take_back" if undo else "unpack", folder=folder), archive)
        return True

    def _give(self, person: str, line: bytes, archive: IO[bytes]) -> None:
        with self._visiting(person) as workspace, self._scratch_file() as request:
            request.write(line)
            shutil.copyfileobj(archive, request)
            request.seek(0)
            workspace.call(request, response := io.BytesIO(), _ANSWER_BYTES)
            _result_in(response)

    @contextmanager
    def _visiting(self, person: str) -> Iterator[Workspace]:
        """Yield a person's workspace. If it has to be started for this, stop it afterwards."""
        with self.held(person):
            if person == OWNER or not self._learners or self._learners.runs(person):
                yield self.of(person)
                return
            try:
                yield self._learners.of(person, briefly=True)
            finally:
                self._learners.stop(person)

    def _scratch_file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._scratch)


def _line(method: str, **arguments: object) -> bytes:
    return json.dumps({"method": method, **arguments}).encode() + b"\n"


def _result_in(response: IO[bytes]) -> dict[str, Any]:
    response.seek(0)
    answer = json.loads(response.readline(_ANSWER_BYTES))
    if "error" in answer:
        raise InputError(Text(**answer["error"]))
    return dict(answer["result"])
