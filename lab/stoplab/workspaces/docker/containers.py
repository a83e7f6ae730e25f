"""Starts a container for each learner who needs one, and removes idle ones. Their files stay."""

import logging
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import docker
from docker.errors import NotFound
from docker.types import Mount

from stoplab.guest.environment import program_environment
from stoplab.guest.quota import Quota, Usage
from stoplab.settings import WORKSPACE_IMAGE, WORKSPACE_LABEL, Settings
from stoplab.workspaces.docker.relay import Relay
from stoplab.workspaces.docker.volumes import LABEL, Volumes, remove_container
from stoplab.workspaces.docker.workspace import PROJECT, UNREACHABLE, ContainerWorkspace
from stoplab.workspaces.seats import Seats
from stoplab_grader.errors import LabError
from stoplab_grader.limits import MIB
from stoplab_grader.sandbox.docker.engine import confinement, create_confined, engine, find_image

SOCKETS = Path("/run/sockets")
_MEMORY_BYTES, _PROCESSES, _FILE_BYTES = 512 * MIB, 128, 32 * MIB
_CPU_SHARES = 128  # A sandbox has 1,024. With much less, a busy server takes seconds to save.
_GROWTH_BYTES, _GROWTH_ENTRIES, _ROUND_SECONDS = 32 * MIB, 2000, 300
_PROCESSES_TO_START = 10  # The engine needs some threads of its own to start a command.
_LOOK_SECONDS = 300
# Plain Compose stops only the lab. With nobody to watch its limits, a workspace then ends itself.
_MAIN = """
(exec 3<> <(:); missed=0
while ((missed < 2)); do
    read -t "$2" -u 3
    socat -u /dev/null "UNIX-CONNECT:$1" && missed=0 || ((++missed))
done
kill $$) &
exec socat TCP-LISTEN:4000,bind=127.0.0.1,fork,reuseaddr,backlog=64 "UNIX-CONNECT:$1"
"""
_log = logging.getLogger(__name__)


def opencode_layer(api: docker.APIClient, settings: Settings) -> str | None:
    """Return the id of the image with opencode, if it is allowed and is not old."""
    under, layer = find_image(api, WORKSPACE_IMAGE), find_image(api, settings.opencode_image)
    is_current = under and layer and layer.labels.get(WORKSPACE_LABEL) == under.id
    return layer.id if layer and is_current and settings.allows_opencode else None


