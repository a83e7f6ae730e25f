"""Keeps Docker sandboxes started for each language, so that an attempt need not wait."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from stoplab_ai.text import Text
from stoplab_grader.errors import LabError
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.channel import Channel, SandboxLostError
from stoplab_grader.sandbox.docker.container import Container, DockerSandbox
from stoplab_grader.sandbox.docker.engine import engine
from stoplab_grader.sandbox.interface import Pipe, SandboxKind
from stoplab_grader.sandbox.processors import UNSHARED, Processors, Work

_log = logging.getLogger(__name__)
SPARES = {Runtime.PYTHON: 3, Runtime.JAVASCRIPT: 2}
_MOST_SPARES, _DEMAND_SECONDS = 20, 15
_ROUND_SECONDS = 5
_START_SECONDS = 30
_ANSWER_SECONDS = 2
# This is far less than a container's lifetime, so no sweep takes one away from an attempt.
_SPARE_SECONDS = 900
_CHECK_SECONDS = 4
_SILENT = _("A sandbox started, but did not answer. Check the server's free memory and disk.")
_NO_ENGINE = _(
    "The grader cannot use Docker's socket: {reason}. Run `lab doctor`, which finds the cause and "
    "says how to fix it."
)


@dataclass(frozen=True)
class _Spare:
    runtime: Runtime
    container: Container
    removal: ExitStack
    started: float = field(default_factory=time.monotonic)

    @property
    def is_old(self) -> bool:
        return time.monotonic() - self.started > _SPARE_SECONDS

    def is_usable(self, patience: float = _ANSWER_SECONDS) -> bool:
        try:
            Channel(self.container.pipe).prepare(self.runtime, Limits(), patience)
        except (SandboxLostError, OSError):
            return False
        return not self.is_old and self.container.has_newest_image()


class Pool:
    """A sandbox whose containers are started and removed in the background.

    Each container serves one attempt. If no spare is usable, the attempt starts its own. There
    are `sizes` spares, or as many as the last few seconds have used, if that is more.
    """

    kind = SandboxKind.DOCKER

    def __init__(
        self,
        sandbox: DockerSandbox,
        sizes: Mapping[Runtime, int] = SPARES,
        processors: Processors = UNSHARED,
    ) -> None:
        self._sandbox, self._sizes, self._processors = sandbox, sizes, processors
        self._opened = deque[tuple[float, Runtime]](maxlen=_MOST_SPARES)
        self._spares: list[_Spare] = []
        self._removals: list[threading.Thread] = []
        self._failure: Text | None = None
        """Why the last try to fill the pool failed."""
        self._lock = threading.Lock()
        self._wake, self._closed = threading.Event(), threading.Event()
        self._refiller = threading.Thread(target=self._refill_for_ever, daemon=True)

    def start(self) -> None:
        """Keep the pool filled from now on."""
        self._refiller.start()

    def close(self) -> None:
        self._closed.set()
        self._wake.set()
        if self._refiller.is_alive():
            self._refiller.join()
        while spare := self._take(lambda _spare: True):
            spare.removal.close()
        for removal in self._removals:
            removal.join()

    @contextmanager
    def open(self, runtime: Runtime, limits: Limits) -> Iterator[Pipe]:
        with self._lock:
            self._opened.append((time.monotonic(), runtime))
        is_usual = replace(limits, seconds=Limits().seconds) == Limits()
        while spare := self._take(lambda spare: is_usual and spare.runtime is runtime):
            if spare.is_usable():
                break
            self._discard(spare)
        spare = spare or self._started(runtime, limits)
        try:
            yield spare.container.pipe
        finally:
            self._discard(spare)

    def check(self) -> None:
        """Raise `LabError` if no attempt could be marked now. This starts no container."""
        with engine(_NO_ENGINE, _CHECK_SECONDS) as api:
            self._sandbox.require_image(api)
        if self._failure:
            raise LabError(self._failure)

    def refill(self) -> None:
        """Remove stray containers, and start the spares that are missing. Raises `LabError`."""
        try:
            self._refill()
        except LabError as error:
            if error.text != self._failure:
                _log.error("No sandbox can be started: %r", error.text.en)
            self._failure = error.text
            raise
        if self._failure:
            _log.info("Sandboxes start again")
        self._failure = None

    def _refill(self) -> None:
        self._sandbox.sweep_strays()
        while needless := self._take(lambda spare: spare.is_old or self._is_surplus(spare)):
            self._discard(needless)
        while (runtime := self._most_needed()) and not self._closed.is_set():
            with self._processors.share(Work.SPARE_SANDBOX) as share:
                share.take()
                spare = self._started(runtime, Limits())
                if not spare.is_usable(_START_SECONDS):
                    with spare.removal:
                        if not spare.container.has_newest_image():
                            return
                    raise LabError(_SILENT)
            with self._lock:
                self._spares.append(spare)

    def _refill_for_ever(self) -> None:
        while not self._closed.is_set():
            self._wake.clear()
            try:
                self.refill()
            except LabError:  # It is logged, and shows in `check` and in each report.
                pass
            except Exception:
                _log.exception("Refilling the pool failed")
            self._wake.wait(_ROUND_SECONDS)

    def _is_surplus(self, spare: _Spare) -> bool:
        """Return whether a busy spell that is over has left it. The caller holds the lock."""
        is_quiet = all(at <= time.monotonic() - _DEMAND_SECONDS for at, _runtime in self._opened)
        alike = sum(other.runtime is spare.runtime for other in self._spares)
        return is_quiet and alike > self._sizes.get(spare.runtime, 0)

    def _most_needed(self) -> Runtime | None:
        since = time.monotonic() - _DEMAND_SECONDS
        with self._lock:
            have = Counter(spare.runtime for spare in self._spares)
            used = Counter(runtime for at, runtime in self._opened if at > since)
        wanted = used | Counter(self._sizes)
        return min(wanted - have, key=lambda runtime: have[runtime] / wanted[runtime], default=None)

    def _take(self, wanted: Callable[[_Spare], bool]) -> _Spare | None:
        with self._lock:
            if spare := next(filter(wanted, self._spares), None):
                self._spares.remove(spare)
            return spare

    def _started(self, runtime: Runtime, limits: Limits) -> _Spare:
        removal = ExitStack()
        return _Spare(runtime, removal.enter_context(self._sandbox.started(limits)), removal)

    def _discard(self, spare: _Spare) -> None:
        """Remove a used container in the background, and then start a new spare."""

        def remove() -> None:
            spare.removal.close()
            self._wake.set()

        removal = threading.Thread(target=remove, daemon=True)
        with self._lock:
            removal.start()
            self._removals = [*filter(threading.Thread.is_alive, self._removals), removal]
