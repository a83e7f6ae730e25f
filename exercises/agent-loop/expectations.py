"""This module's own expectations: what the model is sent, and what the tools are sent."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from stoplab_grader.authoring import Expectation, Failure, Text, ToolUse, Trace, holds

_BOTH_TOOLS = {"get_weather", "query_database"}


def offers(name: str, parameter: str) -> Expectation:
    """Expect the first call to the model to offer this tool, with one required text parameter."""

    def failure(sign: str, en: str, es: str, advice: Text) -> Failure:
        names = {"name": name, "parameter": parameter}
        return Failure(Text(en, es).format(**names), sign, advice.format(**names))

    def judge(trace: Trace) -> Failure | None:
        offered = trace.calls[0].tools if trace.calls else ()
        tool = next((tool for tool in offered if tool.name == name), None)
        if tool is None:
            return failure(
                "not offered",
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


def repeats_everything(task: str) -> Expectation:
    """Expect each call to carry the task and the tools, since the model remembers nothing."""
    advice = Text(
        "The model remembers nothing. Each time, send the whole conversation, which starts with "
        "the text in TASK, and the tools.",
        "El modelo no recuerda nada. Envía cada vez la conversación entera, que empieza con el "
        "texto de TASK, y las herramientas.",
    )

    def judge(trace: Trace) -> Failure | None:
        for number, call in enumerate(trace.calls, 1):
            if not any(holds(message.text, task) for message in call.messages):
                lacks, sign = Text("the task", "la tarea"), "no task"
            elif _BOTH_TOOLS - {tool.name for tool in call.tools}:
                lacks, sign = Text("both tools", "las dos herramientas"), "no tools"
            else:
                continue
            actual = Text(
                "Call {number} to the model did not carry {lacks}.",
                "La llamada {number} al modelo no llevaba {lacks}.",
            )
            return Failure(actual.format(number=number, lacks=lacks), sign, advice)
        return None

    expected = Text(
        "Every call to the model carries the task and both tools.",
        "Todas las llamadas al modelo llevan la tarea y las dos herramientas.",
    )
    return Expectation(expected, judge)


def requests(wanted: Sequence[str]) -> Expectation:
    """Expect exactly these requests to reach the tools, in any order."""

    def judge(trace: Trace) -> Failure | None:
        made = [_request(use) for use in trace.uses]
        missing = (Counter(wanted) - Counter(made)).total()
        extra = (Counter(made) - Counter(wanted)).total()
        if not missing and not extra:
            return None
        if missing:
            advice = Text(
                "Run each good call, with the tool that it names and the value in its arguments.",
                "Ejecuta cada llamada correcta, con la herramienta que nombra y el valor que trae "
                "en sus argumentos.",
            )
        else:
            advice = Text(
                "Run a good call once. Run no bad call, and none from a reply that was cut off.",
                "Ejecuta una sola vez cada llamada correcta. No ejecutes las que vengan mal hechas "
                "ni las de un mensaje cortado.",
            )
        return Failure(_listed(made), f"requests -{missing} +{extra}", advice)

    return Expectation(_listed(wanted), judge)


def request_of(path: str, value: object) -> str:
    return f"{path} ({value})"


def _takes_text(schema: dict[str, Any], parameter: str) -> bool:
    described = schema.get("properties", {}).get(parameter)
    is_text = isinstance(described, dict) and described.get("type") in ("string", ["string"])
    return is_text and schema.get("type") == "object"


def _request(use: ToolUse) -> str:
    value = use.query.get("city") if use.path == "/weather" else use.sent.get("sql")
    return request_of(f"{use.method} {use.path}", str(value or "").strip())


def _listed(made: Iterable[str]) -> Text:
    if listed := ", ".join(made)[:400]:
        text = Text("Requests to the tools: {listed}", "Peticiones a las herramientas: {listed}")
        return text.format(listed=listed)
    return Text("No request to the tools.", "Ninguna petición a las herramientas.")
