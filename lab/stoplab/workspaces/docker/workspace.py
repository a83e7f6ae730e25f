"""A workspace that is a container. The lab reaches it by running commands as its user."""

import errno
import socket
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import IO

from stoplab.messages import _
from stoplab.workspaces.interface import Shell, Size
from stoplab_ai.text import Language
from stoplab_grader.errors import LabError
from stoplab_grader.sandbox.docker.attached import AttachedPipe
from stoplab_grader.sandbox.docker.engine import engine

PROJECT = "/home/node/project"
_SILENCE_SECONDS = 60
_RPC = "import sys; sys.path.append('/opt/stoplab'); import stoplab.guest.rpc as e; e.main()"
_BASH = "bash --rcfile /opt/stoplab/stoplab/guest/terminal.bashrc -i"
# A shell outlives its connection to the engine, so it is found again by its command line.
_END_SHELLS = (
    f"for id in $(pgrep -fx '{_BASH}'); do pkill -HUP -s $id; sleep 0.3; pkill -KILL -s $id; done"
)

UNREACHABLE = _(
    "Your lab cannot be reached just now. Your files are safe. Try again in a moment, or "
    "tell whoever runs it: {reason}"
)


@dataclass(frozen=True)
class ContainerWorkspace:
    name: str
    is_full: bool = False

    project = PROJECT

    def call(self, request: IO[bytes], response: IO[bytes], most_bytes: int) -> None:
        with engine(UNREACHABLE) as api:
            command = ["python", "-I", "-c", _RPC]
            run = api.exec_create(self.name, command, stdin=True, workdir=PROJECT)["Id"]
            with closing(AttachedPipe(api.exec_start(run, socket=True))) as pipe:
                while piece := request.read(65536):
                    pipe.write(piece)
                while piece := pipe.read(_SILENCE_SECONDS):
                    if (most_bytes := most_bytes - response.write(piece)) < 0:
                        raise OSError(errno.EFBIG, "its files are too large")
            if api.exec_inspect(run)["ExitCode"]:
                raise OSError(errno.EIO, "it is short of memory or of processes")

    def open_shell(self, language: Language, size: Size) -> Shell:
        start = f"{_END_SHELLS}; stty rows {size.rows:d} cols {size.columns:d}; "
        start += "ulimit -f 0; " * self.is_full + f"exec {_BASH}"
        with engine(UNREACHABLE) as api:
            run = api.exec_create(
                self.name,
                ["sh", "-c", start],
                stdin=True,
                tty=True,
                workdir=PROJECT,
                environment={"LAB_LANG": language, "TERM": "xterm-256color"},
            )["Id"]
            return _ContainerShell(self, run, api.exec_start(run, tty=True, socket=True))

    def output_of(self, command: Sequence[str]) -> bytes:
        with engine(UNREACHABLE) as api:
            run = api.exec_create(self.name, list(command), stderr=False)["Id"]
            with closing(AttachedPipe(api.exec_start(run, socket=True))) as pipe:
                return pipe.read(_SILENCE_SECONDS)


class _ContainerShell:
    def __init__(self, workspace: ContainerWorkspace, run: str, attached: object) -> None:
        self._workspace, self._run, self._pipe = workspace, run, AttachedPipe(attached)
        self._socket = self._pipe.socket
        self._socket.settimeout(None)  # Otherwise a quiet terminal freezes after a minute.

    def read(self) -> bytes:
        with suppress(OSError):
            if output := self._socket.recv(65536):
                return output
        self._pipe.close()
        return b""

    def write(self, keys: bytes) -> None:
        self._socket.sendall(keys)

    def resize(self, size: Size) -> None:
        with suppress(LabError), engine(UNREACHABLE) as api:
            api.exec_resize(self._run, size.rows, size.columns)

    def end(self) -> None:
        with suppress(LabError):
            self._workspace.output_of(["sh", "-c", _END_SHELLS])
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
