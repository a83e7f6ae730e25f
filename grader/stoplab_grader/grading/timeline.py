"""Turns a trace into the events that a learner reads, and the totals of the whole run."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple
from urllib.parse import urlencode

from stoplab_ai.conversation import CUT_OFF, Conversation, Message
from stoplab_ai.journal import Call
from stoplab_ai.text import Language, Text
from stoplab_ai.tokens import Usage
from stoplab_ai.tools.use import ToolUse
from stoplab_ai.words import language_of
from stoplab_grader.checks.gauges import Gauges, GaugeTracker, Reading
from stoplab_grader.crashes.diagnosis import without_stack
from stoplab_grader.limits import KIB, Limits
from stoplab_grader.messages import _
from stoplab_grader.report import Event, EventKind, Totals
from stoplab_grader.trace import Printed, Trace, without_colour

_LOST = _("The connection dropped, and the answer was lost.")
_SENT = ("request", "result")
_FIRST_EVENTS, _LAST_EVENTS = 22, 10
_LINE_CHARACTERS, _MESSAGE_CHARACTERS = 200, 600
_FLOOD_LINES = 1000  # Endless output was cut anyway, and reading all of it would take seconds.


class _Row(NamedTuple):
    """An event in no language yet. A plain `text` is quoted from the run, and a `Text` is ours."""

    kind: EventKind
    text: str | Text
    reading: Reading = Reading()
    tokens: Usage | None = None
    parts: bool = False


@dataclass(frozen=True)
class Timeline:
    rows: Sequence[_Row]
    totals: Totals
    language: Language
    """The language in which the run was made."""

    def events(self, language: Language) -> tuple[Event, ...]:
        """Return the events with our sentences in `language`. What the run said stays as it was."""
        return tuple(self._event(row, language) for row in self.rows)

    def _event(self, row: _Row, language: Language) -> Event:
        text = row.text.say(language) if isinstance(row.text, Text) else row.text
        return Event(
            kind=row.kind,
            text=shorten(row.kind, text),
            language=None if isinstance(row.text, Text) else self.language,
            used=row.reading.used,
            failures=row.reading.failures,
            tokens=row.tokens,
            parts=row.parts,
        )


def timeline_of(
    trace: Trace, gauges: Gauges, language: Language, divergence: int | None = None
) -> Timeline:
    """Follow a run that was asked for in `language`. `divergence` is the index of a moment."""
    tracker = GaugeTracker(gauges)
    rows = [row for run in trace.earlier for row in _rows(run, GaugeTracker(gauges), None)]
    rows += _rows(without_stack(trace), tracker, divergence)
    if trace.is_output_cut:
        tracker.missed_output()
    totals = Totals(
        steps=tracker.steps,
        failures=tracker.most_failures,
        calls=trace.call_count,
        tokens=trace.usage,
    )
    shown = _start_of_flood(rows) if trace.is_output_cut else list(_abridged(rows))
    # A program may hold its own prompt, in another language than its author now reads.
    asked = next((row.text for row in rows if row.kind == "request"), "")
    return Timeline(shown, totals, language_of(str(asked)[:_MESSAGE_CHARACTERS], language))


def shorten(kind: EventKind, text: str) -> str:
    is_message = kind in ("given", "placed", "command", "reply", "error", "cut")
    limit = _MESSAGE_CHARACTERS if is_message else _LINE_CHARACTERS
    return text if len(text) <= limit else text[:limit] + "…"


def _start_of_flood(rows: Sequence[_Row]) -> list[_Row]:
    """Return the start of a run whose output was cut. Its end would lack what was printed."""
    start: list[_Row] = []
    printed = (n for n, row in enumerate(rows, 1) if row.kind in ("stdout", "stderr"))
    for row in rows[: min(_FIRST_EVENTS, max(printed, default=len(rows)))]:
        if row.kind == "cut":
            break
        start.append(row)
    note = _(
        "The rest of the run is left out, because your program printed more than {limit} KiB.",
        limit=Limits().output_bytes // KIB,
    )
    return [*start, _Row("cut", note)]


def _abridged(rows: Sequence[_Row]) -> Iterator[_Row]:
    """Shorten a long run to its start, its end, and the events around its divergence."""
    start, end = _FIRST_EVENTS, len(rows) - _LAST_EVENTS
    gap = next((at for at, row in enumerate(rows) if row.kind == "cut"), None)
    if gap is not None:
        start, end = min(start, gap), max(end, gap + 1)
    near = {each for at, row in enumerate(rows) if row.parts for each in (at - 1, at)}
    for is_kept, indices in groupby(range(len(rows)), lambda n: not start <= n < end or n in near):
        run = [rows[index] for index in indices]
        if is_kept or len(run) == 1:
            yield from run
            continue
        # The note keeps the gauges' last values, in case no later event has them.
        readings = [row.reading for row in reversed(run)]
        used = next((r.used for r in readings if r.used is not None), None)
        failures = next((r.failures for r in readings if r.failures is not None), None)
        if gap is None:
            note = _("{count} lines are left out here, because the run is long.", count=len(run))
            yield _Row("cut", note, Reading(used, failures))
        else:
            yield _Row("cut", rows[gap].text, Reading(used))


def _rows(trace: Trace, tracker: GaugeTracker, divergence: int | None) -> Iterator[_Row]:
    """Yield a row for all that was recorded, and a `cut` where the journal dropped requests."""
    earlier: tuple[Message, ...] = ()
    moment = requests = 0
    if trace.placed:
        yield _Row("placed", ", ".join(trace.placed))
    if trace.command:
        yield _Row("command", trace.command)
    if trace.gap and not trace.gap.after:
        yield _gap_row(trace, tracker)
    for event in trace.events:
        if isinstance(event, Printed):
            room = max(0, _FLOOD_LINES - moment) if trace.is_output_cut else None
            for whole in event.text.splitlines()[:room]:
                if (line := without_colour(whole)).strip():
                    is_out = event.stream == "stdout"
                    reading = tracker.printed(line[:_LINE_CHARACTERS]) if is_out else Reading()
                    yield _Row(event.stream, line, reading, None, moment == divergence)
                moment += 1
            continue
        if isinstance(event, Call):
            rows, earlier = _call_rows(event, earlier, tracker), event.messages
        else:
            rows = _use_rows(event, tracker)
        for number, row in enumerate(rows):
            yield row._replace(parts=moment == divergence and (number == 0 or row.kind in _SENT))
        moment, requests = moment + 1, requests + 1
        if trace.gap and trace.gap.after == requests:
            yield _gap_row(trace, tracker)


def _gap_row(trace: Trace, tracker: GaugeTracker) -> _Row:
    assert trace.gap
    note = _(
        "The middle of the run is left out, because it is too long to keep. "
        "Calls to the model in the whole run: {calls}. Requests to the tools: {uses}.",
        calls=trace.call_count,
        uses=trace.use_count,
    )
    return _Row("cut", note, tracker.missed(trace.gap))


def _use_rows(use: ToolUse, tracker: GaugeTracker) -> Iterator[_Row]:
    address = f"{use.path}?{urlencode(use.query)}".rstrip("?")
    sent = json.dumps(use.sent, ensure_ascii=False) if use.sent else ""
    key = f"Idempotency-Key: {use.idempotency_key}" if use.idempotency_key else ""
    yield _Row("use", " ".join(filter(None, (use.method, address, sent, key))))
    answer: str | Text = f"{use.status} {json.dumps(use.answer, ensure_ascii=False)}"
    if use.cut:
        answer = _LOST
    elif use.delay:
        answer = _("After {delay:g} s: {answer}", delay=use.delay, answer=answer)
    yield _Row("answer", answer, tracker.answered(use))


def _call_rows(call: Call, earlier: tuple[Message, ...], tracker: GaugeTracker) -> Iterator[_Row]:
    """Yield what is new in a call, given the `earlier` messages of the call before it."""
    for message in Conversation(messages=call.messages).news:
        if message.role == "tool" and message not in earlier:
            yield _Row("result", message.text, tracker.sent_back(message.text))
        elif message.role != "tool" and message is call.messages[-1]:
            yield _Row("request", message.text)
    reading, tokens = tracker.replied(), call.usage if call.usage.total else None
    for number, row in enumerate(_reply_rows(call)):
        yield row if number else row._replace(reading=reading, tokens=tokens)


def _reply_rows(call: Call) -> Iterator[_Row]:
    if call.error:
        yield _Row("error", Text.join(Text(f"{call.status}:", f"{call.status}:"), call.error))
    if call.cut:
        yield _Row("error", _LOST)
    if call.cut or not call.reply:
        return
    if call.reply.text or not call.reply.calls:
        yield _Row("reply", call.reply.text)
    for asked in call.reply.calls:
        yield _Row("call", f"{asked.name} {asked.arguments}")
    if call.reply.finish in CUT_OFF:
        yield _Row("error", _("The reply was cut off."))
