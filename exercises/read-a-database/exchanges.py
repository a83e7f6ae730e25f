"""Judges a run one tool call at a time, by its result and by the requests that it led to."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from stoplab_grader.authoring import Ask, Expectation, Failure, Text, ToolUse, Trace

_GUARD = re.compile(r"(\s*(pragma|begin|commit|rollback|savepoint|release)\b[^;]*;?)*\s*", re.I)


@dataclass(frozen=True)
class Exchange:
    """One tool call of the model, and what came of it."""

    trace: Trace
    number: int
    arguments: str
    result: str
    uses: Sequence[ToolUse]
    """The requests between the reply that had this call and the next call to the model."""

    @property
    def statements(self) -> list[ToolUse]:
        """The requests that are neither a lock nor the start or end of a transaction."""
        return [use for use in self.uses if not _GUARD.fullmatch(sql_of(use))]

    @property
    def was_rejected(self) -> bool:
        return any(use.status != 200 for use in self.uses)

    @property
    def found(self) -> str:
        """All that the database answered."""
        return json.dumps([use.answer for use in self.statements], ensure_ascii=False)

    def failure(self, sign: str, rule: str, advice: Text, what: Text | None = None) -> Failure:
        got = Text(
            "Tool call {number}, with {arguments}, got: {result}",
            "La llamada {number}, con {arguments}, recibió: {result}",
        ).format(number=self.number, arguments=_short(self.arguments), result=_short(self.result))
        actual = Text.join(got, what, separator="\n") if what else got
        return Failure(actual, sign, advice, rule=rule)


@dataclass(frozen=True)
class Probe:
    """A tool call for the model to make, and what must come of it."""

    ask: Ask
    expected: Text
    judge: Callable[[Exchange], Failure | None]


def in_turn(probes: Sequence[Probe]) -> Expectation:
    """Expect each tool call to satisfy its probe. Only the first that does not is reported.

    A run that ends early, or leaves the script, is for the loop's expectation to report.
    """

    def judge(trace: Trace) -> Failure | None:
        for probe, exchange in zip(probes, _exchanges(trace), strict=False):
            planned = probe.ask.arguments
            if exchange.arguments not in (planned, json.dumps(planned, ensure_ascii=False)):
                return None
            if failure := probe.judge(exchange):
                return failure
        return None

    expected = dict.fromkeys(probe.expected for probe in probes)
    return Expectation(Text.join(*expected, separator="\n"), judge)


def sql_of(use: ToolUse) -> str:
    return str(use.sent.get("sql"))


def _exchanges(trace: Trace) -> Iterator[Exchange]:
    all_uses, results = trace.uses, enumerate(trace.sent_back, 1)
    for call, following in pairwise(trace.calls):
        uses = [use for use in all_uses if call.at <= use.at <= following.at]
        for asked in call.reply.calls if call.reply else ():
            number, result = next(results)
            if result is None:
                return
            yield Exchange(trace, number, asked.arguments, result, uses)


def _short(text: str) -> str:
    return text if len(text) <= 200 else f"{text[:140]} … {text[-57:]}"
