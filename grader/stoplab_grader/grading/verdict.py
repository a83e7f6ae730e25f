"""The grading loop: runs each check's cases and says which failed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from stoplab_ai.scenario import Scenario
from stoplab_ai.text import Language, Text
from stoplab_grader.checks.check import Case, Check, Failure
from stoplab_grader.checks.endings import bad_ending, refusal
from stoplab_grader.limits import MAX_TIMEOUTS
from stoplab_grader.report import Status
from stoplab_grader.trace import Ending, Trace

Progress = Callable[[int, int], None]
"""Told how many cases are settled, and how many there are."""

_GIVEN_UP = (Ending.TIME, Ending.SANDBOX_LOST)


@dataclass(frozen=True)
class Judged:
    case: Case
    trace: Trace
    failure: Failure | None


@dataclass(frozen=True)
class Verdict:
    check: Check
    judged: tuple[Judged, ...] = ()
    """The cases that were run. None were, if the check was skipped."""

    @property
    def smallest_failure(self) -> Judged | None:
        return next((judged for judged in self.judged if judged.failure), None)

    @property
    def status(self) -> Status:
        if not self.judged:
            return Status.SKIPPED
        return Status.FAILED if self.smallest_failure else Status.PASSED

    @property
    def signature(self) -> str:
        """How the program behaved on each of the check's cases."""
        signs = (judged.failure.sign if judged.failure else "ok" for judged in self.judged)
        return f"{self.check.id}: {' | '.join(signs)}"


def verdicts(
    checks: Sequence[Check],
    seed: int,
    language: Language,
    run: Callable[[Scenario, Mapping[str, str]], Trace],
    progress: Progress = lambda settled, total: None,
    *,
    gated: bool = True,
) -> Iterator[Verdict]:
    """Judge the checks in order. The first is the gate, unless `gated` is false."""
    cases = {check.id: check.cases(seed, language) for check in checks}
    settled, total = 0, sum(map(len, cases.values()))
    traces: dict[str, Trace] = {}
    all_passed, gate_failed = True, False
    for check in checks:
        is_gate = gated and check is checks[0]
        if gate_failed or sum(t.ending in _GIVEN_UP for t in traces.values()) >= MAX_TIMEOUTS:
            yield Verdict(check)
            continue
        judged: list[Judged] = []
        for case in cases[check.id]:
            if case.id not in traces:
                traces[case.id] = run(case.scenario, case.variables)
            trace = traces[case.id]
            judged.append(Judged(case, trace, judge(case, trace, is_gate=is_gate)))
            progress(settled + len(judged), total)
            # The first failing check goes on to its last case, since mistakes are told by them all.
            if judged[-1].failure and (not all_passed or trace.ending is not Ending.EXITED):
                break
        settled += len(cases[check.id])
        verdict = Verdict(check, tuple(judged))
        all_passed &= verdict.status is Status.PASSED
        gate_failed = is_gate and not all_passed
        yield verdict


def judge(case: Case, trace: Trace, *, is_gate: bool = False) -> Failure | None:
    """Every case but the gate's also needs the program to stop by itself without crashing."""
    if not is_gate and (ending := bad_ending(trace)):
        return refusal(trace) or ending
    failures = [
        failure for expectation in case.expect if (failure := expectation.failure_in(trace))
    ]
    if not failures:
        return None
    return refusal(trace) or Failure(
        Text.join(*(failure.actual for failure in failures), separator="\n"),
        ", ".join(failure.sign for failure in failures),
        next((failure.advice for failure in failures if failure.advice), None),
    )
