"""The sandbox for machines without Docker. It confines nothing, so it is for one's own code."""

import os
import re
import shutil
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
from stoplab_grader.sandbox.interface import WRITE_SECONDS, Pipe, SandboxKind, runner_arguments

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
                env={"PATH": os.environ.get("PATH", os.defpath)},
                start_new_session=True,
            )
        try:
            yield _SocketPipe(ours)
        finally:
            ours.close()  # The runner then ends the program and removes its files.
            with suppress(subprocess.TimeoutExpired):
                runner.wait(0.5)
            runner.kill()
            runner.wait()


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
