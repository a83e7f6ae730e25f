"""The Docker sandbox: one fresh, confined container for each attempt."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

import docker
from docker.errors import APIError, DockerException

from stoplab_grader.errors import LabError
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.docker.attached import attach
from stoplab_grader.sandbox.docker.engine import (
    FoundImage,
    confinement,
    create_confined,
    engine,
    find_image,
)
from stoplab_grader.sandbox.interface import Pipe, SandboxKind, runner_arguments, runner_source
from stoplab_grader.sandbox.runner.environment import START_VARIABLES

OWNER_LABEL = "stoplab.sandbox.owner"
EXPIRY_LABEL = "stoplab.sandbox.expiry"
_LIFETIME_SECONDS = 3600


@dataclass(frozen=True)
class Container:
    pipe: Pipe
    api: docker.APIClient
    image: str
    image_id: str

    def has_newest_image(self) -> bool:
        """Return whether the image's name still means this image. No answer counts as no."""
        try:
            newest = find_image(self.api, self.image)
        except (DockerException, OSError):
            return False
        return newest is not None and newest.id == self.image_id


@dataclass(frozen=True)
class DockerSandbox:
    image: str
    owner: str
    """This labels our containers, so that a sweep never touches anybody else's."""
    _in_use: set[str] = field(default_factory=set, init=False, compare=False)
    _is_tidy: threading.Event = field(default_factory=threading.Event, init=False, compare=False)

    kind = SandboxKind.DOCKER

    @contextmanager
    def open(self, runtime: Runtime, limits: Limits) -> Iterator[Pipe]:
        with self.started(limits) as container:
            yield container.pipe

    @contextmanager
    def started(self, limits: Limits) -> Iterator[Container]:
        with engine() as api, self._name_to_remove(api) as name:
            image = self.require_image(api)
            create_confined(
                api,
                image.id,
                ["python", *runner_arguments(confined=True)],
                name=name,
                # Even a network of "none" is a third of a container's cost. With this, the engine
                # sets up nothing but loopback, and the name `ai` resolves as the container's own.
                network_disabled=True,
                hostname="ai",
                user="node",
                environment=START_VARIABLES,
                working_dir="/tmp",
                stdin_open=True,
                labels={
                    OWNER_LABEL: self.owner,
                    EXPIRY_LABEL: str(int(time.time()) + _LIFETIME_SECONDS),
                },
                host_config=api.create_host_config(
                    auto_remove=True,
                    **confinement(limits.memory_bytes, limits.processes, limits.disk_bytes),
                ),
            )
            # When our end closes, even because we crashed, the runner ends and the engine removes
            # its container.
            with closing(attach(api, name)) as pipe:
                api.start(name)
                pipe.write(runner_source())
                yield Container(pipe, api, self.image, image.id)

    def require_image(self, api: docker.APIClient) -> FoundImage:
        if image := find_image(api, self.image):
            return image
        raise LabError(_("The image {name} is missing. `lab up` builds it.", name=self.image))

    @contextmanager
    def _name_to_remove(self, api: docker.APIClient) -> Iterator[str]:
        """Reserve a name, so that no sweep removes its container, and remove that at the end."""
        name = f"stoplab-sandbox-{uuid.uuid4().hex}"
        self._in_use.add(name)
        try:
            yield name
        finally:
            self._in_use.remove(name)
            if not _remove(api, name):
                self._is_tidy.clear()

    def sweep_strays(self) -> None:
        """Remove the owner's containers that this process is not using.

        Only a service may call this. It works on the first call, and after any failed removal.
        """
        if self._is_tidy.is_set():
            return
        self._is_tidy.set()
        try:
            with engine() as api:
                names = [name[1:] for found in self._owned(api) for name in found["Names"] or ()]
                if [name for name in names if name not in self._in_use and not _remove(api, name)]:
                    self._is_tidy.clear()
        except LabError:
            self._is_tidy.clear()
            raise

    def sweep(self, *, everything: bool) -> None:
        """Remove the owner's containers that were left behind: the expired ones, or all."""
        with engine() as api:
            for found in self._owned(api):
                if everything or int(found["Labels"][EXPIRY_LABEL]) < time.time():
                    _remove(api, found["Id"])

    def _owned(self, api: docker.APIClient) -> Any:
        return api.containers(all=True, filters={"label": f"{OWNER_LABEL}={self.owner}"})


def _remove(api: docker.APIClient, container: str) -> bool:
    try:
        api.remove_container(container, force=True)
    except APIError as error:  # It is gone, or the engine is removing it already.
        return error.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)
    except (DockerException, OSError):
        return False
    return True
