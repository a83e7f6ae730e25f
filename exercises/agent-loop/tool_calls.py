"""What must come of each tool call that the model made: its request, and its result."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

from stoplab_grader.authoring import (
    Ask,
    Expectation,
    Failure,
    Text,
    ToolUse,
    Trace,
    holds,
    sends_back_error,
    sends_back_whole,
)

TOOLS = {"get_weather": ("GET /weather", "city"), "query_database": ("POST /database", "sql")}
"""Each tool's address and its one parameter."""

_RUN_EACH = Text(
    "Run each good call, with the tool that it names and the value in its arguments.",
    "Ejecuta cada llamada correcta, con la herramienta que nombra y el valor de sus argumentos.",
)
_RUN_NO_MORE = Text(
    "Run a good call once. Run no bad call, and none from a reply that was cut off.",
    "Ejecuta una sola vez cada llamada correcta. No ejecutes las que vengan mal hechas ni las de "
    "un mensaje cortado.",
)
_SEND_WHOLE = Text(
    "Send all that the service answered, as JSON text. Only a bad or failed call says error.",
    "Envía como texto JSON todo lo que ha contestado el servicio. Solo dicen error las llamadas "
    "mal hechas o fallidas.",
)


class Request(NamedTuple):
    address: str
    value: str

    def __str__(self) -> str:
        return f"{self.address} ({' '.join(self.value.split())})"


@dataclass
class _Call:
    number: int
    step: int
    """The step whose reply has this call."""
    arguments: str
    request: Request | None
    flaw: str | None = None
    """The id of the rule that forbids running it. With no request and no flaw, it is free."""
    use: ToolUse | None = None

    @property
    def went_wrong(self) -> bool:
        return bool(self.flaw or (self.use and self.use.status >= 400))


def requests(asks: Iterable[Ask], *, last_too: bool = False) -> Expectation:
    """Expect one request for each good call, and no others. `asks` only word what is expected.

    The calls of the run's last reply need not be run, unless `last_too` is set.
    """

    def judge(trace: Trace) -> Failure | None:
        calls, strays = _matched(trace)
        steps = len(trace.calls) if last_too else len(trace.calls) - 1
        unrun = next((c for c in calls if c.request and not c.use and c.step <= steps), None)
        actual = _listed(map(_request, trace.uses))
        if strays and not (unrun and unrun.step <= strays[0][0]):
            return Failure(actual, advice=_RUN_NO_MORE, **_why_sent(*strays[0], calls))
        if unrun and strays:
            sign = _how_changed(unrun, _request(strays[0][1]))
            return Failure(actual, sign, _RUN_EACH, rule="one-request")
        if unrun:
            return Failure(actual, advice=_RUN_EACH, **_why_not_run(unrun, calls))
        return None

    texts = ((ask.name, ask.arguments) for ask in asks)
    wanted = (_read(name, a if isinstance(a, str) else json.dumps(a))[0] for name, a in texts)
    return Expectation(_listed(filter(None, wanted)), judge)


def results() -> Expectation:
    """Expect each result that the model got to be the service's whole answer, or an error."""

    def judge(trace: Trace) -> Failure | None:
        calls = _matched(trace)[0]
        for call, result in zip(calls, trace.sent_back, strict=True):
            if result is None or not (failure := _in_result(call, trace)):
                continue
            sign, rule = failure.sign, "whole-result"
            if sign.endswith("other values"):
                sign = _what_it_got(call, result, calls, trace)
            elif sign.endswith("no error"):
                sign, rule = "bad call unmarked" if call.flaw else "failure hidden", "error-word"
            elif sign.endswith(("an error", "unmarked")):
                rule = "error-word"
            return Failure(failure.actual, sign, _SEND_WHOLE, rule=rule)
        return None

    expected = Text(
        "A call that was run gets the service's whole answer. A bad call gets an error.",
        "Una llamada ejecutada recibe entero lo que contesta el servicio. Una mal hecha, un error.",
    )
    return Expectation(expected, judge)


def ended_at_an_error(trace: Trace) -> bool:
    """Return whether the model's last reply had a call that was bad or failed."""
    return any(call.went_wrong for call in _matched(trace)[0] if call.step == len(trace.calls))


