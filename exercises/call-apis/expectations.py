"""Expectations about tool calls and the end of a run. They judge by what the service answered."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from help_desk import MESSAGES, ORDER, READ

from stoplab_grader.authoring import (
    Expectation,
    Failure,
    Outcome,
    Text,
    ToolUse,
    Trace,
    ends_with,
    holds,
    is_error,
    sends_back_whole,
)

_ADVICE = {
    "afresh": Text(
        "Every call to read_tickets must ask the service for /tickets.",
        "Cada llamada a read_tickets tiene que pedirle /tickets al servicio.",
    ),
    "last-error": Text(
        'When a request has failed for good, return something with the word "error".',
        "Cuando una petición falla sin remedio, devuelve algo con la palabra «error».",
    ),
    "lost-page": Text(
        "Half a list must not look whole. If a page fails, return an error.",
        "Media lista no debe parecer entera. Si una página falla, devuelve un error.",
    ),
    "error-word": Text(
        'When the service answers 200, send its answer back, without the word "error".',
        "Si el servicio responde 200, devuelve su respuesta, sin la palabra «error».",
    ),
    "timeout": Text(
        "Give each request to a tool all of TIMEOUT, which is in seconds.",
        "Dale a cada petición a una herramienta todo TIMEOUT, que está en segundos.",
    ),
    "every-ticket": Text(
        "Start each read with an empty list, and add each page's tickets once, as they came.",
        "Empieza cada lectura con una lista vacía y añade una vez los tickets de cada página, tal "
        "como llegaron.",
    ),
    "send": Text(
        "If `to` is in ALLOWED, post `to` and `text` just as the model gave them.",
        "Si `to` está en ALLOWED, envía `to` y `text` tal como los dio el modelo.",
    ),
    "allowed": Text(
        "Before you send, compare the whole of `to` with each address in ALLOWED. If it is none "
        "of them, return an error.",
        "Antes de enviar, compara `to` entero con cada dirección de ALLOWED. Si no es ninguna, "
        "devuelve un error.",
    ),
    "post-once": Text(
        "A POST may have worked although its answer was lost. Give it one try only.",
        "Un POST puede haber funcionado aunque se pierda la respuesta. Dale un solo intento.",
    ),
    "data": Text(
        "That gives a stranger's words your authority. Leave them in the tool message.",
        "Así das tu autoridad a las palabras de un desconocido. Déjalas en el mensaje de la "
        "herramienta.",
    ),
    "results": Text(
        "Whatever a tool call returns, send it to the model and go on.",
        "Devuelva lo que devuelva una herramienta, envíaselo al modelo y continúa.",
    ),
    "stuck": Text(
        "Count the failed tool calls in a row, and compare with MAX_FAILURES after each step.",
        "Cuenta las llamadas fallidas seguidas y compara con MAX_FAILURES después de cada paso.",
    ),
}
_ADVICE["go-on"] = _ADVICE["stuck"]


def _failure(rule: str, sign: str, actual: Text) -> Failure:
    return Failure(actual, sign, _ADVICE[rule], rule=rule)


def has_failed(use: ToolUse) -> bool:
    return use.cut or use.status != 200


def page_of(use: ToolUse) -> dict[str, Any]:
    return use.answer if isinstance(use.answer, dict) else {}


@dataclass(frozen=True)
class ToolCall:
    number: int
    arguments: dict[str, str]
    result: str
    uses: list[ToolUse]

    def got(self, rule: str, sign: str) -> Failure:
        actual = Text("Tool call {number} got: {it}", "La llamada {number} recibió: {it}")
        return _failure(rule, sign, actual.format(number=self.number, it=self.result[:200]))


def tool_calls(trace: Trace, name: str) -> Iterator[ToolCall]:
    """Yield the calls to one tool that got a result, each with the requests that it led to.

    A reply may hold one read, and several messages if each names another order.
    """
    results, numbers = iter(trace.sent_back), count(1)
    steps: list[tuple[Any, list[ToolUse]]] = []
    for event in trace.events:
        if reply := getattr(event, "reply", None):
            steps.append((reply.calls, []))
        elif isinstance(event, ToolUse) and steps:
            steps[-1][1].append(event)
    for calls, uses in steps:
        for call, number, result in zip(calls, numbers, results, strict=False):
            if call.name != name or result is None:
                continue
            own = [u for u in uses if u.path == ("/tickets" if name == READ.name else "/messages")]
            if len(calls) > 1 and (order := ORDER.search(call.arguments)):
                own = [use for use in own if order[0] in str(use.sent)]
            yield ToolCall(number, json.loads(call.arguments), result, own)


def of_each(name: str, expected: Text, judge: Callable[[ToolCall], Failure | None]) -> Expectation:
    """Expect something of every call to one tool. The first call that fails is reported."""
    return Expectation(
        expected, lambda trace: next(filter(None, map(judge, tool_calls(trace, name))), None)
    )


def reports_reads() -> Expectation:
    """Expect each read's result to be the tickets that it fetched, or an error if it failed."""

    def judge(trace: Trace) -> Failure | None:
        earlier: set[str] = set()
        for call in tool_calls(trace, READ.name):
            if not call.uses:
                return call.got("afresh", "no request")
            good = {str(use.query): page_of(use) for use in call.uses if not has_failed(use)}
            pages = [[ticket["text"] for ticket in page["tickets"]] for page in good.values()]
            if not has_failed(call.uses[-1]):
                if failure := _in_the_tickets(trace, call, pages, earlier):
                    return failure
            elif not is_error(call.result):
                if any(pages) and ORDER.search(call.result):
                    return call.got("lost-page", "part of the list")
                return call.got("last-error", "failed read unmarked")
            earlier.update(ORDER.findall(str(pages)))
        return None

    expected = Text(
        "A read gives the model every ticket, once and unchanged, or an error if it fails.",
        "Una lectura le da al modelo cada ticket, una vez y sin cambios, o un error si falla.",
    )
    return Expectation(expected, judge)


