"""Starts a container for each learner who needs one, and removes idle ones. Their files stay."""

import logging
import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import docker
from docker.errors import APIError, NotFound
from docker.types import Mount

from stoplab.guest.environment import program_environment
from stoplab.settings import WORKSPACE_IMAGE, WORKSPACE_LABEL, Settings
from stoplab.workspaces.docker.relay import Relay
from stoplab.workspaces.docker.workspace import PROJECT, UNREACHABLE, ContainerWorkspace
from stoplab.workspaces.seats import Seats
from stoplab_grader.errors import LabError
from stoplab_grader.limits import KIB, MIB
from stoplab_grader.sandbox.docker.engine import confinement, engine

LABEL = "stoplab.workspace"
SOCKETS = Path("/run/sockets")
_MEMORY_BYTES, _PROCESSES, _FILE_BYTES = 512 * MIB, 128, 32 * MIB
_CPU_SHARES = 128  # A sandbox has 1,024. With much less, a busy server takes seconds to save.
_GROWTH_BYTES, _ROUND_SECONDS = 32 * MIB, 300
_MEASURE = f"chmod -R u+rX {PROJECT}; du -sk {PROJECT}"
_log = logging.getLogger(__name__)


def opencode_layer(api: docker.APIClient, settings: Settings) -> str | None:
    """Return the id of the image with opencode, if it is allowed and is not old."""
    under = api.images(f"{WORKSPACE_IMAGE}:latest", quiet=True)
    for image in api.images(f"{settings.opencode_image}:latest"):
        if settings.allows_opencode and (image["Labels"] or {}).get(WORKSPACE_LABEL) in under:
            return str(image["Id"])
    return None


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

    def of(self, person: str, *, briefly: bool = False) -> ContainerWorkspace:
        """Return a running workspace. Raises `LabError`, or `InputError` when too many run."""
        workspace = self._workspace(person)
        if not briefly and (idlest := self._seats.take(person)):
            self._stop_unless_seated(idlest)
        with self._locks[person]:
            self._seats.add(person)
            if not workspace.is_connected:
                with engine(UNREACHABLE) as api:
                    if not self._is_usable(api, person):
                        self._create(api, person)
                self._listen(person)
            if workspace.is_full and self._is_over(person) is False:
                workspace.is_full = False
        return workspace

    def held(self, person: str) -> AbstractContextManager[None]:
        return self._seats.held(person)

    def note_use(self, person: str) -> None:
        self._seats.note_use(person)

    def runs(self, person: str) -> bool:
        return person in self._tokens

    def with_files(self) -> set[str]:
        with engine(UNREACHABLE) as api:
            found = api.volumes({"label": f"{LABEL}={self._settings.name}"})["Volumes"] or []
        return {volume["Name"].removeprefix(self._name("")) for volume in found}

    def stop(self, person: str) -> None:
        with self._locks[person], engine(UNREACHABLE) as api:
            self._workspace(person).disconnect()
            with suppress(NotFound):
                api.remove_container(self._name(person), force=True)
            self._seats.remove(person)
            if token := self._tokens.pop(person, None):
                self._relay.close(token)

    def delete(self, person: str) -> None:
        self.stop(person)
        with engine(UNREACHABLE) as api, suppress(NotFound):
            api.remove_volume(self._name(person))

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
        """Stop each workspace whose files take too much room, since Docker cannot cap a volume.

        A workspace is also stopped if it fails twice to start the process that measures it.
        """
        for person in [one for one in list(self._tokens) if not self._workspace(one).is_full]:
            with suppress(LabError):
                is_over = self._is_over(person)
                self._workspace(person).is_full = bool(is_over)
                if is_over or (is_over is None and self._is_over(person) is None):
                    self.stop(person)

    def monitor(self) -> None:
        """Keep stopping idle and full workspaces. Sizes are measured when the disk has filled."""
        least, measured_at = shutil.disk_usage(SOCKETS).used, self._clock() - _ROUND_SECONDS
        while True:
            try:
                used = shutil.disk_usage(SOCKETS).used
                least = min(least, used)
                if used - least > _GROWTH_BYTES or self._clock() - measured_at > _ROUND_SECONDS:
                    self.adopt()
                    least, measured_at = used, self._clock()
                    self.stop_full()
                self.stop_idle()
            except LabError as error:
                _log.warning("Workspaces cannot be watched: %s", error)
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
        return f"{self._settings.name}-learner-{person}"

    def _is_over(self, person: str) -> bool | None:
        output = self._workspace(person).output_of(["sh", "-c", _MEASURE])
        kib = output.partition(b"\t")[0]
        return int(kib) * KIB > self._settings.workspace_mib * MIB if kib.isdigit() else None

    def _is_usable(self, api: docker.APIClient, person: str) -> bool:
        """Return whether a person's container can be used, and remove one that cannot.

        A container from before this lab started must have today's image, with opencode or without.
        One that is in use is left alone, so that building an image never cuts a lesson short.
        """
        with suppress(NotFound):
            found = api.inspect_container(self._name(person))
            is_current = self.runs(person) or found["Image"] in (
                *api.images(f"{WORKSPACE_IMAGE}:latest", quiet=True),
                opencode_layer(api, self._settings),
            )
            if found["State"]["Running"] and is_current:
                return True
            api.remove_container(self._name(person), force=True)
        return False

    def _create(self, api: docker.APIClient, person: str) -> None:
        name, token, labels = self._name(person), self._listen(person), {LABEL: self._settings.name}
        api.create_volume(name, labels=labels)
        listen = "TCP-LISTEN:4000,bind=127.0.0.1,fork,reuseaddr,backlog=64"
        created = api.create_container(
            opencode_layer(api, self._settings) or WORKSPACE_IMAGE,
            ["socat", listen, f"UNIX-CONNECT:{self._relay.open(token)}"],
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
            use_config_proxy=False,
        )
        if created["Warnings"]:
            api.remove_container(created["Id"])
            raise APIError("", explanation=" ".join(created["Warnings"]))
        api.start(created["Id"])
