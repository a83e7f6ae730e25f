"""Keeps a few Docker sandboxes started and unused, so that an attempt need not wait for one."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from stoplab_grader.errors import LabError
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.channel import Channel, SandboxLostError
from stoplab_grader.sandbox.docker.container import Container, DockerSandbox
from stoplab_grader.sandbox.interface import Pipe, SandboxKind

_log = logging.getLogger(__name__)
_ROUND_SECONDS = 5
_START_SECONDS = 30
_ANSWER_SECONDS = 2
# Well within a container's expiry, so that no sweep takes it from the attempt that gets it.
_SPARE_SECONDS = 900


@dataclass(frozen=True)
class _Spare:
    container: Container
    removal: ExitStack
    started: float = field(default_factory=time.monotonic)

    @property
    def is_old(self) -> bool:
        return time.monotonic() - self.started > _SPARE_SECONDS

    def is_fit(self, patience: float = _ANSWER_SECONDS) -> bool:
        try:
            Channel(self.container.pipe).ask("ping", patience)
        except (SandboxLostError, OSError):
            return False
        return not self.is_old and self.container.has_newest_image()


class Pool:
    """A sandbox whose containers are started beforehand and removed afterwards, unwaited for.

    Each serves one attempt. With no fit spare, an attempt starts its own as it would with no pool.
    """

    kind = SandboxKind.DOCKER

    def __init__(self, sandbox: DockerSandbox, size: int = 2) -> None:
        self._sandbox, self._size = sandbox, size
        self._spares: list[_Spare] = []
        self._removals: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._wake, self._closed = threading.Event(), threading.Event()
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def start(self) -> None:
        """Keep the pool filled from now on."""
        self._keeper.start()

    def close(self) -> None:
        self._closed.set()
        self._wake.set()
        if self._keeper.is_alive():
            self._keeper.join()
        while spare := self._take():
            spare.removal.close()
        for removal in self._removals:
            removal.join()

    @contextmanager
    def open(self, runtime: Runtime, limits: Limits) -> Iterator[Pipe]:
        is_usual = replace(limits, seconds=Limits().seconds) == Limits()
        while (spare := self._take() if is_usual else None) and not spare.is_fit():
            self._discard(spare)
        spare = spare or self._started(limits)
        try:
            yield spare.container.pipe
        finally:
            self._discard(spare)

    def tend(self) -> None:
        """Remove what was left behind, and make up the spares. Raises `LabError`."""
        self._sandbox.sweep_strays()
        if any(spare.is_old for spare in list(self._spares)):
            while old := self._take():
                self._discard(old)
        while len(self._spares) < self._size and not self._closed.is_set():
            spare = self._started(Limits())
            if not spare.is_fit(_START_SECONDS):
                spare.removal.close()
                return
            with self._lock:
                self._spares.append(spare)

    def _keep(self) -> None:
        while not self._closed.is_set():
            self._wake.clear()
            try:
                self.tend()
            except LabError:  # An engine that is down shows in each report, with its reason.
                pass
            except Exception:
                _log.exception("Tending the pool failed")
            self._wake.wait(_ROUND_SECONDS)

    def _take(self) -> _Spare | None:
        with self._lock:
            return self._spares.pop(0) if self._spares else None

    def _started(self, limits: Limits) -> _Spare:
        removal = ExitStack()
        return _Spare(removal.enter_context(self._sandbox.started(limits)), removal)

    def _discard(self, spare: _Spare) -> None:
        """Its successor is started only then, so as not to slow the attempt that it served."""

        def remove() -> None:
            spare.removal.close()
            self._wake.set()

        removal = threading.Thread(target=remove, daemon=True)
        with self._lock:
            removal.start()
            self._removals = [*filter(threading.Thread.is_alive, self._removals), removal]