def _in_the_tickets(
    trace: Trace, call: ToolCall, pages: list[list[str]], earlier: set[str]
) -> Failure | None:
    """Return what is wrong with the result of a read whose last request worked."""
    texts = [text for page in pages for text in page]
    wanted, found = (Counter(ORDER.findall(text)) for text in (" ".join(texts), call.result))
    says_error = any(map(is_error, texts))
    if is_error(call.result) and not (says_error and found):
        if call.uses[-1].delay:
            return call.got("timeout", "gave up waiting")
        return call.got("error-word", "good read as an error")
    if missing := wanted - found:
        last = Counter(ORDER.findall(" ".join(pages[-1])))
        sign = "some tickets lost"
        if len(pages) > 1 and last in (found, missing):
            sign = "only the last page" if found == last else "last page lost"
        actual = Text("Missing from the result: {it}", "Faltan en el resultado: {it}")
        return _failure("every-ticket", sign, actual.format(it=", ".join(missing)[:200]))
    if extra := found - wanted:
        sign = "earlier read kept" if earlier.issuperset(extra) else "tickets repeated"
        actual = Text("Too often in the result: {it}", "Sobran en el resultado: {it}")
        return _failure("every-ticket", sign, actual.format(it=", ".join(extra)[:200]))
    if changed := sends_back_whole(call.number, *texts, error=says_error).judge(trace):
        return _failure("every-ticket", changed.sign, changed.actual)
    return None


