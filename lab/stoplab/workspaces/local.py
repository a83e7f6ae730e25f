"""The owner's workspace in a lab without Docker: a folder, and a shell of their own user."""

import io
import os
import signal
import subprocess
import termios
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import stoplab.guest
from stoplab.guest.environment import shell_environment
from stoplab.guest.rpc import handle_call
from stoplab.settings import Settings
from stoplab.workspaces.interface import END_PROGRAMS, PIECE_BYTES, Shell, Size
from stoplab_ai.text import Language

_BASHRC = Path(stoplab.guest.__file__).with_name("terminal.bashrc")
# The first terminal that a new session opens becomes its controlling terminal.
_START = 'exec bash --rcfile "$1" -i <"$0" >"$0" 2>&1'


@dataclass(frozen=True)
class FolderWorkspace:
    settings: Settings

    is_full = False

    @property
    def project(self) -> str:
        return str(self.settings.project.resolve())

    def ask(self, line: bytes, most_bytes: int) -> bytes:
        self.call(io.BytesIO(line), response := io.BytesIO(), most_bytes)
        return response.getvalue()

    def call(self, request: IO[bytes], response: IO[bytes], most_bytes: int) -> None:
        handle_call(Path(self.project), request, response)

    def open_shell(self, language: Language, size: Size) -> Shell:
        environment = shell_environment(self.settings, self.settings.ai_url)
        environment |= {"LAB_LANG": language, "TERM": "xterm-256color", "PWD": self.project}
        if "utf" not in (environment.get("LC_ALL") or environment.get("LANG", "")).lower():
            environment["LC_ALL"] = "C.UTF-8"
        return _LocalShell(self.project, environment, size)


class _LocalShell:
    def __init__(self, folder: str, environment: dict[str, str], size: Size) -> None:
        ours, theirs = os.openpty()
        self._terminal = os.fdopen(ours, "r+b", buffering=0)
        self.resize(size)
        try:
            self._process = subprocess.Popen(
                ["sh", "-c", _START, os.ttyname(theirs), _BASHRC],
                cwd=folder,
                env=environment,
                stdout=theirs,
                start_new_session=True,
                umask=0o022,
            )
        finally:
            os.close(theirs)

    def read(self) -> bytes:
        with suppress(OSError):
            if output := self._terminal.read(PIECE_BYTES):
                return output
        self._process.wait()
        self._terminal.close()
        return b""

    def write(self, keys: bytes) -> None:
        while keys and not self._terminal.closed:
            keys = keys[self._terminal.write(keys) :]

    def resize(self, size: Size) -> None:
        with suppress(OSError, ValueError):
            termios.tcsetwinsize(self._terminal, size)

    def end_programs(self) -> None:
        script = f"id={self._process.pid}; {END_PROGRAMS}"
        subprocess.run(["sh", "-c", script], capture_output=True, check=False)

    def end(self) -> None:
        if self._process.poll() is not None:
            return
        groups = {self._process.pid}
        with suppress(OSError, ValueError):
            groups |= {os.tcgetpgrp(self._terminal.fileno())} - {0}
        for number in (signal.SIGHUP, signal.SIGKILL):
            for group in groups:
                with suppress(OSError):
                    os.killpg(group, number)
            time.sleep(0.3)  # This gives an editor time to save what was typed.
