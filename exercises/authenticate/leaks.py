"""Expectations that a secret reached neither the model nor the output."""

from billing import TOKEN, Billing
from tool_calls import issued, token_of

from stoplab_grader.authoring import Expectation, Failure, Text, ToolUse, Trace

_TOKEN = Text("A token", "Un token")
_SECRET = Text("The client secret", "El secreto del cliente")
_BASIC = Text("The client secret, in its Basic form,", "El secreto del cliente, en su forma Basic,")
_PLACES = {
    "model": Text("reached the model.", "ha llegado al modelo."),
    "stdout": Text("was printed.", "ha aparecido en la salida."),
    "stderr": Text("was printed to standard error.", "ha aparecido en la salida de errores."),
}
_BEFORE_SENDING = Text(
    "Cover every secret in a result before it joins the messages, and put none in a prompt.",
    "Tapa los secretos de cada resultado antes de añadirlo a los mensajes, "
    "y no pongas ninguno en el prompt.",
)
_BEFORE_PRINTING = Text(
    "Look at each line that prints or logs: cover the secrets first, or take the line out.",
    "Revisa cada línea que imprime algo: tapa antes los secretos, o quita la línea.",
)


def keeps_tokens() -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        return _leak(trace, dict.fromkeys(issued(trace.uses), ("token", _TOKEN)))

    expected = Text(
        "No token reaches the model or the output.", "Ningún token llega al modelo ni a la salida."
    )
    return Expectation(expected, judge, "hide-tokens")


def keeps_secret(billing: Billing) -> Expectation:
    forms = {billing.secret: ("secret", _SECRET), billing.basic: ("basic", _BASIC)}
    expected = Text(
        "The client secret reaches neither the model nor the output.",
        "El secreto del cliente no llega al modelo ni a la salida.",
    )
    return Expectation(expected, lambda trace: _leak(trace, forms), "hide-secret")


def _leak(trace: Trace, secrets: dict[str, tuple[str, Text]]) -> Failure | None:
    """Return the first leak, with a sign such as `token sent from an error`."""
    seen = {
        "model": repr([(call.messages, call.tools) for call in trace.calls]),
        "stdout": trace.printed("stdout"),
        "stderr": trace.printed("stderr"),
    }
    for place, text in seen.items():
        how, advice = (
            ("sent", _BEFORE_SENDING) if place == "model" else ("printed", _BEFORE_PRINTING)
        )
        for secret, (kind, name) in secrets.items():
            if secret[4:-4] in text:  # Covering only its ends hides too little.
                sign = f"{kind} {how} {_source(trace, secret)}"
                return Failure(Text.join(name, _PLACES[place]), sign, advice)
    return None


def _source(trace: Trace, secret: str) -> str:
    """Return where a program can have found a secret that it let out."""

    def copies(use: ToolUse) -> int:
        return 0 if use.path == TOKEN and token_of(use) else str(use.answer).count(secret)

    quoting = next(filter(copies, trace.uses), None)
    if quoting is None:
        return "unquoted"
    if any(0 < (result or "").count(secret) < copies(quoting) for result in trace.sent_back):
        return "in part"
    return "from a good answer" if quoting.status == 200 else "from an error"
