"""What the model must be sent, and how the run must go on and end."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tool_calls import TOOLS, ended_at_an_error

from stoplab_grader.authoring import Expectation, Failure, Outcome, Text, Trace, follows_the_loop

_SEND_ALL = Text(
    "The model remembers nothing. Only ever add to the end of the conversation, and send it all.",
    "El modelo no recuerda nada. Añade siempre al final de la conversación, y envíala entera.",
)
_GO_ON = Text(
    "Only a reply that was cut off is stuck. After any other with tool calls, send the results.",
    "Solo te atasca un mensaje cortado. Tras cualquier otro con llamadas, envía los resultados.",
)
_IN_A_CALL = {
    "out of order": Text("had its messages out of order", "llevaba los mensajes desordenados"),
    "words dropped": Text(
        "lacked the words that the model wrote beside its tool call",
        "no llevaba el texto que el modelo escribió junto a su llamada",
    ),
    "result changed later": Text(
        "had an earlier result changed", "llevaba cambiado un resultado anterior"
    ),
}


def first_of(*expectations: Expectation) -> Expectation:
    """Expect all of these, and tell only the first failure, since the others follow from it."""

    def judge(trace: Trace) -> Failure | None:
        return next(filter(None, (each.failure_in(trace) for each in expectations)), None)

    return Expectation(Text.join(*(each.expected for each in expectations), separator="\n"), judge)


def offers(name: str) -> Expectation:
    """Expect the first call to the model to offer this tool, with one required text parameter."""
    parameter = TOOLS[name][1]

    def failure(sign: str, rule: str, en: str, es: str, advice: Text) -> Failure:
        names = {"name": name, "parameter": parameter}
        return Failure(Text(en, es).format(**names), sign, advice.format(**names), rule=rule)

    def judge(trace: Trace) -> Failure | None:
        offered = trace.calls[0].tools if trace.calls else ()
        tool = next((tool for tool in offered if tool.name == name), None)
        if tool is None:
            return failure(
                "tool not offered",
                "menu",
                "The model was offered no tool called {name}.",
                "Al modelo no se le ha ofrecido ninguna herramienta llamada {name}.",
                Text(
                    "Add it to the request's tools, and check how its name is spelt.",
                    "Añádela a las herramientas de la petición y revisa cómo se llama.",
                ),
            )
        if not tool.description.strip():
            return failure(
                "no description",
                "menu",
                "{name} has no description.",
                "{name} no tiene descripción.",
                Text(
                    'Say in "description" what it does. The model chooses by that sentence.',
                    'Di en "description" para qué sirve. El modelo elige por esa frase.',
                ),
            )
        if not _takes_text(tool.parameters, parameter):
            return failure(
                "no parameter",
                "schema",
                "The schema of {name} does not describe {parameter} as text.",
                "El esquema de {name} no describe {parameter} como texto.",
                Text(
                    '"parameters" needs "type": "object", and in its "properties", '
                    '"{parameter}": {{"type": "string"}}.',
                    '"parameters" necesita "type": "object" y, dentro de "properties", '
                    '"{parameter}": {{"type": "string"}}.',
                ),
            )
        if tool.parameters.get("required") != [parameter]:
            return failure(
                "not required",
                "schema",
                "The schema of {name} does not have {parameter} as its one required parameter.",
                "El esquema de {name} no tiene {parameter} como único parámetro obligatorio.",
                Text(
                    'Beside "properties", write "required": ["{parameter}"].',
                    'Junto a "properties", escribe "required": ["{parameter}"].',
                ),
            )
        return None

    expected = Text(
        "The model is offered {name}, with a description and the required text {parameter}.",
        "Al modelo se le ofrece {name}, con su descripción y el texto obligatorio {parameter}.",
    )
    return Expectation(expected.format(name=name, parameter=parameter), judge)


def conversation(task: str) -> Expectation:
    """Expect no message to be changed or moved. It is `loop` that notices a missing one."""

    def signs(trace: Trace, number: int) -> Iterator[str]:
        *before, call = trace.calls[:number]
        replies = [each.reply for each in before if each.reply]
        words = {asked.id: reply.text for reply in replies for asked in reply.calls}
        kept = [asked.id for message in call.messages for asked in message.calls]
        said = "".join(message.text for message in call.messages if message.role == "assistant")
        if any(words.get(asked, "") not in said for asked in kept):
            yield "words dropped"
        sent = {m.call_id: m.text for each in before[-1:] for m in each.messages if m.call_id}
        if any(sent.get(m.call_id or "", m.text) != m.text for m in call.messages):
            yield "result changed later"
        first = next((m for m in call.messages if m.calls or task in m.text), None)
        is_late = first and first.calls and any(task in m.text for m in call.messages)
        if is_late or (sorted(kept) == sorted(words) and kept != list(words)):
            yield "out of order"

    def judge(trace: Trace) -> Failure | None:
        actual = Text("Call {number} to the model {how}.", "La llamada {number} al modelo {how}.")
        for number in range(1, len(trace.calls) + 1):
            if sign := next(signs(trace, number), None):
                text = actual.format(number=number, how=_IN_A_CALL[sign])
                return Failure(text, sign, _SEND_ALL, rule="history")
        return None

    expected = Text(
        "Every call to the model carries the whole conversation and both tools.",
        "Todas las llamadas al modelo llevan la conversación entera y las dos herramientas.",
    )
    return Expectation(expected, judge)


def loop(task: str, limit: int, outcome: Outcome, steps: int) -> Expectation:
    """Expect the loop's rules to be kept. In this module, only a cut reply makes an agent stuck."""
    common = follows_the_loop(task, limit, outcome, steps, list(TOOLS))

    def judge(trace: Trace) -> Failure | None:
        failure = common.judge(trace)
        if not failure or failure.sign != "early stuck":
            return failure
        if ended_at_an_error(trace):
            return replace(failure, sign="stuck at an error", advice=_GO_ON, rule="go-on")
        return replace(failure, advice=_GO_ON, rule="results")

    return Expectation(common.expected, judge)


def _takes_text(schema: dict[str, Any], parameter: str) -> bool:
    described = schema.get("properties", {}).get(parameter)
    is_text = isinstance(described, dict) and described.get("type") in ("string", ["string"])
    return is_text and schema.get("type") == "object"
