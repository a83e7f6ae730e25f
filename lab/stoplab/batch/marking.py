"""Marks several uploads at once. Ctrl+C destroys their sandboxes and keeps the finished marks."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from stoplab.batch.layout import Upload
from stoplab.batch.result import MarkingTask, UploadResult
from stoplab.batch.unpacking import unpack
from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.grading.grade import grade
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.interface import Pipe, Sandbox

_log = logging.getLogger(__name__)
_POLL_SECONDS = 0.1


class _Stopped(BaseException):
    """Ends a worker's grading. The grader would turn an ordinary `Exception` into a report."""


@dataclass
class StopFlag:
    """Says that the batch must stop. It has no lock, since a signal handler must never wait."""

    asked: bool = False
    signal: int | None = None

    def check(self) -> None:
        if self.asked:
            raise _Stopped


@contextmanager
def stop_on_signals() -> Iterator[StopFlag]:
    """Make Ctrl+C and similar signals set a flag, however often they come, and raise nothing."""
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


def mark_all(
    uploads: Sequence[Upload],
    task: MarkingTask,
    sandbox: Sandbox,
    workers: int,
    stop: StopFlag,
    progress: Callable[[int], None],
) -> Generator[tuple[int, UploadResult], None, None]:
    """Yield each result with its index. After a stop, yield only those that were finished."""
    stoppable = _StoppableSandbox(sandbox, stop)
    # Uploads share their download's open zip, and each may hold a large zip in memory.
    unpacking, named = threading.Lock(), task.module.manifest.main

    def mark(upload: Upload) -> UploadResult | None:
        learner, where = upload.learner, upload.where
        try:
            with unpacking:
                stop.check()
                submission, where, choice, note = unpack(upload, task.leave_out, named)
            report = grade(task.module, submission, stoppable, task.seed, task.language)
        except _Stopped:
            return None
        except InputError as error:
            return task.without_mark(learner, where, error.text, usable=False)
        except Exception as error:
            _log.exception("Marking %a failed", where)
            reason = _("Stoplab has a fault: {reason}", reason=repr(error))
            return task.without_mark(learner, where, reason, usable=True)
        return task.result_of(learner, where, report, choice, note)

    with ThreadPoolExecutor(workers) as pool:
        try:
            futures = [pool.submit(mark, upload) for upload in uploads]
            for index, future in enumerate(futures):
                while not future.done():
                    progress(sum(other.done() for other in futures))
                    wait([future], _POLL_SECONDS)
                if result := future.result():
                    yield index, result
        except BaseException:  # This includes the caller closing the generator early.
            stop.asked = True
            raise


class _StoppableSandbox:
    """Wraps a sandbox to raise `_Stopped` once the flag is set. Leaving a sandbox destroys it."""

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
        while deadline - time.monotonic() > _POLL_SECONDS:
            self.stop.check()
            with suppress(TimeoutError):
                return self.pipe.read(_POLL_SECONDS)
        return self.pipe.read(_POLL_SECONDS)
