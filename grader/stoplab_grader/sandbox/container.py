"""The Docker sandbox: one fresh, confined container for each attempt."""

import socket
import struct
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

import docker
from docker.errors import APIError, DockerException, ImageNotFound
from docker.types import LogConfig, Ulimit

from stoplab_grader.errors import LabError
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.interface import WRITE_SECONDS, Pipe, SandboxKind, runner_arguments

OWNER_LABEL = "stoplab.sandbox.owner"
EXPIRY_LABEL = "stoplab.sandbox.expiry"
_LIFETIME_SECONDS = 3600
_STDOUT = 1


@dataclass(frozen=True)
class Container:
    pipe: Pipe
    api: docker.APIClient
    image: str
    image_id: str

    def has_newest_image(self) -> bool:
        """Also false when the engine does not say."""
        try:
            return _id_of(self.api, self.image) == self.image_id
        except (DockerException, OSError):
            return False


@dataclass(frozen=True)
class DockerSandbox:
    image: str
    owner: str
    """Labels our containers, so that sweeping never touches anybody else's."""
    _in_use: set[str] = field(default_factory=set, init=False, compare=False)
    _is_tidy: threading.Event = field(default_factory=threading.Event, init=False, compare=False)

    kind = SandboxKind.DOCKER

    @contextmanager
    def open(self, runtime: Runtime, limits: Limits) -> Iterator[Pipe]:
        with self.started(limits) as container:
            yield container.pipe

    @contextmanager
    def started(self, limits: Limits) -> Iterator[Container]:
        with self._engine() as api, self._name_to_remove(api) as name:
            image_id = _id_of(api, self.image)
            created = api.create_container(
                image_id,
                ["python", *runner_arguments(confined=True)],
                name=name,
                user="node",
                working_dir="/tmp",
                stdin_open=True,
                labels={
                    OWNER_LABEL: self.owner,
                    EXPIRY_LABEL: str(int(time.time()) + _LIFETIME_SECONDS),
                },
                host_config=_confinement(api, limits),
                use_config_proxy=False,
            )
            if created["Warnings"]:
                raise LabError(
                    _(
                        "Docker cannot enforce the sandbox's limits, so nothing was run: {reason}",
                        reason=" ".join(created["Warnings"]),
                    )
                )
            # Attached before the start, or the first bytes could be lost. When this end closes,
            # even by our death, the runner ends and the engine removes its container.
            attached = api.attach_socket(name, {"stdin": 1, "stdout": 1, "stream": 1})
            with closing(AttachedPipe(attached)) as pipe:
                api.start(name)
                yield Container(pipe, api, self.image, image_id)

    @contextmanager
    def _name_to_remove(self, api: docker.APIClient) -> Iterator[str]:
        """The name is ours before the container exists, so no sweep takes it for a stray."""
        name = f"stoplab-sandbox-{uuid.uuid4().hex}"
        self._in_use.add(name)
        try:
            yield name
        finally:
            self._in_use.remove(name)
            if not _remove(api, name):
                self._is_tidy.clear()

    def sweep_strays(self) -> None:
        """Remove the owner's containers that are not in use here. For a service, which is alone.

        It asks the engine only the first time, and after a removal has failed.
        """
        if self._is_tidy.is_set():
            return
        self._is_tidy.set()
        try:
            with self._engine() as api:
                names = [name[1:] for found in self._owned(api) for name in found["Names"] or ()]
                if [name for name in names if name not in self._in_use and not _remove(api, name)]:
                    self._is_tidy.clear()
        except LabError:
            self._is_tidy.clear()
            raise

    def sweep(self, *, everything: bool) -> None:
        """Remove the owner's containers that were left behind: the expired ones, or all."""
        with self._engine() as api:
            for found in self._owned(api):
                if everything or int(found["Labels"][EXPIRY_LABEL]) < time.time():
                    _remove(api, found["Id"])

    def _owned(self, api: docker.APIClient) -> Any:
        return api.containers(all=True, filters={"label": f"{OWNER_LABEL}={self.owner}"})

    @contextmanager
    def _engine(self) -> Iterator[docker.APIClient]:
        try:
            with closing(docker.from_env()) as client:
                yield client.api
        except ImageNotFound as error:
            raise LabError(
                _("The image {name} is missing. `lab up` builds it.", name=self.image)
            ) from error
        except (DockerException, OSError) as error:
            raise LabError(
                _("Docker failed: {reason}. Run `lab doctor` to find out why.", reason=error)
            ) from error


def _id_of(api: docker.APIClient, image: str) -> str:
    return str(api.inspect_image(image)["Id"])  # type: ignore[no-untyped-call]


def _remove(api: docker.APIClient, container: str) -> bool:
    try:
        api.remove_container(container, force=True)
    except APIError as error:  # It is gone, or the engine is removing it already.
        return error.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)
    except (DockerException, OSError):
        return False
    return True


def _confinement(api: docker.APIClient, limits: Limits) -> Any:
    return api.create_host_config(
        auto_remove=True,
        cap_drop=["ALL"],
        security_opt=["no-new-privileges"],
        read_only=True,
        init=True,
        ipc_mode="private",
        network_mode="none",
        extra_hosts={"ai": "127.0.0.1"},
        log_config=LogConfig(type="none"),
        mem_limit=limits.memory_bytes,
        memswap_limit=limits.memory_bytes,
        nano_cpus=10**9,
        pids_limit=limits.processes,
        ulimits=[Ulimit(name="core", soft=0, hard=0)],
        tmpfs={"/tmp": f"size={limits.disk_bytes},mode=1777"},
        shm_size=limits.disk_bytes,
    )


class AttachedPipe:
    """Docker's attach socket, whose output comes in frames that may arrive in pieces."""

    def __init__(self, attached: Any) -> None:
        self._attached = attached
        # Over a Unix socket the SDK hands out a read-only file, and the socket is behind it.
        self.socket: socket.socket = getattr(attached, "_sock", attached)
        self._buffer = b""

    def write(self, data: bytes) -> None:
        self.socket.settimeout(WRITE_SECONDS)
        self.socket.sendall(data)

    def read(self, timeout: float) -> bytes:
        self.socket.settimeout(timeout)
        while True:
            if len(self._buffer) >= 8:
                stream, size = struct.unpack(">BxxxL", self._buffer[:8])
                if len(self._buffer) >= 8 + size:
                    frame, self._buffer = self._buffer[8 : 8 + size], self._buffer[8 + size :]
                    if frame and stream == _STDOUT:
                        return frame
                    continue
            data = self.socket.recv(65536)
            if not data:
                return b""
            self._buffer += data

    def close(self) -> None:
        if response := getattr(self._attached, "_response", None):
            response.close()
        self._attached.close()
        self.socket.close()
