"""The owner's workspace in a lab without Docker: a folder, and a shell of their own user."""

import os
import signal
import subprocess
import tempfile
import termios
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import stoplab.guest
from stoplab.guest import rpc, unpacking
from stoplab.guest.environment import shell_environment
from stoplab.guest.packing import pack
from stoplab.settings import Settings
from stoplab.store.tables import OWNER
from stoplab.workspaces.interface import (
    END_PROGRAMS,
    OWNER_BACKUP,
    PIECE_BYTES,
    UNREADABLE,
    OpenArchive,
    Packed,
    Shell,
    Size,
)
from stoplab_ai.text import Language

_BASHRC = Path(stoplab.guest.__file__).with_name("terminal.bashrc")
# The first terminal that a new session opens becomes its controlling terminal.
_START = 'exec bash --rcfile "$1" -i <"$0" >"$0" 2>&1'


@dataclass(frozen=True)
class FolderWorkspace:
    """It is also the whole `Storage` of such a lab."""

    settings: Settings

    excess = None

    @property
    def project(self) -> str:
        return str(self.settings.project.resolve())

    def ask(self, line: bytes, most_bytes: int) -> bytes:
        return rpc.answer(Path(self.project), line)

    def with_files(self) -> set[str]:
        return {OWNER}

    def pack_all(self, people: Iterable[str], scratch: Path) -> Iterator[Packed]:
        for person in people:
            with tempfile.TemporaryFile(dir=scratch) as archive:
                try:
                    troubles = pack(Path(self.project), archive, OWNER_BACKUP)
                    archive.seek(0)
                except OSError as error:
                    yield Packed(person, None, (UNREADABLE.format(reason=error.strerror),))
                else:
                    yield Packed(person, archive, tuple(troubles))

    def unpack_all(
        self, people: Iterable[str], open_archive: OpenArchive, folder: str, *, undo: bool
    ) -> None:
        write = unpacking.take_back if undo else unpacking.unpack
        for person in people:
            with open_archive(person) as archive:
                write(Path(self.project), archive, folder)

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
