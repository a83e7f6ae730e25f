"""Fits Compose to the engine and its socket, and finds out why a container cannot use that."""

import os
import shlex
import socket
import sys
from contextlib import closing, suppress

from docker.errors import APIError
from docker.types import Mount

from stoplab.hosting.engine import USUAL_SOCKET
from stoplab.hosting.images import SERVICES
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import LabError
from stoplab_grader.sandbox.docker.attached import attach
from stoplab_grader.sandbox.docker.engine import endpoint, engine, find_image, traits

_SECONDS = 30
# The services also join the socket's group and become `node`.
_PING = (
    f"setpriv --reuid=node --regid=node --groups=$(stat -c %g {USUAL_SOCKET}) python -c "
    f"\"import socket; socket.socket(socket.AF_UNIX).connect('{USUAL_SOCKET}'); print('OK')\" "
    "2>&1 | tail -n 1"
)


def engine_variables() -> dict[str, str]:
    """Return the variables that fit Compose to this engine."""
    variables = {"LAB_DOCKER_SOCKET": socket_to_mount()}
    if endpoint().startswith("unix://"):  # Compose 1.29 may not follow Docker's context.
        variables["DOCKER_HOST"] = endpoint()
    return variables


def socket_to_mount() -> str:
    """Return the socket's path as the engine sees it, which in a virtual machine is not ours."""
    if chosen := os.environ.get("LAB_DOCKER_SOCKET", "").strip():
        return chosen
    found, (scheme, _slashes, path) = traits(), endpoint().partition("://")
    is_here = found.is_rootless or found.host_name == socket.gethostname()
    if scheme == "unix" and sys.platform == "linux" and is_here and not found.is_desktop:
        return path
    return USUAL_SOCKET


def require_usable_socket(settings: Settings) -> None:
    """Raise `LabError` with the cause and the fix, if a service could not use the socket.

    This starts one short-lived container. Before the image is built, nothing can be tried.
    """
    path = socket_to_mount()
    with engine() as api:
        if not (image := find_image(api, SERVICES.name)):
            return
        config = api.create_host_config(
            mounts=[Mount(USUAL_SOCKET, path, type="bind")],
            network_mode="none",
            cap_drop=["ALL"],
            cap_add=["SETGID", "SETUID"],
            security_opt=["no-new-privileges", "label=disable"],
        )
        created = None
        try:
            created = api.create_container(
                image.id, ["sh", "-c", _PING], user="root", host_config=config
            )["Id"]
            with closing(attach(api, created)) as pipe:
                api.start(created)
                answer = pipe.read(_SECONDS).decode(errors="replace").strip()
        except APIError as error:
            answer = str(error.explanation)
        finally:
            if created:
                with suppress(APIError):
                    api.remove_container(created, force=True)
    if answer != "OK":
        raise LabError(_refusal(answer, path, settings))


def _refusal(answer: str, path: str, settings: Settings) -> Text:
    if "enhanced container isolation" in answer.lower():
        return _(
            "Docker Desktop's Enhanced Container Isolation keeps the lab from Docker's socket, so "
            "nothing can be marked. Ask its administrator to add {image} to the socket's "
            "`imageList`, with `allowDerivedImages`. Or quit Docker Desktop, and `lab up` serves "
            "one person without it.",
            image=settings.base_image,
        )
    if answer.startswith("PermissionError"):
        return _(
            "The lab's containers have no permission to use {path}, so nothing can be marked. Let "
            "its group use it: `chmod g+rw {quoted}`. If Docker has `userns-remap` on, turn that "
            "off. Then run `lab up`.",
            path=path,
            quoted=shlex.quote(path),
        )
    return _(
        "The lab's containers cannot reach Docker at {path} ({reason}), so nothing can be marked. "
        "Set LAB_DOCKER_SOCKET to the socket's path on the machine where the engine runs, and run "
        "`lab up`.",
        path=path,
        reason=answer,
    )
