"""Turns a case and its trace into the example that a learner reads."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from urllib.parse import urlencode

from stoplab_ai.conversation import CUT_OFF, Conversation, Message
from stoplab_ai.journal import Call
from stoplab_ai.text import Language
from stoplab_ai.tools.use import ToolUse
from stoplab_grader.checks.check import Case, Check, Expectation, Failure
from stoplab_grader.checks.endings import bad_ending, refusal
from stoplab_grader.checks.gauges import Gauges, GaugeTracker
from stoplab_grader.course.mistake import Mistake
from stoplab_grader.course.module import Module
from stoplab_grader.crashes.diagnosis import Diagnosis, without_stack
from stoplab_grader.grading.verdict import CaseResult
from stoplab_grader.messages import _
from stoplab_grader.report import Event, Example, QuotedRule
from stoplab_grader.trace import Ending, Moment, Printed, Trace, without_colour

_LOST = _("The connection dropped, and the answer was lost.")
_COMPARE = _("Read the run from the top, and find where your program first does something else.")
_SENT = ("request", "result")
_FIRST_EVENTS, _LAST_EVENTS = 22, 10
_LINE_CHARACTERS, _MESSAGE_CHARACTERS = 200, 600
_FLOOD_MOMENTS = 1000  # Endless output was cut anyway, and reading all of it would take seconds.
_MAX_MOMENTS = 300  # A longer run is not searched for its divergence.


def example_of(
    module: Module,
    check: Check,
    result: CaseResult,
    language: Language,
    mistake: Mistake | None = None,
    diagnosis: Diagnosis | None = None,
) -> Example | None:
    """Return what the learner reads about a case, if it failed."""
    case, trace, gauges = result.case, result.trace, module.manifest.gauges
    if not (failure := result.failure):
        return None
    rule = _broken_rule(module, check, failure, language, mistake)
    marking = (each for each in (check, *module.checks) if rule and rule.id in each.rules)
    # TASK is left out, because the first request shows it.
    limits = " ".join(f"{name}={value}" for name, value in case.variables.items() if name != "TASK")
    given = [Event(kind="given", text=_shorten(limits, _MESSAGE_CHARACTERS))] if limits else []
    # After a crash or a limit, the learner should look at the end of the run.
    divergence = None if bad_ending(trace) else _first_divergence(case, trace)
    shown = list(_events(without_stack(trace), language, gauges, divergence))
    advice = diagnosis.advice if diagnosis and not refusal(trace) else failure.advice
    return Example(
        case=case.id,
        heading=(failure.heading or next(marking, check).title).say(language),
        rule=rule,
        expected=case.expected.say(language),
        actual=failure.actual.say(language),
        advice=(advice or _COMPARE).say(language),
        traceback=diagnosis.traceback if diagnosis else None,
        trace=(*given, *_abridged(shown, language)),
        scales=gauges.scales(case.variables),
    )


def _broken_rule(
    module: Module, check: Check, failure: Failure, language: Language, mistake: Mistake | None
) -> QuotedRule | None:
    """Return the rule that the mistake breaks, or else the failure's, or else the check's first."""
    rules = module.rules(language)
    default = () if failure.rule or failure.heading else check.rules[:1]
    for name in (mistake.rule if mistake else None, failure.rule, *default):
        if name in rules:
            return QuotedRule(id=name, text=rules[name])
    return None


def events_of(trace: Trace, language: Language, gauges: Gauges) -> tuple[Event, ...]:
    """Return a run as events, with nothing marked as its divergence."""
    return tuple(_abridged(list(_events(without_stack(trace), language, gauges, None)), language))


def _abridged(events: list[Event], language: Language) -> Iterator[Event]:
    """Shorten a long run to its start, its end, and the events around its divergence."""
    kept = {*range(_FIRST_EVENTS), *range(len(events) - _LAST_EVENTS, len(events))}
    kept |= {near for at, event in enumerate(events) if event.parts for near in (at - 1, at)}
    for is_kept, indices in groupby(range(len(events)), kept.__contains__):
        run = [events[index] for index in indices]
        if is_kept or len(run) == 1:
            yield from run
        else:
            note = _("{count} lines are left out", count=len(run)).say(language)
            # The note keeps the gauges' last values, in case no later event has them.
            used = next((e.used for e in reversed(run) if e.used is not None), None)
            failures = next((e.failures for e in reversed(run) if e.failures is not None), None)
            yield Event(kind="cut", text=note, used=used, failures=failures)


def _events(
    trace: Trace, language: Language, gauges: Gauges, divergence: int | None
) -> Iterator[Event]:
    earlier: tuple[Message, ...] = ()
    tracker = GaugeTracker(gauges)
    most = _FLOOD_MOMENTS if trace.ending is Ending.OUTPUT else None
    for index, moment in enumerate(islice(trace.each_moment(), most)):
        if isinstance(moment, Printed):
            line = _shorten(without_colour(moment.text).rstrip("\r\n"), _LINE_CHARACTERS)
            events = [tracker.printed(Event(kind=moment.stream, text=line))] if line.strip() else []
        elif isinstance(moment, Call):
            model_events = list(_model_events(moment, earlier, language))
            events = [tracker.sent(event) for event in model_events if event.kind in _SENT]
            replies = model_events[len(events) :]
            events += [*map(tracker.replied, replies[:1]), *replies[1:]]
            earlier = moment.messages
        else:
            request, answer = _tool_events(moment, language)
            events = [request, tracker.answered(answer, moment)]
        for number, event in enumerate(events):
            diverges = index == divergence and (number == 0 or event.kind in _SENT)
            yield event.model_copy(update={"parts": True}) if diverges else event


def _tool_events(use: ToolUse, language: Language) -> Iterator[Event]:
    address = f"{use.path}?{urlencode(use.query)}".rstrip("?")
    sent = json.dumps(use.sent, ensure_ascii=False) if use.sent else ""
    key = f"Idempotency-Key: {use.idempotency_key}" if use.idempotency_key else ""
    asked = " ".join(filter(None, (use.method, address, sent, key)))
    yield Event(kind="use", text=_shorten(asked, _LINE_CHARACTERS))
    answer = f"{use.status} {json.dumps(use.answer, ensure_ascii=False)}"
    if use.cut:
        answer = _LOST.say(language)
    elif use.delay:
        answer = _("After {delay:g} s: {answer}", delay=use.delay, answer=answer).say(language)
    yield Event(kind="answer", text=_shorten(answer, _LINE_CHARACTERS))


def _model_events(call: Call, earlier: tuple[Message, ...], language: Language) -> Iterator[Event]:
    """Yield what is new in a call, given the `earlier` messages of the call before it."""
    for message in Conversation(messages=call.messages).news:
        if message.role == "tool" and message not in earlier:
            yield Event(kind="result", text=_shorten(message.text, _LINE_CHARACTERS))
        elif message.role != "tool" and message is call.messages[-1]:
            yield Event(kind="request", text=_shorten(message.text, _LINE_CHARACTERS))
    if call.error:
        text = f"{call.status}: {call.error.say(language)}"
        yield Event(kind="error", text=_shorten(text, _MESSAGE_CHARACTERS))
    if call.cut:
        yield Event(kind="error", text=_LOST.say(language))
    if call.cut or not call.reply:
        return
    if call.reply.text or not call.reply.calls:
        yield Event(kind="reply", text=_shorten(call.reply.text, _MESSAGE_CHARACTERS))
    for asked in call.reply.calls:
        text = f"{asked.name} {asked.arguments}"
        yield Event(kind="call", text=_shorten(text, _LINE_CHARACTERS))
    if call.reply.finish in CUT_OFF:
        yield Event(kind="error", text=_("The reply was cut off.").say(language))


def _shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "…"


def _first_divergence(case: Case, trace: Trace) -> int | None:
    """Return the index of the moment that went wrong, or None if only the run's end shows it."""
    moments = trace.moments
    if len(moments) > _MAX_MOMENTS:
        return None
    found = (_divergence(expectation, trace, moments) for expectation in case.expect)
    return min((index for index in found if index is not None), default=None)


def _divergence(expectation: Expectation, trace: Trace, moments: Sequence[Moment]) -> int | None:
    """Find where one expectation failed, by asking it about each beginning of the trace.

    The run diverged right after the last beginning that satisfied it. If none did, the run diverged
    when its failure became the one that it ended with.
    """
    if (failure := expectation.failure_in(trace)) is None:
        return None
    for index, moment in enumerate(moments):
        line = without_colour(moment.text) if isinstance(moment, Printed) else ""
        if failure.line and failure.line.strip() == line.strip():
            return index
    different = None
    for length in reversed(range(len(moments))):
        sign = _sign(expectation, trace.model_copy(update={"events": tuple(moments[:length])}))
        if sign is None:
            return length
        if different is None and sign != failure.sign:
            different = length
    return different


def _sign(expectation: Expectation, beginning: Trace) -> str | None:
    try:
        failure = expectation.failure_in(beginning)
    except Exception:  # A judge may rely on something that only a whole run has.
        return ""
    return failure.sign if failure else None
