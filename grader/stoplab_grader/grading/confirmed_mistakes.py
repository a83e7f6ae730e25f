"""Names a slip with a loop, but only if repairing it is seen to mend the failure in the report."""

import logging
from collections.abc import Sequence
from itertools import islice

from stoplab_ai.text import Text
from stoplab_grader.checks.check import Case
from stoplab_grader.course.mistake import COMMON, Mistake
from stoplab_grader.grading.repairs import Repair, repairs_of
from stoplab_grader.grading.verdict import Verdict, judge
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.sandbox.interface import Sandbox
from stoplab_grader.sandbox.processors import Share
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission
from stoplab_grader.trace import Ending, Trace

_log = logging.getLogger(__name__)
MAX_REPAIRS = 3


def confirmed_mistake(
    submission: Submission, found: Sequence[Verdict], sandbox: Sandbox, share: Share
) -> Mistake | None:
    """Return the slip, with its line, whose repair passes the first failed case and all before."""
    cases: list[tuple[Case, bool]] = []
    for result, is_gate in ((each, v.check.is_gate) for v in found for each in v.results):
        cases.insert(0, (result.case, is_gate))
        if result.failure:
            break
    else:
        return None
    if result.trace.ending in (Ending.TIME, Ending.HANGS, Ending.TOTAL_TIME):
        return None  # Neither slip makes a program slow, and each try would cost a time-out.
    try:
        for repair in islice(repairs_of(submission), MAX_REPAIRS):
            if _passes(repair.repaired, cases, sandbox, share):
                return _with_place(repair)
    except Exception:  # The mark is known by now, and must not be lost for the sake of a name.
        _log.exception("A repaired program could not be tried")
    return None


def _with_place(repair: Repair) -> Mistake:
    general = next(mistake for mistake in COMMON if mistake.id == repair.mistake)
    place = _("Look at line {line} of {file}.", line=repair.line, file=repair.file)
    return general.model_copy(update={"message": Text.join(place, general.message)})


def _passes(
    repaired: Submission, cases: Sequence[tuple[Case, bool]], sandbox: Sandbox, share: Share
) -> bool:
    traces: dict[str, Trace] = {}
    with Program(repaired, sandbox, Limits(), share) as program:
        for case, is_gate in cases:
            if case.id not in traces:
                traces[case.id] = program.run(case.scenario, case.variables, case.commands)
            if judge(case, traces[case.id], is_gate=is_gate):
                return False
    return True
