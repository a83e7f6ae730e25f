"""The one line with which every program says how it ended."""

import re
from dataclasses import dataclass
from enum import StrEnum

from stoplab_ai.text import Text
from stoplab_grader.checks.check import Expectation, Failure
from stoplab_grader.messages import _
from stoplab_grader.trace import Trace


class Outcome(StrEnum):
    DONE = "done"
    STUCK = "stuck"
    BUDGET = "budget"


_SPANISH = {Outcome.DONE: "terminado", Outcome.STUCK: "atascado", Outcome.BUDGET: "presupuesto"}
_OUTCOMES = {word: outcome for outcome in Outcome for word in (outcome.value, _SPANISH[outcome])}
_LINE = re.compile(
    rf"result(?:ado)?:({'|'.join(_OUTCOMES)})(?:after|tras)([0-9]{{1,9}})(?:steps?|pasos?)\.?"
)


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    steps: int

    @property
    def line(self) -> Text:
        s = "" if self.steps == 1 else "s"
        return Text(
            f"Result: {self.outcome} after {self.steps} step{s}",
            f"Resultado: {_SPANISH[self.outcome]} tras {self.steps} paso{s}",
        )


def results_in(lines: list[str]) -> list[Result]:
    """Letter case, spacing, the singular and a final full stop make no difference."""
    matches = (_LINE.fullmatch("".join(line.lower().split())) for line in lines)
    return [Result(_OUTCOMES[match[1]], int(match[2])) for match in matches if match]


def ends_with(outcome: Outcome, steps: int) -> Expectation:
    """Exactly one result line, with this outcome and this number of steps."""
    wanted = Result(outcome, steps)

    def judge(trace: Trace) -> Failure | None:
        results = results_in(trace.lines)
        if len(results) != 1:
            return _not_one_result(trace)
        return None if results[0] == wanted else _other_result(results[0])

    return Expectation(wanted.line, judge)


def ends_without(*unwanted: Outcome, expected: Text | None = None) -> Expectation:
    """Exactly one result line, with any outcome but these."""

    def judge(trace: Trace) -> Failure | None:
        results = results_in(trace.lines)
        if len(results) != 1:
            return _not_one_result(trace)
        return _other_result(results[0]) if results[0].outcome in unwanted else None

    return Expectation(expected or _("One result line, with any outcome."), judge)


def _other_result(result: Result) -> Failure:
    return Failure(result.line, f"{result.outcome} {result.steps}")


def _not_one_result(trace: Trace) -> Failure:
    if count := len(results_in(trace.lines)):
        return Failure(
            _("{count} result lines.", count=count),
            "many results",
            _("A run has one result. Print it once, when the loop is over."),
        )
    if results_in(trace.printed("stderr").splitlines()):
        return Failure(
            _("The result line went to standard error."),
            "result on stderr",
            _("Print it to standard output, with print() or console.log()."),
        )
    near = [line.strip() for line in trace.lines if re.match(r"\W*result", line, re.IGNORECASE)]
    if near:
        return Failure(
            _("A line that is not quite a result line: {line}", line=near[-1][:200]),
            "result without outcome"
            if re.search(r":\s*(None|null|undefined)\b", near[-1])
            else "result misspelt",
            _(
                "A result line has this form and nothing else on it: Result: OUTCOME after N steps."
                " OUTCOME is done, stuck or budget."
            ),
        )
    return Failure(
        _("No result line."),
        "no result",
        _("Print it after the loop and not inside it, so that every way out reaches it."),
    )