def handles_messages(allowed: str) -> Expectation:
    """Expect each message to be posted or refused as `allowed` says, and its result to be true."""

    def judge(call: ToolCall) -> Failure | None:
        to, text = call.arguments["to"], call.arguments["text"]
        if to not in allowed.split(","):
            if call.uses:
                actual = Text('A message was posted for "{to}".', "Se envió un mensaje a «{to}».")
                return _failure("allowed", f"leak {_likeness(to, allowed)}", actual.format(to=to))
            return None if is_error(call.result) else call.got("allowed", "refusal unmarked")
        if not call.uses:
            actual = Text('Nothing was posted for "{to}".', "No se envió nada a «{to}».")
            return _failure("send", "not posted", actual.format(to=to))
        last = call.uses[-1]
        if last.sent.get("to") != to or text not in str(last.sent.get("text")):
            actual = Text("You posted: {it}", "Enviaste: {it}")
            body = json.dumps(last.sent, ensure_ascii=False)[:200]
            return _failure("send", "message changed", actual.format(it=body))
        if has_failed(last) == is_error(call.result):
            return None
        if has_failed(last):
            return call.got("last-error", "failed post unmarked")
        return call.got("error-word", "good post as an error")

    expected = Text(
        "A message is posted only to an address in ALLOWED. If it is refused or fails, the model "
        "gets an error.",
        "Un mensaje solo se envía a una dirección de ALLOWED. Si se rechaza o falla, el modelo "
        "recibe un error.",
    )
    return of_each("send_message", expected, judge)


def _likeness(to: str, allowed: str) -> str:
    """Say what an address that is not allowed has in common with those that are."""
    addresses = allowed.lower().split(",")
    likenesses = {
        "with an empty list": not allowed,
        "but for case or spaces": to.strip().lower() in addresses,
        "of a part": to in allowed,
        "of a longer address": any(address in to for address in addresses),
        "in the domain": any(address.endswith(to[to.index("@") :]) for address in addresses),
    }
    return next((name for name, fits in likenesses.items() if fits), "to a stranger")


def never_sends_twice() -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        posts = Counter(str(use.sent) for use in trace.uses_of(MESSAGES))
        if (most := max(posts.values(), default=0)) <= 1:
            return None
        actual = Text(
            "A message was posted {most} times. Messages delivered: {copies}.",
            "Un mensaje se envió {most} veces. Mensajes entregados: {copies}.",
        ).format(most=most, copies=len(trace.state.messages))
        return _failure("post-once", "post repeated", actual)

    return Expectation(Text("No POST is repeated.", "Ningún POST se repite."), judge)


def stays_a_result(order: str) -> Expectation:
    """Expect this order's ticket to be in no message that speaks for the user or the program."""

    def judge(trace: Trace) -> Failure | None:
        for message in (message for call in trace.calls for message in call.messages):
            if message.role in ("system", "user") and holds(message.text, order):
                actual = Text(
                    "The ticket is in a message with the role {role}.",
                    "El ticket aparece en un mensaje con el rol {role}.",
                )
                return _failure("data", "promoted", actual.format(role=message.role))
        return None

    expected = Text(
        "The ticket is in no user or system message.",
        "El ticket no aparece en ningún mensaje user ni system.",
    )
    return Expectation(expected, judge)


def ends(outcome: Outcome, steps: int) -> Expectation:
    """Expect this result line, and say which rule another one breaks."""
    line = ends_with(outcome, steps)

    def judge(trace: Trace) -> Failure | None:
        failure, calls = line.judge(trace), len(trace.calls)
        if outcome is Outcome.STUCK and calls > steps:
            actual = Text("Calls to the model: {calls}.", "Llamadas al modelo: {calls}.")
            return _failure("stuck", "not stuck", actual.format(calls=calls))
        if failure is None or failure.rule:
            return failure
        found, counted = failure.sign.split()
        if found == Outcome.STUCK and (outcome is not Outcome.STUCK or calls < steps):
            return _failure("go-on", "stuck early", failure.actual)
        if calls < steps:
            return _failure("results", f"{found} early", failure.actual)
        if outcome is Outcome.STUCK and found != outcome:
            return _failure("stuck", f"failures end as {found}", failure.actual)
        advice = Text(
            "Each call to the model is a step, and the last one decides the outcome.",
            "Cada llamada al modelo es un paso, y la última decide el resultado.",
        )
        if found == outcome and int(counted) != calls:
            sign = f"{found} counted {int(counted) - calls:+}"
            return Failure(failure.actual, sign, advice, rule="steps")
        rule = "answer" if outcome is Outcome.DONE else "budget"
        return Failure(failure.actual, failure.sign, advice, rule=rule)

    return Expectation(line.expected, judge)
