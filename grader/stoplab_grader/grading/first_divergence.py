"""Finds the moment at which a run parted from what was expected of it.

An expectation judges a whole trace, so it is asked about each beginning of the trace. If one of
those satisfied it, the run parted right after the last that did. If none did, the run parted when
its failure became the one that it ended with.
"""

from collections.abc import Sequence

from stoplab_grader.checks.check import Case, Expectation
from stoplab_grader.trace import Moment, Printed, Trace, without_colour

_MAX_MOMENTS = 300


def first_divergence(case: Case, trace: Trace) -> int | None:
    """An index into `trace.moments`, or None where only the end of the run shows the difference."""
    moments = trace.moments
    if len(moments) > _MAX_MOMENTS:
        return None
    found = (_parting(expectation, trace, moments) for expectation in case.expect)
    return min((index for index in found if index is not None), default=None)


def _parting(expectation: Expectation, trace: Trace, moments: Sequence[Moment]) -> int | None:
    if (failure := expectation.failure_in(trace)) is None:
        return None
    for index, moment in enumerate(moments):
        line = without_colour(moment.text) if isinstance(moment, Printed) else ""
        if failure.line and failure.line.strip() == line.strip():
            return index
    signs = [
        _sign(expectation, trace.model_copy(update={"events": tuple(moments[:length])}))
        for length in range(len(moments))
    ]
    satisfied = [length for length, sign in enumerate(signs) if sign is None]
    different = [length for length, sign in enumerate(signs) if sign != failure.sign]
    return max(satisfied or different, default=None)


def _sign(expectation: Expectation, beginning: Trace) -> str | None:
    try:
        failure = expectation.failure_in(beginning)
    except Exception:  # A judge may count on what only a whole run has.
        return ""
    return failure.sign if failure else None
