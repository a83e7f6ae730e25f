"""A workspace that is a container. The lab reaches it by running commands as its user."""

import errno
import socket
from collections.abc import Sequence
from contextlib import suppress

from stoplab.messages import _
from stoplab.workspaces.interface import END_PROGRAMS, PIECE_BYTES, Shell, Size
from stoplab_ai.text import Language, Text
from stoplab_grader.errors import LabError
from stoplab_grader.sandbox.docker.attached import AttachedPipe, output_of
from stoplab_grader.sandbox.docker.engine import docker_errors, engine

PROJECT = "/home/node/project"
DETACH_KEYS = "ctrl-],ctrl-],ctrl-],ctrl-]"
"""Docker holds back the first of these keys. By default that is Ctrl+P, which opencode uses."""
_SILENCE_SECONDS = 60
_TOO_LARGE, _SHORT = "its files are too large", "it is short of memory or of processes"
_BASH = "bash --rcfile /opt/stoplab/stoplab/guest/terminal.bashrc -i"
# A shell outlives its connection to the engine, so it is found again by its command line.
_EACH_SHELL = f"for id in $(pgrep -fx '{_BASH}'); do {{}}; done"
_END_SHELLS = _EACH_SHELL.format("pkill -HUP -s $id; sleep 0.3; pkill -KILL -s $id")

UNREACHABLE = _(
    "Your lab cannot be reached just now. Your files are safe. Try again in a moment, or "
    "tell whoever runs it: {reason}"
)


def python_command(module: str, function: str) -> list[str]:
    """Return the command that calls a function of `stoplab.guest` in the workspace image."""
    find = "import sys; sys.path.append('/opt/stoplab')"
    return ["python", "-I", "-c", f"{find}; import stoplab.guest.{module} as e; e.{function}()"]


class ContainerWorkspace:
    project = PROJECT

    def __init__(self, name: str) -> None:
        self.name = name
        self.excess: Text | None = None
        self._calls: AttachedPipe | None = None
        """The line to a process that answers calls."""
        self._shell: _ContainerShell | None = None

    @property
    def is_connected(self) -> bool:
        """Whether that process is alive, which shows that the container runs."""
        return bool((calls := self._calls) and calls.is_quiet())

    def disconnect(self) -> None:
        """Let go of the container. The engine is slow to remove one whose output is held back."""
        if self._shell:
            self._shell.hang_up()
        self._close_calls()

    def _close_calls(self) -> None:
        calls, self._calls = self._calls, None
        if calls:
            calls.close()

    def ask(self, line: bytes, most_bytes: int) -> bytes:
        """Only one thread may ask at a time."""
        with docker_errors(UNREACHABLE):
            if (calls := self._calls) and calls.is_quiet():
                with suppress(ConnectionError):  # The process has just ended, so start another.
                    return self._exchange(calls, line, most_bytes)
            self._close_calls()
            with engine(UNREACHABLE) as api:
                command = python_command("rpc", "answer_all")
                run = api.exec_create(self.name, command, stdin=True, workdir=PROJECT)["Id"]
                self._calls = calls = AttachedPipe(api.exec_start(run, socket=True))
            return self._exchange(calls, line, most_bytes)

    def _exchange(self, calls: AttachedPipe, line: bytes, most_bytes: int) -> bytes:
        answer = b""
        try:
            calls.write(line)
            while not answer.endswith(b"\n"):
                answer += (piece := calls.read(_SILENCE_SECONDS))
                if not piece or len(answer) > most_bytes:
                    raise OSError(errno.EFBIG, _TOO_LARGE) if piece else ConnectionError(_SHORT)
        except OSError:
            self._close_calls()
            raise
        return answer

    def open_shell(self, language: Language, size: Size) -> Shell:
        start = f"{_END_SHELLS}; stty rows {size.rows:d} cols {size.columns:d}; "
        if self.excess:  # Locked folders are opened, so that whatever is in them can be deleted.
            start += f"chmod -R u+rwX {PROJECT}; ulimit -f 0; "
        with engine(UNREACHABLE) as api:
            run = api.exec_create(
                self.name,
                ["sh", "-c", f"{start}exec {_BASH}"],
                stdin=True,
                tty=True,
                detach_keys=DETACH_KEYS,
                workdir=PROJECT,
                environment={"LAB_LANG": language, "TERM": "xterm-256color"},
            )["Id"]
            self._shell = _ContainerShell(self, run, api.exec_start(run, tty=True, socket=True))
        return self._shell

    def output_of(self, command: Sequence[str]) -> bytes:
        with engine(UNREACHABLE) as api:
            return output_of(api, self.name, command, _SILENCE_SECONDS)


class _ContainerShell:
    def __init__(self, workspace: ContainerWorkspace, run: str, attached: object) -> None:
        self._workspace, self._run, self._pipe = workspace, run, AttachedPipe(attached)
        self._socket, self._is_open = self._pipe.socket, True
        self._socket.settimeout(None)  # Otherwise a quiet terminal freezes after a minute.

    def read(self) -> bytes:
        with suppress(OSError):
            if output := self._is_open and self._pipe.read_terminal(PIECE_BYTES):
                return output
        self._pipe.close()
        return b""

    def write(self, keys: bytes) -> None:
        self._socket.sendall(keys)

    def resize(self, size: Size) -> None:
        with suppress(LabError), engine(UNREACHABLE) as api:
            api.exec_resize(self._run, size.rows, size.columns)

    def end_programs(self) -> None:
        with suppress(LabError):
            self._workspace.output_of(["sh", "-c", _EACH_SHELL.format(END_PROGRAMS)])

    def end(self) -> None:
        with suppress(LabError):
            self._workspace.output_of(["sh", "-c", _END_SHELLS])
        self.hang_up()

    def hang_up(self) -> None:
        self._is_open = False
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
