"""The grading loop: runs each check's cases and says which failed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from stoplab_ai.scenario import Scenario
from stoplab_ai.text import Language, Text
from stoplab_grader.checks.check import Case, Check, Failure
from stoplab_grader.checks.endings import bad_ending, refusal
from stoplab_grader.command import Command
from stoplab_grader.limits import MAX_TIMEOUTS
from stoplab_grader.report import Status
from stoplab_grader.trace import Ending, Trace

Progress = Callable[[int, int], None]
"""A callback that is told how many cases are settled, and how many there are."""

_TIMEOUTS = (Ending.TIME, Ending.SANDBOX_LOST)
_LAST = (Ending.HANGS, Ending.TOTAL_TIME)
"""After a run that ends so, the other checks are skipped."""


def verdicts(
    checks: Sequence[Check],
    seed: int,
    language: Language,
    run: Callable[[Scenario, Mapping[str, str], Sequence[Command]], Trace],
    progress: Progress = lambda settled, total: None,
    *,
    naming: bool = True,
) -> Iterator["Verdict"]:
    """Judge the checks in order. Failing the gate skips all the others.

    If `naming`, the first check to fail runs all its cases, because together they name a mistake.
    """
    settled, total = 0, sum(check.size for check in checks)
    progress(settled, total)
    traces: dict[str, Trace] = {}  # Cases with the same id share one run.
    failed_before = gate_failed = False
    for check in checks:
        endings = [trace.ending for trace in traces.values()]
        timeouts = sum(ending in _TIMEOUTS for ending in endings)
        if gate_failed or timeouts >= MAX_TIMEOUTS or any(ending in _LAST for ending in endings):
            yield Verdict(check)
            continue
        results: list[CaseResult] = []
        for case in check.cases(seed, language):
            if case.id not in traces:
                traces[case.id] = run(case.scenario, case.variables, case.commands)
            trace = traces[case.id]
            failure = judge(case, trace, is_gate=check.is_gate)
            results.append(CaseResult(case, trace, failure))
            progress(settled + len(results), total)
            if failure and (failed_before or not naming or trace.ending is not Ending.EXITED):
                break
        settled += check.size
        verdict = Verdict(check, tuple(results))
        failed_before |= verdict.status is not Status.PASSED
        gate_failed = check.is_gate and failed_before
        yield verdict


def judge(case: Case, trace: Trace, *, is_gate: bool = False) -> Failure | None:
    """Return how a run fails a case, if it does. A crash or a limit fails any but the gate's."""
    if not is_gate and (ending := bad_ending(trace)):
        return refusal(trace) or ending
    failures = [failure for each in case.expect if (failure := each.failure_in(trace))]
    if not failures:
        return None
    return refusal(trace) or replace(
        failures[0],
        actual=Text.join(*(failure.actual for failure in failures), separator="\n"),
        sign=", ".join(failure.sign for failure in failures),
        advice=next((failure.advice for failure in failures if failure.advice), None),
    )


@dataclass(frozen=True)
class CaseResult:
    case: Case
    trace: Trace
    failure: Failure | None


@dataclass(frozen=True)
class Verdict:
    check: Check
    results: tuple[CaseResult, ...] = ()
    """The cases that were run. A skipped check has none."""

    @property
    def smallest_failure(self) -> CaseResult | None:
        return next((result for result in self.results if result.failure), None)

    @property
    def status(self) -> Status:
        if not self.results:
            return Status.SKIPPED
        return Status.FAILED if self.smallest_failure else Status.PASSED

    @property
    def signature(self) -> str:
        """How the program behaved on each of the check's cases."""
        signs = (result.failure.sign if result.failure else "ok" for result in self.results)
        return f"{self.check.id}: {' | '.join(signs)}"
