"""Finds out whether Docker can be used, and runs its commands."""

import shutil
import subprocess
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto

from docker.context import ContextAPI

from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.errors import LabError
from stoplab_grader.sandbox.docker.engine import engine

Say = Callable[[Text], None]
"""Tells the person that a long piece of work is starting."""


class Engine(Enum):
    READY = auto()
    ABSENT = auto()
    FORBIDDEN = auto()


def engine_state() -> Engine:
    try:
        with engine(timeout=20) as api:
            api.ping()
    except LabError as error:
        return Engine.FORBIDDEN if "PermissionError" in repr(error.__cause__) else Engine.ABSENT
    return Engine.READY


def endpoint(environment: Mapping[str, str]) -> str:
    context = ContextAPI.get_current_context()
    return environment.get("DOCKER_HOST") or (context and context.Host) or "?"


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
            "Docker Compose is not installed. On Debian or Ubuntu, run "
            "`sudo apt-get install docker-compose`. Docker Desktop includes it."
        )
    )


def succeeds(command: Sequence[str]) -> bool:
    return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL).returncode == 0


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
        raise LabError(_("The command {name} is missing. Install it.", name=command[0])) from error
    if process.returncode:
        output = "\n".join(tail)
        raise LabError(Text.join(Text(output, output), failure, separator="\n\n"))
