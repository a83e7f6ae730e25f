"""Stops a batch in good order: every sandbox is destroyed, and no row is cut in half."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.interface import Pipe, Sandbox

POLL_SECONDS = 0.1


class Stopped(BaseException):
    """Not an `Exception`, which the grader would turn into a report."""


@dataclass
class StopFlag:
    """A plain flag, because a signal handler must not wait for a lock."""

    asked: bool = False
    signal: int | None = None

    def check(self) -> None:
        if self.asked:
            raise Stopped


@contextmanager
def stop_on_signals() -> Iterator[StopFlag]:
    """Meanwhile Ctrl+C, however often it is pressed, raises nothing and only asks to stop."""
    stop = StopFlag()

    def ask(number: int, _frame: object) -> None:
        stop.asked, stop.signal = True, number

    numbers = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
    before = {number: signal.signal(number, ask) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class StoppableSandbox:
    """Makes a thread that is grading leave its sandbox, which destroys it, once asked to stop."""

    def __init__(self, sandbox: Sandbox, stop: StopFlag) -> None:
        self.kind = sandbox.kind
        self._sandbox, self._stop = sandbox, stop

    @contextmanager
    def open(self, runtime: Runtime, limits: Limits) -> Iterator[Pipe]:
        self._stop.check()
        with self._sandbox.open(runtime, limits) as pipe:
            yield _StoppablePipe(pipe, self._stop)


@dataclass(frozen=True)
class _StoppablePipe:
    pipe: Pipe
    stop: StopFlag

    def write(self, data: bytes) -> None:
        self.stop.check()
        self.pipe.write(data)

    def read(self, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        while deadline - time.monotonic() > POLL_SECONDS:
            self.stop.check()
            with suppress(TimeoutError):
                return self.pipe.read(POLL_SECONDS)
        return self.pipe.read(POLL_SECONDS)
