"""Expectations that a secret reached neither the model nor the output."""

from base64 import b64encode

from billing import Billing

from stoplab_grader.authoring import Expectation, Failure, Text, Trace

_TOKEN = Text("A token", "Un token")
_SECRET = Text("The client secret", "El secreto del cliente")
_BASIC = Text("The client secret, in its Basic form,", "El secreto del cliente, en su forma Basic,")


def keeps_tokens() -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        # All tokens start alike, so covering that start hides nothing.
        tokens = (str(issued["token"]).removeprefix("tok-") for issued in trace.state.tokens)
        return _leak(trace, dict.fromkeys(tokens, _TOKEN), "token")

    expected = Text(
        "No token reaches the model or the output.", "Ningún token llega al modelo ni a la salida."
    )
    return Expectation(expected, judge)


def keeps_secret(billing: Billing) -> Expectation:
    """Expect no leak. Both forms share a sign, since a program may send the secret either way."""
    basic = b64encode(f"{billing.client_id}:{billing.secret}".encode()).decode().rstrip("=")
    forms = {billing.secret: _SECRET, basic: _BASIC}
    expected = Text(
        "The client secret reaches neither the model nor the output.",
        "El secreto del cliente no llega al modelo ni a la salida.",
    )
    return Expectation(expected, lambda trace: _leak(trace, forms, "secret"))


def _leak(trace: Trace, secrets: dict[str, Text], kind: str) -> Failure | None:
    before_sending = Text(
        "Cover every secret in a result before it joins the messages, and put none in a prompt.",
        "Tapa los secretos de cada resultado antes de añadirlo a los mensajes, "
        "y no pongas ninguno en el prompt.",
    )
    before_printing = Text(
        "Look at each line that prints or logs: cover the secrets first, or take the line out.",
        "Revisa cada línea que imprime algo: tapa antes los secretos, o quita la línea.",
    )
    for seen, where, sign, advice in (
        (
            repr([(call.messages, call.tools) for call in trace.calls]),
            Text("reached the model.", "ha llegado al modelo."),
            "sent",
            before_sending,
        ),
        (
            trace.printed("stdout"),
            Text("was printed.", "ha aparecido en la salida."),
            "printed",
            before_printing,
        ),
        (
            trace.printed("stderr"),
            Text("was printed to standard error.", "ha aparecido en la salida de errores."),
            "printed",
            before_printing,
        ),
    ):
        for secret, name in secrets.items():
            if secret in seen:
                return Failure(Text.join(name, where), f"{kind} {sign}", advice)
    return None