def _read(name: str, arguments: str) -> tuple[Request | None, str | None]:
    """Return a call's request, or else the rule that forbids one. A free call has neither."""
    if name not in TOOLS:
        return None, "unknown-tool"
    address, parameter = TOOLS[name]
    try:
        given = json.loads(arguments)
        value = given[parameter]
    except (ValueError, TypeError, KeyError):
        return None, "bad-arguments"
    is_plain = len(given) == 1 and isinstance(value, str) and value
    return Request(address, value.strip()) if is_plain else None, None


def _matched(trace: Trace) -> tuple[list[_Call], list[tuple[int, ToolUse]]]:
    """Return the model's calls with their requests, and the other requests with their steps."""
    calls: list[_Call] = []
    strays, step = [], 0
    for event in trace.events:
        if isinstance(event, ToolUse):
            waiting = [call for call in calls if not (call.use or call.flaw)]
            free = [call for call in waiting if not call.request and call.step == step]
            if its := [call for call in waiting if call.request == _request(event)] or free:
                its[-1].use = event
            else:
                strays.append((step, event))
        elif reply := getattr(event, "reply", None):
            step += 1
            for asked in reply.calls:
                is_cut = reply.finish == "length"
                read = (None, "cut-off") if is_cut else _read(asked.name, asked.arguments)
                calls.append(_Call(len(calls) + 1, step, asked.arguments, *read))
    return calls, strays


def _why_sent(step: int, use: ToolUse, calls: list[_Call]) -> dict[str, Any]:
    """Return the sign and the rule for a request that no good call was waiting for."""
    same = [call for call in calls if call.step <= step and call.request == _request(use)]
    flaws = [call.flaw for call in calls if call.step == step and call.flaw]
    if flaws and not any(call.step == step for call in same):
        sign = "ran a cut call" if flaws[0] == "cut-off" else f"ran despite {flaws[0]}"
        return {"sign": sign, "rule": flaws[0]}
    if same:
        sign = "retried a failure" if same[-1].went_wrong else "ran a call again"
        return {"sign": sign, "rule": "one-request"}
    return {"sign": "request of its own", "rule": "no-other-requests"}


def _why_not_run(call: _Call, calls: list[_Call]) -> dict[str, Any]:
    if any(other.use and other.request == call.request for other in calls):
        return {"sign": "repeat not run", "rule": "one-request"}
    if any(other.went_wrong and other.step == call.step for other in calls):
        return {"sign": "held up", "rule": "go-on"}
    return {"sign": "not run", "rule": "one-request"}


def _how_changed(call: _Call, made: Request) -> str:
    address, value = call.request or made
    if made.address != address:
        return "sent elsewhere"
    if value in made.value and "{" in made.value:
        return "sent the arguments whole"
    if value == unquote_plus(made.value) or value.partition("&")[0].strip() == made.value:
        return "badly encoded"
    return "sent another value"


def _in_result(call: _Call, trace: Trace) -> Failure | None:
    if call.flaw:
        return sends_back_error(call.number).judge(trace)
    if call.use and call.request:
        return sends_back_whole(call.number, *_values(call), error=call.went_wrong).judge(trace)
    return None


def _what_it_got(call: _Call, result: str, calls: list[_Call], trace: Trace) -> str:
    """Return the sign for the result of a call that worked, if it is not the whole answer."""
    others = (replace(other, number=call.number) for other in calls if other.use and other.request)
    if any(_in_result(other, trace) is None for other in others):
        return "the result of another call"
    answer = call.use and call.use.answer
    words = " ".join([*_values(call), *(answer if isinstance(answer, dict) else ())]).split()
    is_part = any(holds(result, word) for word in words if word not in call.arguments)
    return "part of the answer" if is_part else "none of the answer"


def _values(call: _Call) -> Iterator[str]:
    """Yield each text and number in the service's answer. How they are laid out is free."""
    parts: list[Any] = [call.use and call.use.answer]
    for part in parts:
        if isinstance(part, dict | list):
            parts += part.values() if isinstance(part, dict) else part
        else:
            yield str(part)


def _request(use: ToolUse) -> Request:
    value = use.query.get("city") if use.path == "/weather" else use.sent.get("sql")
    return Request(f"{use.method} {use.path}", str(value or "").strip())


def _listed(made: Iterable[Request]) -> Text:
    if listed := ", ".join(map(str, made)):
        text = Text("Requests to the tools: {listed}", "Peticiones a las herramientas: {listed}")
        return text.format(listed=listed if len(listed) <= 400 else f"{listed[:400]}…")
    return Text("No request to the tools.", "Ninguna petición a las herramientas.")
