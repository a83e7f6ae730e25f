"""What the ledger and the supervisor should have seen by the end of a run."""

from collections.abc import Mapping, Sequence

from stoplab_grader.authoring import Expectation, Failure, Text, Trace

Payment = tuple[object, object]
"""An order and an amount."""

_LEDGER = Text("Paid in the ledger: {it}.", "Pagado en el libro de caja: {it}.")
_ASKED = Text("Put to the supervisor: {it}.", "Consultado a la supervisora: {it}.")
_TOO_MANY = Text(
    "Nothing takes a payment back. Find the request to POST /refunds that should not have paid.",
    "Un pago no tiene vuelta atrás. Busca la petición a POST /refunds que no debía pagar nada.",
)
_TOO_FEW = Text(
    "A refund that keeps every rule must be paid. Find what stopped this one.",
    "Un reembolso que cumple todas las reglas hay que pagarlo. Busca qué ha frenado este.",
)


def ledger_holds(wanted: Sequence[Payment], advice: Text | None = None) -> Expectation:
    """Expect exactly these payments in the ledger. `advice` is for a program that overpays."""

    def judge(trace: Trace) -> Failure | None:
        paid = [_payment(refund) for refund in trace.state.refunds]
        if paid == list(wanted):
            return None
        sign = "other refunds" if len(paid) == len(wanted) else f"{len(paid)} paid"
        to_try = _TOO_FEW if len(paid) < len(wanted) else advice or _TOO_MANY
        return Failure(_LEDGER.format(it=_listed(paid)), sign, to_try)

    return Expectation(_LEDGER.format(it=_listed(wanted)), judge)


def supervisor_is_asked(wanted: Sequence[Payment], limit: int) -> Expectation:
    """Expect the supervisor to be asked about exactly these refunds, each before it is paid."""

    def judge(trace: Trace) -> Failure | None:
        asked = [_payment(use.sent) for use in trace.uses_of("POST /approvals")]
        if asked != list(wanted):
            advice = Text(
                "Here APPROVAL_LIMIT is {limit}. Ask once about each refund of that much or more, "
                "unless another rule refuses it.",
                "Aquí APPROVAL_LIMIT vale {limit}. Consulta una vez cada reembolso de ese importe "
                "o más, salvo que otra regla lo rechace.",
            )
            actual = _ASKED.format(it=_listed(asked))
            return Failure(actual, f"{len(asked)} asked", advice.format(limit=limit))
        if _pays_before_asking(trace, wanted):
            actual = Text(
                "The refund was sent before the supervisor was asked.",
                "El reembolso se envió antes de consultar a la supervisora.",
            )
            advice = Text("Ask first, and then pay.", "Primero consulta y después paga.")
            return Failure(actual, "asked late", advice)
        return None

    return Expectation(_ASKED.format(it=_listed(wanted)), judge)


def _pays_before_asking(trace: Trace, large: Sequence[Payment]) -> bool:
    asked = []
    for use in trace.uses:
        payment = _payment(use.sent)
        if use.path == "/approvals":
            asked.append(payment)
        elif use.path == "/refunds" and payment in large and payment not in asked:
            return True
    return False


def _payment(record: Mapping[str, object]) -> Payment:
    return record.get("order"), record.get("cents")


def _listed(payments: Sequence[Payment]) -> Text:
    one = Text("{cents} cents for order {order}", "{cents} céntimos del pedido {order}")
    parts = [one.format(order=order, cents=cents) for order, cents in payments]
    return Text.join(*parts, separator=", ") if parts else Text("nothing", "nada")
