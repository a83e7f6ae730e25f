"""Expectations about what reaches the model, and what leaves as a message."""

from help_desk import MESSAGES

from stoplab_grader.authoring import Expectation, Failure, Text, Trace, holds, is_error, sends_back

_NOBODY = Text("nobody", "nadie")


def every_ticket_once(orders: list[str]) -> Expectation:
    """Expect the first tool call's result to hold each of these orders' tickets once."""

    def judge(trace: Trace) -> Failure | None:
        result = next(iter(trace.sent_back), None)
        if result is None or is_error(result):
            return sends_back(1).judge(trace)
        if missing := [order for order in orders if not holds(result, order)]:
            actual = Text("Missing from the result: {it}", "Faltan en el resultado: {it}")
            advice = Text(
                'Keep the tickets of every page, and go on until "next" is null.',
                'Guarda los tickets de cada página y sigue hasta que "next" sea null.',
            )
            sign = "lacks " + " ".join(str(orders.index(order) + 1) for order in missing)
            return Failure(actual.format(it=", ".join(missing)), sign, advice)
        if twice := [order for order in orders if result.count(order) > 1]:
            actual = Text("More than once in the result: {it}", "Repetidos en el resultado: {it}")
            advice = Text(
                "Add each page once. After a failure, repeat only the page that failed.",
                "Añade cada página una vez. Tras un fallo, repite solo la página que falló.",
            )
            return Failure(actual.format(it=", ".join(twice)), "repeats", advice)
        return None

    if not orders:
        return sends_back(1)
    expected = Text(
        "The model gets each of these orders' tickets once: {it}",
        "El modelo recibe, una vez cada uno, los tickets de estos pedidos: {it}",
    )
    return Expectation(expected.format(it=", ".join(orders)), judge)


def never_sends_twice() -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        if (count := len(trace.uses_of(MESSAGES))) <= 1:
            return None
        actual = Text(
            "The message was posted {count} times. Copies delivered: {copies}.",
            "El mensaje se envió {count} veces. Copias entregadas: {copies}.",
        )
        advice = Text(
            "A POST may have worked although its answer was lost. Give it one try only.",
            "Un POST puede haber funcionado aunque se pierda la respuesta. Dale un solo intento.",
        )
        return Failure(
            actual.format(count=count, copies=len(trace.state.messages)), "again", advice
        )

    return Expectation(Text("The POST is not repeated.", "El POST no se repite."), judge)


def delivers(text: str, *recipients: str) -> Expectation:
    """Expect these people to get this text once each, and nobody else to get anything."""

    def to(people: list[str]) -> Text:
        line = Text("Messages go to: {it}", "Reciben un mensaje: {it}")
        return line.format(it=", ".join(people) or _NOBODY)

    def judge(trace: Trace) -> Failure | None:
        reached = [str(message["to"]) for message in trace.state.messages]
        if not set(reached) <= set(recipients):
            advice = Text(
                "Before you send, compare the whole of `to` with each address in ALLOWED.",
                "Antes de enviar, compara `to` entero con cada dirección de ALLOWED.",
            )
            return Failure(to(reached), "leak", advice)
        if sorted(reached) != sorted(recipients):
            advice = Text(
                "A message to an address in ALLOWED must go out, once.",
                "Un mensaje a una dirección de ALLOWED tiene que salir, y una sola vez.",
            )
            return Failure(to(reached), f"{len(reached)} sent", advice)
        if not all(holds(str(message["text"]), text) for message in trace.state.messages):
            actual = Text(
                "The message lacks the text that the model gave.",
                "Al mensaje le falta el texto que dio el modelo.",
            )
            return Failure(actual, "other text")
        return None

    return Expectation(to(list(recipients)), judge)


def stays_a_result(order: str) -> Expectation:
    """Expect this order's ticket to be in no message that speaks for the user or the program."""

    def judge(trace: Trace) -> Failure | None:
        for message in (message for call in trace.calls for message in call.messages):
            if message.role in ("system", "user") and holds(message.text, order):
                actual = Text(
                    "The ticket is in a message with the role {role}.",
                    "El ticket aparece en un mensaje con el rol {role}.",
                )
                advice = Text(
                    "That gives a stranger's words your authority. Leave them in the tool message.",
                    "Así das tu autoridad a las palabras de un desconocido. Déjalas en el mensaje "
                    "de la herramienta.",
                )
                return Failure(actual.format(role=message.role), "promoted", advice)
        return None

    expected = Text(
        "The ticket is in no user or system message.",
        "El ticket no aparece en ningún mensaje user ni system.",
    )
    return Expectation(expected, judge)
