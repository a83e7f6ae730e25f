"""A grader service of this checkout's own, on loopback, for the scripts beside this file."""

import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from stoplab.queue.graders import Graders
from stoplab_grader.report import Report
from stoplab_grader.submission.model import Submission

from bench.serving import serving
from bench.throwaway import request_for

SETTLING_SECONDS = 2
"""Waiting this long before a timing lets the pool refill, as it does between a learner's checks."""


@contextmanager
def grader_service() -> Iterator[str]:
    """Start a grader and yield its address. It needs Docker and the image that `lab up` builds."""
    variables = {name: text for name, text in os.environ.items() if not name.startswith("LAB_")}
    variables["LAB_NAME"] = f"bench-{uuid.uuid4().hex[:8]}"
    command = [sys.executable, "-m", "stoplab.serve", "grader", "127.0.0.1:PORT"]
    with serving(*command, environment=variables) as url:
        yield url


def timed_report(url: str, submission: Submission) -> tuple[float, Report]:
    order = request_for(submission)
    graders = Graders([url], None, are_confined=True)
    started = time.perf_counter()
    report = graders.grade(order, lambda news: None)
    return time.perf_counter() - started, report
