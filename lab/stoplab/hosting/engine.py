"""Finds out whether Docker can be used, and runs its commands."""

import os
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto

from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.errors import LabError
from stoplab_grader.sandbox.docker.engine import endpoint, engine, traits

Say = Callable[[Text], None]
"""Tells the person that a long piece of work is starting."""
USUAL_SOCKET = "/var/run/docker.sock"
_USUAL_ENDPOINT = f"unix://{USUAL_SOCKET}"
_ROOTS_PODMAN = "/run/podman/podman.sock"


class Engine(Enum):
    READY = auto()
    ABSENT = auto()
    FORBIDDEN = auto()


def engine_state() -> Engine:
    """Ask the chosen engine. Where none is chosen, also try a rootless Docker and Podman.

    If one of those answers, it becomes `DOCKER_HOST` for this process and for its commands.
    """
    state = _ping()
    is_chosen = os.environ.get("DOCKER_HOST") or endpoint() != _USUAL_ENDPOINT
    if state is Engine.READY or is_chosen or not shutil.which("docker"):
        return state
    own = os.environ.get("XDG_RUNTIME_DIR")
    sockets = [f"{own}/docker.sock", f"{own}/podman/podman.sock"] if own else []
    for socket in filter(os.path.exists, [*sockets, _ROOTS_PODMAN]):
        os.environ["DOCKER_HOST"] = f"unix://{socket}"
        if _ping() is Engine.READY:
            return Engine.READY
        del os.environ["DOCKER_HOST"]
    return state


def _ping() -> Engine:
    try:
        with engine(timeout=20) as api:
            api.ping()
    except LabError as error:
        return Engine.FORBIDDEN if "PermissionError" in repr(error.__cause__) else Engine.ABSENT
    return Engine.READY


def maps_user_to_root() -> bool:
    """Return whether this user's files are root's in a container, whose root is only this user."""
    found = traits()
    is_linux_desktop = found.is_desktop and "microsoft" not in found.kernel.lower()
    return sys.platform == "linux" and (found.is_rootless or is_linux_desktop)


def build_environment() -> dict[str, str]:
    """Podman has no BuildKit. Docker's client would pull one, and keep the image from Podman."""
    return dict(os.environ) | ({"DOCKER_BUILDKIT": "0"} if traits().is_podman else {})


def engine_trouble(state: Engine) -> Text:
    if state is Engine.FORBIDDEN:
        return _(
            "Docker is there, but you have no permission to use it. Run "
            "`sudo usermod -aG docker $USER`, then log out and in again."
        )
    return _(
        "No Docker engine answers. Install Docker, or start it: open Docker Desktop, "
        "or run `sudo systemctl start docker`."
    )


def compose_command() -> list[str]:
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]) and succeeds([*command, "version"]):
            return command
    raise LabError(
        _(
            "Docker Compose is not installed. `make up` installs it on Debian and Ubuntu, and "
            "Docker Desktop includes it. Elsewhere, install your system's package for it."
        )
    )


def succeeds(command: Sequence[str]) -> bool:
    try:
        return not subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL).returncode
    except FileNotFoundError as error:
        raise _missing(command[0]) from error


def run(
    command: Sequence[str],
    failure: Text,
    environment: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] = lambda line: None,
) -> None:
    """Run a command quietly. Raises `LabError` with `failure` and the end of its output."""
    tail: deque[str] = deque(maxlen=15)
    try:
        with subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process:
            for line in process.stdout or ():
                tail.append(line.rstrip())
                on_line(tail[-1])
    except FileNotFoundError as error:
        raise _missing(command[0]) from error
    if process.returncode:
        output = "\n".join(tail)
        raise LabError(Text.join(Text(output, output), failure, separator="\n\n"))


def _missing(command: str) -> LabError:
    return LabError(_("The command {name} is missing. Install it.", name=command))
