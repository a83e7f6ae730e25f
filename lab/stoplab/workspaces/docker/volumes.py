"""Reaches the volumes that hold workspaces' files, without the workspaces' own containers.

A short-lived container mounts many volumes at once, and runs `stoplab.guest.volumes` and nothing
else. So it does not matter whether a workspace runs, or what its programs are doing.
"""

import io
import json
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import IO, Any, TypeVar

import docker
from docker.errors import APIError, NotFound
from docker.types import Mount

from stoplab.guest.quota import Quota, Usage
from stoplab.guest.volumes import END, VOLUMES, Reader, framed, pieces_in
from stoplab.messages import _
from stoplab.settings import WORKSPACE_IMAGE, Settings
from stoplab.store.tables import OWNER
from stoplab.workspaces.docker.workspace import PROJECT, python_command
from stoplab.workspaces.interface import OWNER_BACKUP, UNREADABLE, OpenArchive, Packed
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.limits import MIB
from stoplab_grader.sandbox.docker.attached import AttachedPipe, attach
from stoplab_grader.sandbox.docker.engine import confinement, create_confined, engine

LABEL = "stoplab.workspace"
"""On a learner's container and volume, this holds the lab's name."""
FILES_LABEL = "stoplab.files"
"""The same goes for this on a container that mounts volumes for the lab."""
INSTALLATION_LABEL = "stoplab.installation"
"""And for this on a service's container."""
_AT_ONCE, _SILENCE_SECONDS = 50, 60
_MEMORY_BYTES, _PROCESSES, _FILE_BYTES = 512 * MIB, 16, 4096 * MIB
_NO_VOLUME = _("their volume does not exist")
_T = TypeVar("_T")


def remove_container(api: docker.APIClient, container: str) -> None:
    """Remove a container. If the engine is already removing it, wait for that."""
    with suppress(NotFound):
        try:
            api.remove_container(container, force=True)
        except APIError as error:
            if error.status_code != HTTPStatus.CONFLICT:
                raise
            api.wait(container, timeout=_SILENCE_SECONDS, condition="removed")


@dataclass(frozen=True)
class _Line:
    """The lab's end of the calls to one such container."""

    pipe: AttachedPipe
    answers: IO[bytes]
    people: Sequence[str]

    def call(
        self,
        person: str,
        method: str,
        sent: IO[bytes] | None = None,
        received: IO[bytes] | None = None,
        **arguments: object,
    ) -> Any:
        if person not in self.people:
            raise LabError(UNREADABLE.format(reason=_NO_VOLUME))
        call = {"method": method, "volume": str(self.people.index(person)), **arguments}
        self.pipe.write(json.dumps(call).encode() + b"\n")
        while sent and (piece := sent.read(65536)):
            self.pipe.write(framed(piece))
        self.pipe.write(END)
        (received or io.BytesIO()).writelines(pieces_in(self.answers))
        answer = json.loads(self.answers.readline())
        if "error" in answer:
            raise InputError(Text(**answer["error"]))
        if "failure" in answer:
            raise LabError(UNREADABLE.format(reason=answer["failure"]))
        return answer["result"]


