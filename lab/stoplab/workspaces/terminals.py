"""Keeps one shell for each person. A page that reconnects is sent the output that it missed."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stoplab.guest.terminal_marks import AGENT_MARK, has_agent
from stoplab.messages import _
from stoplab.workspaces.interface import Shell, Size
from stoplab.workspaces.pace import Pace
from stoplab.workspaces.service import Workspaces
from stoplab_ai.text import Language
from stoplab_grader.errors import InputError
from stoplab_grader.limits import KIB

_MAX_PAGES = 4
MAX_TERMINALS = 400
"""Each holds one of the server's threads, and the other requests need the rest."""
_KEPT_BYTES = 96 * KIB
# A program that prints for ever is slowed, which spares the processors, the network and the page.
_BURST_BYTES, _BYTES_A_SECOND = 256 * KIB, 16 * KIB
_UNWATCHED_SLOWDOWN = 20
_HURRY_SECONDS = 1


class TerminalSession:
    def __init__(self, shell: Shell, greeting: str = "") -> None:
        self.shell, self.has_ended = shell, False
        self._kept = greeting.encode()
        self._total = len(self._kept)
        self._hurries_until, self._followers = 0.0, 0
        self._go_on = threading.Event()
        self._changed = threading.Condition()
        threading.Thread(target=self._listen, name="terminal", daemon=True).start()

    def type(self, keys: bytes) -> None:
        """Send keys to the shell. After Ctrl+C, output is not slowed, so the prompt comes soon."""
        if b"\x03" in keys:
            self._hurries_until = time.monotonic() + _HURRY_SECONDS
            self._go_on.set()
        self.shell.write(keys)

    def follow(self, patience: float) -> Iterator[bytes]:
        """Yield the kept output and then each new piece, or b"" after `patience` quiet seconds."""
        with self._changed:
            piece, seen = self._kept, self._total
            self._followers += 1
        self._go_on.set()
        try:
            yield piece
            while not self.has_ended or seen < self._total:
                with self._changed:
                    if seen == self._total and not self.has_ended:
                        self._changed.wait(patience)
                    piece = self._kept[seen - self._total :] if seen < self._total else b""
                    seen = self._total
                yield piece
        finally:
            with self._changed:
                self._followers -= 1

    def _listen(self) -> None:
        pace = Pace(_BURST_BYTES, _BYTES_A_SECOND)
        while not self.has_ended:
            output = self.shell.read()
            with self._changed:
                self._kept = _trimmed(self._kept + output)
                self._total += len(output)
                self.has_ended = not output
                self._changed.notify_all()
            self._go_on.clear()
            if time.monotonic() > self._hurries_until:
                cost = len(output) * (1 if self._followers else _UNWATCHED_SLOWDOWN)
                self._go_on.wait(min(pace.delay_after(cost), cost / _BYTES_A_SECOND))


def _trimmed(output: bytes) -> bytes:
    """Return the end of the output. However much an agent has written, its mark is kept."""
    kept = output[-_KEPT_BYTES:]
    return AGENT_MARK + kept if has_agent(output) and not has_agent(kept) else kept


class Terminals:
    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces = workspaces
        self._open: dict[str, TerminalSession] = {}
        self._pages: dict[str, list[Callable[[], None]]] = defaultdict(list)
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def of(self, person: str, language: Language, size: Size) -> TerminalSession:
        with self._locks[person]:
            if person in self._open and not self._open[person].has_ended:
                self._open[person].shell.resize(size)
            else:
                workspace = self._workspaces.of(person)
                excess = workspace.excess
                greeting = f"{excess.say(language)}\n".replace("\n", "\r\n") if excess else ""
                self._open[person] = TerminalSession(workspace.open_shell(language, size), greeting)
            return self._open[person]

    @contextmanager
    def watched(self, person: str, close: Callable[[], None]) -> Iterator[None]:
        """Count a page as open, and close a person's oldest. Raises `InputError` at the limit."""
        pages = self._pages[person]
        if sum(map(len, list(self._pages.values()))) >= MAX_TERMINALS:
            text = _(
                "This server has {count} terminals open, which is all that it can hold. Close any "
                "lesson tabs that you do not need, and try again. You can still edit and check."
            )
            raise InputError(text.format(count=MAX_TERMINALS))
        pages.append(close)
        for oldest in pages[:-_MAX_PAGES]:
            oldest()
        try:
            with self._workspaces.held(person):
                yield
        finally:
            pages.remove(close)

    def end(self, person: str) -> None:
        with self._locks[person]:
            if terminal := self._open.pop(person, None):
                terminal.shell.end()

    def shut_down(self, person: str) -> None:
        """Disconnect a learner's pages, and end their shell and their container."""
        for close in list(self._pages[person]):
            close()
        self.end(person)
        self._workspaces.stop(person)
