"""Turns a case and its trace into the example that a learner reads."""

import json
from collections.abc import Iterator
from urllib.parse import urlencode

from stoplab_ai.conversation import CUT_OFF, Conversation, Message
from stoplab_ai.journal import Call
from stoplab_ai.text import Language
from stoplab_ai.tools.use import ToolUse
from stoplab_grader.check import Case, Failure
from stoplab_grader.endings import own_traceback
from stoplab_grader.messages import _
from stoplab_grader.report import Event, Example
from stoplab_grader.trace import Printed, Trace, without_colour

_LOST = _("The connection dropped, and the answer was lost.")
_FIRST_EVENTS, _LAST_EVENTS = 22, 10
_LINE_CHARACTERS, _MESSAGE_CHARACTERS = 200, 600


def example_of(case: Case, trace: Trace, failure: Failure, language: Language) -> Example:
    # The task shows as the first request.
    limits = " ".join(f"{name}={value}" for name, value in case.variables.items() if name != "TASK")
    given = [Event(kind="given", text=_shorten(limits, _MESSAGE_CHARACTERS))] if limits else []
    return Example(
        case=case.id,
        expected=case.expected.say(language),
        actual=failure.actual.say(language),
        advice=failure.advice.say(language) if failure.advice else None,
        traceback=own_traceback(trace) if trace.crashed else None,
        trace=(*given, *events_of(trace, language, with_errors=not trace.crashed)),
    )


def events_of(trace: Trace, language: Language, *, with_errors: bool = True) -> tuple[Event, ...]:
    """The run step by step. A long one keeps its start and its end."""
    events = [event for event in _events(trace, language) if with_errors or event.kind != "stderr"]
    left_out = len(events) - _FIRST_EVENTS - _LAST_EVENTS
    if left_out > 1:
        note = _("{count} lines are left out", count=left_out).say(language)
        events[_FIRST_EVENTS:-_LAST_EVENTS] = [Event(kind="cut", text=note)]
    return tuple(events)


def _events(trace: Trace, language: Language) -> Iterator[Event]:
    heard: tuple[Message, ...] = ()
    for event in trace.events:
        if isinstance(event, Printed):
            for line in filter(str.strip, without_colour(event.text).splitlines()):
                yield Event(kind=event.stream, text=_shorten(line, _LINE_CHARACTERS))
        elif isinstance(event, Call):
            yield from _model_events(event, heard, language)
            heard = event.messages
        else:
            yield from _tool_events(event, language)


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


def _model_events(call: Call, heard: tuple[Message, ...], language: Language) -> Iterator[Event]:
    """`heard` is what the call before it held."""
    for message in Conversation(messages=call.messages).news:
        if message.role == "tool" and message not in heard:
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