class Volumes:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._labels = settings, {LABEL: settings.name}
        self._existence = threading.Lock()
        """The engine makes any volume that is mounted, so none is deleted while we mount."""

    def name(self, person: str) -> str:
        return f"{self._settings.name}-learner-{person}"

    def with_files(self) -> set[str]:
        with engine() as api:
            return {OWNER, *self._learners(api)}

    def create(self, api: docker.APIClient, person: str) -> None:
        api.create_volume(self.name(person), labels=self._labels)

    def delete(self, person: str) -> None:
        """Delete a volume even while it is being read. That reading goes on with the others."""
        readers = {"label": f"{FILES_LABEL}={self._settings.name}", "volume": self.name(person)}
        with self._existence, engine() as api, suppress(NotFound):
            for found in api.containers(all=True, filters=readers):
                remove_container(api, found["Id"])
            api.remove_volume(self.name(person))

    def measure(self, people: Iterable[str]) -> Iterator[tuple[str, Usage | LabError]]:
        return self._each(people, lambda line, person: Usage(*line.call(person, "measure")))

    def pack_all(self, people: Iterable[str], scratch: Path) -> Iterator[Packed]:
        """A learner may be over the limit on size, so twice that is kept."""
        size = 2 * self._settings.workspace_mib * MIB

        def pack(line: _Line, person: str) -> tuple[Text, ...]:
            archive.seek(0)
            archive.truncate()
            quota = OWNER_BACKUP if person == OWNER else Quota(size)
            troubles = line.call(person, "pack", received=archive, quota=quota)
            archive.seek(0)
            return tuple(Text(**trouble) for trouble in troubles)

        with tempfile.TemporaryFile(dir=scratch) as archive:
            for person, outcome in self._each(people, pack):
                if isinstance(outcome, LabError):
                    yield Packed(person, None, (outcome.text,))
                else:
                    yield Packed(person, archive, outcome)

    def unpack_all(
        self, people: Iterable[str], open_archive: OpenArchive, folder: str, *, undo: bool
    ) -> None:
        def unpack(line: _Line, person: str) -> None:
            with open_archive(person) as archive:
                line.call(person, "unpack", sent=archive, folder=folder, undo=undo)

        for _person, failure in self._each(people, unpack, writes=True):
            if failure:
                raise failure

    def _each(
        self, people: Iterable[str], work: Callable[[_Line, str], _T], *, writes: bool = False
    ) -> Iterator[tuple[str, _T | LabError]]:
        """Yield the result or failure of the work for each. Raises if Docker is out of reach.

        When a container fails, its people are divided until whoever caused that is alone.
        """
        everyone = list(dict.fromkeys(people))
        learners = [person for person in everyone if person != OWNER]
        groups = [[OWNER]] * (OWNER in everyone)
        groups += [learners[at : at + _AT_ONCE] for at in range(0, len(learners), _AT_ONCE)]
        tried_alone = set()
        while groups:
            group, line = groups.pop(0), None
            try:
                with self._mounted(group, writes=writes) as line:
                    while group:
                        try:
                            outcome: _T | LabError = work(line, group[0])
                        except LabError as error:
                            outcome = error
                        yield group.pop(0), outcome
            except LabError as error:
                with engine() as api:
                    api.ping()
                if len(group) > 1:
                    cut = 1 if line else len(group) // 2
                    groups[:0] = [group[:cut], group[cut:]]
                elif group and group[0] not in tried_alone:
                    tried_alone.add(group[0])
                    groups.insert(0, group)
                elif group:
                    yield group[0], error

    @contextmanager
    def _mounted(self, people: Sequence[str], *, writes: bool) -> Iterator[_Line]:
        with engine(UNREADABLE) as api:
            with self._existence:
                container, mounted = self._create(api, people, writes=writes)
            try:
                with closing(attach(api, container)) as pipe:
                    api.start(container)
                    answers = io.BufferedReader(Reader(lambda: pipe.read(_SILENCE_SECONDS)))
                    yield _Line(pipe, answers, mounted)
            except (EOFError, json.JSONDecodeError) as error:
                reason = _("the container that mounts them ended early")
                raise LabError(UNREADABLE.format(reason=reason)) from error
            finally:
                remove_container(api, container)

    def _create(
        self, api: docker.APIClient, people: Sequence[str], *, writes: bool
    ) -> tuple[str, list[str]]:
        """Return a container's id, and those whose volumes it has.

        To read, it is root with the right to pass locked folders, and its mounts are read-only.
        To write, it is the workspaces' own user before it takes any call.
        """
        user, rights, command = "root", ["DAC_OVERRIDE"], python_command("volumes", "answer_all")
        if OWNER in people:
            kind, source, owners_user = self._owners_folder(api)
            mounted, sources = [OWNER], [(kind, source)]
            if writes:
                user, rights = owners_user, []
        else:
            existing = self._learners(api)
            if writes:
                rights, command = ["CHOWN", "SETGID", "SETUID"], [*command, "node"]
                for person in set(people) - existing:
                    self.create(api, person)
            mounted = [person for person in people if writes or person in existing]
            sources = [("volume", self.name(person)) for person in mounted]
        host_config = api.create_host_config(
            **confinement(_MEMORY_BYTES, _PROCESSES, _FILE_BYTES),
            cap_add=rights,
            auto_remove=True,  # It ends when we hang up, even if that is because we crashed.
            mounts=[
                Mount(f"{VOLUMES}/{number}", source, kind, read_only=not writes)
                for number, (kind, source) in enumerate(sources)
            ],
        )
        container = create_confined(
            api,
            WORKSPACE_IMAGE,
            command,
            user=user,
            stdin_open=True,
            network_disabled=True,
            labels={FILES_LABEL: self._settings.name},
            host_config=host_config,
        )
        return container, mounted

    def _owners_folder(self, api: docker.APIClient) -> tuple[Any, str, str]:
        """Return the type and source of the owner's mount, and the user who writes there.

        Compose may not have made `agent` yet, so the `lab` service has the same mount.
        """
        user = "node"
        with suppress(NotFound):
            user = api.inspect_container(self._settings.agent)["Config"]["User"] or user
        label = f"{INSTALLATION_LABEL}={self._settings.name}"
        for service in api.containers(all=True, filters={"label": label}):
            for mount in api.inspect_container(service["Id"])["Mounts"]:
                if mount["Destination"] == PROJECT:
                    return mount["Type"], mount.get("Name") or mount["Source"], user
        raise LabError(UNREADABLE.format(reason=_NO_VOLUME))

    def _learners(self, api: docker.APIClient) -> set[str]:
        found = api.volumes({"label": f"{LABEL}={self._settings.name}"})["Volumes"] or []
        return {volume["Name"].removeprefix(self.name("")) for volume in found}
