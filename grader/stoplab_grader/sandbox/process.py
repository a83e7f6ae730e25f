"""The sandbox for machines without Docker. It confines nothing, so it is for one's own code."""

import os
import re
import shutil
import site
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from stoplab_grader.errors import LabError
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.interface import (
    WRITE_SECONDS,
    Pipe,
    SandboxKind,
    runner_arguments,
    runner_source,
)
from stoplab_grader.sandbox.runner.environment import INSTALL_VARIABLES, START_VARIABLES

OLDEST_NODE = (20, 19)


class ProcessSandbox:
    kind = SandboxKind.PROCESS

    @contextmanager
    def open(self, runtime: Runtime, limits: Limits) -> Iterator[Pipe]:
        if os.name != "posix":
            raise LabError(_("On Windows, programs can only be marked with Docker or inside WSL."))
        if runtime is Runtime.JAVASCRIPT and not has_node():
            raise LabError(
                _("JavaScript needs Node 20.19 or newer, and this machine lacks it. Install Node.")
            )
        ours, theirs = socket.socketpair()
        with theirs:
            runner = subprocess.Popen(
                [sys.executable, *runner_arguments(confined=False)],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                env=_install_variables() | START_VARIABLES,
                start_new_session=True,
            )
        try:
            with suppress(OSError):  # A runner that has died is found out by the first read.
                ours.sendall(runner_source())
            yield _SocketPipe(ours)
        finally:
            ours.close()  # The runner then ends the program and removes its files.
            with suppress(subprocess.TimeoutExpired):
                runner.wait(0.5)
            runner.kill()
            runner.wait()


def _install_variables() -> dict[str, str]:
    """Return what lets a Python with another home and folder import all that this one can."""
    variables = {
        name: value
        for name in INSTALL_VARIABLES
        if (value := os.environ.get(name))
        and not (sys.flags.ignore_environment and name.startswith("PYTHON"))
    }
    if folders := variables.get("PYTHONPATH"):
        variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, folders.split(os.pathsep)))
    if sys.flags.no_user_site:
        variables["PYTHONNOUSERSITE"] = "1"
    return variables | {
        "PATH": os.environ.get("PATH", os.defpath),
        "PYTHONUSERBASE": os.path.abspath(site.getuserbase()),
    }


class _SocketPipe:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def write(self, data: bytes) -> None:
        self._connection.settimeout(WRITE_SECONDS)
        self._connection.sendall(data)

    def read(self, timeout: float) -> bytes:
        self._connection.settimeout(timeout)
        return self._connection.recv(65536)


@cache
def has_node() -> bool:
    if not shutil.which("node"):
        return False
    version = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
    return tuple(map(int, re.findall(r"\d+", version)[:2])) >= OLDEST_NODE