class LearnerContainers:
    def __init__(
        self,
        settings: Settings,
        relay: Relay,
        token_of: Callable[[str], str],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._settings, self._relay, self._token_of, self._clock = settings, relay, token_of, clock
        self._locks: dict[str, threading.RLock] = defaultdict(threading.RLock)
        self._seats = Seats(settings.max_workspaces, clock)
        self._workspaces: dict[str, ContainerWorkspace] = {}
        self._tokens: dict[str, str] = {}
        """The token that each running container was given. A reset may have changed it since."""
        self._quota = Quota(settings.workspace_mib * MIB)
        self._over: dict[str, Usage] = {}
        """What each workspace that is over its quota held when it was last stopped or opened."""
        self.volumes = Volumes(settings)

    def of(self, person: str, *, to_write: bool = True) -> ContainerWorkspace:
        """Return a running workspace. Raises `LabError`, or `InputError` when too many run."""
        workspace = self._workspace(person)
        if idlest := self._seats.take(person):
            self._stop_unless_seated(idlest)
        with self._locks[person]:
            self._seats.add(person)
            if not workspace.is_connected:
                self._start(person)
        if to_write and workspace.excess:
            for _person, usage in self._measured([person]):
                self._note(person, usage)
        return workspace

    def if_running(self, person: str) -> ContainerWorkspace | None:
        return self._workspace(person) if self.runs(person) else None

    def held(self, person: str) -> AbstractContextManager[None]:
        return self._seats.held(person)

    def note_use(self, person: str) -> None:
        self._seats.note_use(person)

    def runs(self, person: str) -> bool:
        return person in self._tokens

    def running(self) -> int:
        return len(self._tokens)

    def volume_of(self, person: str) -> str:
        return self.volumes.name(person)

    def stop(self, person: str) -> None:
        with self._locks[person], engine(UNREACHABLE) as api:
            self._workspace(person).disconnect()
            remove_container(api, self._name(person))
            self._seats.remove(person)
            if token := self._tokens.pop(person, None):
                self._relay.close(token)

    def delete(self, person: str) -> None:
        self.stop(person)
        self.volumes.delete(person)

    def adopt(self) -> None:
        """Take over the containers that an earlier lab left running, unless their image is old."""
        with engine(UNREACHABLE) as api:
            for found in api.containers(filters={"label": f"{LABEL}={self._settings.name}"}):
                person = found["Names"][0].lstrip("/").removeprefix(self._name(""))
                with self._locks[person]:
                    if not self.runs(person) and self._is_usable(api, person):
                        self._listen(person)
                        self._seats.add(person)

    def stop_idle(self) -> None:
        for person in self._seats.idle_for(60 * self._settings.idle_minutes):
            self.stop(person)

    def stop_full(self) -> None:
        """Stop each workspace whose files have passed a limit, since Docker cannot cap a volume.

        One that was over already is left running for its learner to tidy, unless it still grows.
        """
        for person, usage in list(self._measured(list(self._tokens))):
            before = self._over.get(person)
            has_grown = before is None or _has_grown(before[:2], usage[:2])
            if not self._quota.excess(usage):
                self._note(person, usage)
            elif has_grown:
                self._note(person, usage)
                self.stop(person)
                _log.warning(
                    "The workspace of %s was stopped at its limits: %d MiB, %d files, %d deep",
                    *(person, usage.size // MIB, usage.entries, usage.depth),
                )

    def stop_stuck(self) -> None:
        """Stop each workspace that has used up its processes, since its learner can end none."""
        for person in list(self._tokens):
            with suppress(LabError):
                if self._is_stuck(person):
                    self.stop(person)
                    _log.warning("The workspace of %s was stopped: it has no process left", person)

    def monitor(self) -> None:
        """Keep stopping idle, full and stuck workspaces. They are measured as the disk fills."""
        least, round_at = _disk_use(), self._clock() - _ROUND_SECONDS
        while True:
            try:
                used, is_due = _disk_use(), self._clock() - round_at >= _ROUND_SECONDS
                least = min(least[0], used[0]), min(least[1], used[1])
                if is_due or _has_grown(least, used):
                    self.adopt()
                    least = used
                    self.stop_full()
                if is_due:
                    round_at = self._clock()
                    self.stop_stuck()
                self.stop_idle()
            except LabError as error:
                _log.warning("Workspaces cannot be watched: %r", str(error))
                time.sleep(10)
            time.sleep(1)

    def _workspace(self, person: str) -> ContainerWorkspace:
        return self._workspaces.setdefault(person, ContainerWorkspace(self._name(person)))

    def _stop_unless_seated(self, person: str) -> None:
        """Stop a workspace that has lost its seat, unless its learner has just got another."""
        with self._locks[person]:
            if person not in self._seats:
                self.stop(person)

    def _listen(self, person: str) -> str:
        if person not in self._tokens:
            self._tokens[person] = self._token_of(person)
        self._relay.open(token := self._tokens[person])
        return token

    def _name(self, person: str) -> str:
        return self.volumes.name(person)

    def _measured(self, people: Iterable[str]) -> Iterator[tuple[str, Usage]]:
        for person, usage in self.volumes.measure(people):
            if isinstance(usage, LabError):
                _log.warning("The workspace of %s cannot be measured: %r", person, str(usage))
            else:
                yield person, usage

    def _note(self, person: str, usage: Usage) -> None:
        self._workspace(person).excess = excess = self._quota.excess(usage)
        if excess:
            self._over[person] = usage
        else:
            self._over.pop(person, None)

    def _is_stuck(self, person: str) -> bool:
        """Silence proves nothing, so the engine must count the processes too. That is slow."""
        with suppress(LabError):
            if self._workspace(person).output_of(["sh", "-c", "echo $(echo ok)"]) == b"ok\n":
                return False
        with engine(UNREACHABLE) as api:
            counts: Any = api.stats(self._name(person), stream=False)
        return int(counts["pids_stats"].get("current", 0)) > _PROCESSES - _PROCESSES_TO_START

    def _start(self, person: str) -> None:
        try:
            with engine(UNREACHABLE) as api:
                if not self._is_usable(api, person):
                    self._create(api, person)
        except LabError as error:
            _log.error(
                "The workspace of %s cannot start: %r", person, str(error.__cause__ or error)
            )
            raise
        self._listen(person)

    def _is_usable(self, api: docker.APIClient, person: str) -> bool:
        """Return whether a person's container can be used, and remove one that cannot.

        A container from before this lab started must have today's image, with opencode or without.
        One that is in use is left alone, so that building an image never cuts a lesson short.
        """
        with suppress(NotFound):
            found = api.inspect_container(self._name(person))
            is_current = self.runs(person) or found["Image"] in (
                (plain := find_image(api, WORKSPACE_IMAGE)) and plain.id,
                opencode_layer(api, self._settings),
            )
            if found["State"]["Running"] and is_current:
                return True
            remove_container(api, self._name(person))
        return False

    def _create(self, api: docker.APIClient, person: str) -> None:
        name, token, labels = self._name(person), self._listen(person), {LABEL: self._settings.name}
        self.volumes.create(api, person)
        created = create_confined(
            api,
            opencode_layer(api, self._settings) or WORKSPACE_IMAGE,
            ["bash", "-c", _MAIN, "bash", str(self._relay.open(token)), str(_LOOK_SECONDS)],
            name=name,
            hostname="lab",
            user="node",
            working_dir=PROJECT,
            environment=program_environment("http://ai:4000")
            | {"LAB_URL": "http://ai:4000", "LAB_TOKEN": token, "XDG_DATA_HOME": "/tmp"}
            | {"LAB_OPENCODE": "yes" if self._settings.allows_opencode else "no"},
            labels=labels,
            host_config=api.create_host_config(
                **confinement(_MEMORY_BYTES, _PROCESSES, _FILE_BYTES),
                cpu_shares=_CPU_SHARES,  # Marking and pages come first on a busy server.
                group_add=["agents"],  # It may read the coding agents, which a sandbox may not.
                mounts=[
                    Mount(PROJECT, name),
                    Mount(str(SOCKETS), f"{self._settings.name}-sockets", read_only=True),
                ],
            ),
        )
        api.start(created)


def _disk_use() -> tuple[int, int]:
    """Return the bytes and the files that are in use on the disk of Docker's volumes."""
    disk = os.statvfs(SOCKETS)
    return (disk.f_blocks - disk.f_bfree) * disk.f_frsize, disk.f_files - disk.f_ffree


def _has_grown(before: Sequence[int], now: Sequence[int]) -> bool:
    """Compare two pairs of bytes and files."""
    return now[0] - before[0] > _GROWTH_BYTES or now[1] - before[1] > _GROWTH_ENTRIES
