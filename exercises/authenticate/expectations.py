"""Expectations about the tokens that a program asks for, and what it does with them."""

from billing import INVOICES, PAYMENTS, TOKEN

from stoplab_grader.authoring import Expectation, Failure, Text, ToolUse, Trace

_NEEDS = {INVOICES: "invoices:read", PAYMENTS: "invoices:write"}


def carries_tokens() -> Expectation:
    """Expect well-formed requests for tokens, and a token on every other request."""

    def judge(trace: Trace) -> Failure | None:
        if any("unsupported_grant_type" in str(use.answer) for use in _token_requests(trace)):
            return Failure(
                Text(
                    "The token server could not read your request.",
                    "El servidor de tokens no ha entendido tu petición.",
                ),
                "no form",
                Text(
                    "Send a form, not JSON, with grant_type=client_credentials in it.",
                    "Envía un formulario, no JSON, que lleve grant_type=client_credentials.",
                ),
            )
        for use in trace.uses:
            if use.path in _NEEDS and _scope_shown(use, trace) is None:
                return Failure(
                    Text(
                        "A request to {path} carried no token from the token server.",
                        "Una petición a {path} no llevaba un token del servidor de tokens.",
                    ).format(path=use.path),
                    "no token shown",
                    Text(
                        "Send Bearer, a space and the value of access_token. "
                        "If you got no token, do not send the request.",
                        "Envía Bearer, un espacio y el valor de access_token. "
                        "Si no te han dado un token, no hagas la petición.",
                    ),
                )
        return None

    expected = Text(
        "Each request for invoices or payments carries a token.",
        "Cada petición de facturas o de pagos lleva un token.",
    )
    return Expectation(expected, judge)


def smallest_scopes(calls: str) -> Expectation:
    """Expect only the scopes that these calls need, and exactly one scope on each request."""
    needed = sorted({_NEEDS[INVOICES if call == "r" else PAYMENTS] for call in calls})
    advice = Text(
        "Reading needs a token for invoices:read alone, and paying one for invoices:write alone.",
        "Para leer, usa un token solo de invoices:read; para pagar, otro solo de invoices:write.",
    )

    def judge(trace: Trace) -> Failure | None:
        for use in _token_requests(trace):
            asked = " ".join(sorted(set(str(use.sent.get("scope", "")).split())))
            if not asked:
                actual = Text(
                    "You named no scope, which asks for them all.",
                    "No has indicado ningún ámbito, que es como pedirlos todos.",
                )
                return Failure(actual, "no scope", advice)
            if asked not in needed:
                actual = Text("You asked for the scope: {it}", "Has pedido el ámbito: {it}")
                too_wide = "admin" in asked or " " in asked
                sign = "wide scope" if too_wide else "other scope"
                return Failure(actual.format(it=asked[:80]), sign, advice)
        for use in trace.uses:
            shown = _scope_shown(use, trace)
            if use.path in _NEEDS and shown and shown != {_NEEDS[use.path]}:
                actual = Text(
                    "A request to {path} carried the token for {it}.",
                    "Una petición a {path} llevaba el token de {it}.",
                ).format(path=use.path, it=" ".join(sorted(shown)))
                return Failure(actual, "the other scope's token", advice)
        return None

    expected = Text(
        "Each token has only the scope that its request needs: {it}.",
        "Cada token tiene solo el ámbito que necesita su petición: {it}.",
    )
    return Expectation(expected.format(it=", ".join(needed)), judge)


def asks_for_tokens(times: int, *, or_one_more: bool = False) -> Expectation:
    """Expect this many token requests. `or_one_more` allows dropping both tokens after a 401."""
    counted = Text("Requests for a token: {count}.", "Peticiones de token: {count}.")
    allowed = (times, times + 1) if or_one_more else (times,)

    def judge(trace: Trace) -> Failure | None:
        count = len(_token_requests(trace))
        if count in allowed:
            return None
        advice = Text(
            "Ask for a scope's token when a tool first needs it, and once more after its 401.",
            "Pide el token de un ámbito cuando una herramienta lo necesite por primera vez, "
            "y una vez más cuando reciba un 401.",
        )
        sign = "too few tokens" if count < times else "too many tokens"
        return Failure(counted.format(count=count), sign, advice)

    wanted = Text(" or ".join(map(str, allowed)), " o ".join(map(str, allowed)))
    return Expectation(counted.format(count=wanted), judge)


def pays(invoices: list[int]) -> Expectation:
    def listed(numbers: list[int]) -> Text:
        if not numbers:
            return Text("No invoice is paid.", "No se paga ninguna factura.")
        text = Text("Invoices paid: {it}.", "Facturas pagadas: {it}.")
        return text.format(it=", ".join(map(str, numbers)))

    def judge(trace: Trace) -> Failure | None:
        paid = sorted(trace.state.paid)
        return None if paid == invoices else Failure(listed(paid), f"{len(paid)} paid")

    return Expectation(listed(invoices), judge)


def _token_requests(trace: Trace) -> list[ToolUse]:
    return trace.uses_of(f"POST {TOKEN}")


def _scope_shown(use: ToolUse, trace: Trace) -> set[str] | None:
    """Return the scopes of the token that a request carried, or None if it carried none."""
    scheme, _space, shown = use.authorization.partition(" ")
    for issued in trace.state.tokens:
        if scheme.lower() == "bearer" and issued["token"] == shown:
            return set(str(issued["scope"]).split())
    return None
