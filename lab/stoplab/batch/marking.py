"""Marks a batch, several submissions at once, and hands on the results in the batch's order."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from stoplab.batch.layout import Upload
from stoplab.batch.result import MarkingTask, UploadResult
from stoplab.batch.stopping import POLL_SECONDS, StopFlag, StoppableSandbox, Stopped
from stoplab.batch.unpacking import unpack
from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.grading.grade import grade
from stoplab_grader.sandbox.interface import Sandbox

_log = logging.getLogger(__name__)


class Marker:
    def __init__(self, assignment: MarkingTask, sandbox: Sandbox, stop: StopFlag) -> None:
        self._assignment, self._stop = assignment, stop
        self._sandbox = StoppableSandbox(sandbox, stop)
        # Submissions share their download's open zip, and each may hold a large one in memory.
        self._unpacking = threading.Lock()

    def mark_all(
        self,
        uploads: Sequence[Upload],
        workers: int,
        keep: Callable[[int, UploadResult], None],
        progress: Callable[[int], None],
    ) -> None:
        """`keep` gets each result with its place. After a stop, it gets those that are finished."""
        with ThreadPoolExecutor(workers) as pool:
            try:
                futures = [pool.submit(self._mark, upload) for upload in uploads]
                for place, future in enumerate(futures):
                    while not future.done():
                        progress(sum(other.done() for other in futures))
                        wait([future], POLL_SECONDS)
                    if result := future.result():
                        keep(place, result)
            except BaseException:
                self._stop.asked = True
                raise

    def _mark(self, upload: Upload) -> UploadResult | None:
        task, learner, where = self._assignment, upload.learner, upload.where
        try:
            with self._unpacking:
                self._stop.check()
                submission, where = unpack(upload, task.leave_out)
            report = grade(task.module, submission, self._sandbox, task.seed, task.language)
        except Stopped:
            return None
        except InputError as error:
            return task.without_mark(learner, where, error.text, usable=False)
        except Exception as error:
            _log.exception("Marking %a failed", where)
            reason = _("Stoplab has a fault: {reason}", reason=repr(error))
            return task.without_mark(learner, where, reason, usable=True)
        return UploadResult(learner, where, report)
