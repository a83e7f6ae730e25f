"""The one line with which every program says how it ended."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

from stoplab_ai.text import Text
from stoplab_grader.checks.check import Expectation, Failure
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _
from stoplab_grader.trace import Trace


class Outcome(StrEnum):
    DONE = "done"
    STUCK = "stuck"
    BUDGET = "budget"


_SPANISH = {Outcome.DONE: "terminado", Outcome.STUCK: "atascado", Outcome.BUDGET: "presupuesto"}
_OUTCOMES = {word: outcome for outcome in Outcome for word in (outcome.value, _SPANISH[outcome])}
_LINE = re.compile(
    rf"result(?:ado)?:({'|'.join(_OUTCOMES)})(?:after|tras)([0-9]{{1,9}})(?:steps?|pasos?)"
)
_DECORATED_LINE = re.compile(rf"\W*+{_LINE.pattern}\W*+")
# Spacing, Markdown's emphasis and emoji. One emoji, the sign for information, counts as a letter.
_IGNORED = re.compile(r"[\s*_`\u2139\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]")


@dataclass(frozen=True)
class ResultLine:
    outcome: Outcome
    steps: int

    @property
    def text(self) -> Text:
        s = "" if self.steps == 1 else "s"
        return Text(
            f"Result: {self.outcome} after {self.steps} step{s}",
            f"Resultado: {_SPANISH[self.outcome]} tras {self.steps} paso{s}",
        )


def ends_with(outcome: Outcome, steps: int) -> Expectation:
    """Expect exactly one result line, with this outcome and this number of steps."""
    if outcome not in list(Outcome) or not isinstance(steps, int):
        raise MisuseError(
            _(
                "`ends_with` takes Outcome.DONE, Outcome.STUCK or Outcome.BUDGET, and then the "
                "number of steps, with no quotes. Write, for example: ends_with(Outcome.DONE, 1)"
            )
        )
    wanted = ResultLine(outcome, steps)
    return _one_result_line(wanted.text, lambda found: found == wanted)


def ends_without(*unwanted: Outcome, expected: Text | None = None) -> Expectation:
    """Expect exactly one result line, with any outcome but these."""
    expected = expected or _("One result line, with any outcome.")
    return _one_result_line(expected, lambda found: found.outcome not in unwanted)


def _one_result_line(expected: Text, accepts: Callable[[ResultLine], bool]) -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        line = result_line_of(trace)
        if isinstance(line, Failure):
            return line
        return None if accepts(line) else Failure(line.text, f"{line.outcome} {line.steps}")

    return Expectation(expected, judge)


def result_line_of(trace: Trace) -> ResultLine | Failure:
    """Return a run's one result line, or the failure of a run that has none or several."""
    found = result_lines(trace.lines)
    if len(found) == 1:
        return found[0]
    advice = _("A run has one result. Print it once, when the loop is over.")
    many = Failure(_("{count} result lines.", count=len(found)), "many results", advice)
    heading = _("Your program prints exactly one result line")
    return replace(many if found else _no_result_line(trace), rule="result-line", heading=heading)


def result_lines(lines: list[str]) -> list[ResultLine]:
    """Find the result lines, ignoring letter case, spacing, plurals and decoration."""
    matches = (_DECORATED_LINE.fullmatch(_IGNORED.sub("", line.lower())) for line in lines)
    return [ResultLine(_OUTCOMES[match[1]], int(match[2])) for match in matches if match]


def _no_result_line(trace: Trace) -> Failure:
    if result_lines(trace.printed("stderr").splitlines()):
        return Failure(
            _("The result line went to standard error."),
            "result on stderr",
            _("Print it to standard output, with print() or console.log()."),
        )
    near = [line.strip() for line in trace.lines if re.match(r"\W*result", line, re.IGNORECASE)]
    form = _(
        "A result line has this form and no other words on it: Result: OUTCOME after N steps. "
        "OUTCOME is done, stuck or budget."
    )
    if near:
        return Failure(
            _("A line that is not quite a result line: {line}", line=near[-1][:200]),
            "result without outcome"
            if re.search(r":\s*(None|null|undefined)\b", near[-1])
            else "result misspelt",
            form,
        )
    for line in trace.lines:
        if _LINE.search(_IGNORED.sub("", line.lower())):
            actual = _("A line that is not quite a result line: {line}", line=line.strip()[:200])
            return Failure(actual, "no result", form)
    return Failure(
        _("No result line."),
        "no result",
        _("Print it after the loop and not inside it, so that every way out reaches it."),
    )
