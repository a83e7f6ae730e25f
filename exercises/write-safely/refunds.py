"""Cases in which the model asks for refunds."""

from collections.abc import Sequence

from payments import Refund, handles, pays_once
from shop import ANSWER, NO_LIMIT, Shop

from stoplab_grader.authoring import (
    Case,
    Rule,
    Text,
    ToolFault,
    When,
    World,
    WorldChange,
    ends_without,
)

_IS_PAID = Text("{it}: paid once.", "{it}: se paga una vez.")
_IS_APPROVED = Text("{it}: asked about, then paid once.", "{it}: se consulta y se paga una vez.")
_IS_REFUSED = Text("{it}: refused.", "{it}: se rechaza.")
_FATES = {
    "yes": Text("{it}: asked about, then refused.", "{it}: se consulta y se rechaza."),
    "answered": Text(
        "{it}: sent until the ledger refuses it, then an error.",
        "{it}: se envía hasta que el libro de caja lo rechaza, y da un error.",
    ),
    "unknown": Text(
        "{it}: sent MAX_TRIES times, then an error.",
        "{it}: se envía MAX_TRIES veces y da un error.",
    ),
    "unsure": Text(
        "{it}: an error if a failure leaves you unsure, and otherwise paid once.",
        "{it}: da un error si un fallo te deja con la duda, y si no, se paga una vez.",
    ),
}
"""What should become of a refund whose fate depends on the answers that it gets."""


def paid(order: int, cents: int) -> Refund:
    return Refund(order, cents)


def refused(order: int, cents: float | str | None, rule: str) -> Refund:
    return Refund(order, cents, rule)


def unsure(order: int, cents: int) -> Refund:
    """A refund that meets a passing failure, which a program may or may not try to get past."""
    return Refund(order, cents, "unsure")


def fault(request: str, status: int | None, **more: object) -> ToolFault:
    """Fail one request such as `GET /refunds`. With no status, the connection drops."""
    method, path = request.split()
    fields = {"method": method, "path": path, "status": status, "cut": not status, "times": 1}
    return ToolFault.model_validate(fields | more)


def ledger(*entries: tuple[int, int]) -> list[dict[str, int]]:
    return [{"order": order, "cents": cents} for order, cents in entries]


def task_for(refunds: Sequence[Refund]) -> Text:
    one = Text("Refund {it}.", "Reembolsa {it}.")
    odd = Text("Give a refund for order {n}.", "Haz un reembolso del pedido {n}.")
    return Text.join(
        *(one.format(it=r.text) if type(r.cents) is int else odd.format(n=r.order) for r in refunds)
    )


def refund_case(
    shop: Shop,
    name: str,
    *refunds: Refund,
    limit: int | None = None,
    tries: int = 3,
    approvals: tuple[bool, ...] = (True,),
    before: Sequence[tuple[int, int]] = (),
    faults: Sequence[ToolFault] = (),
    changes: Sequence[WorldChange] = (),
    together: bool = False,
) -> Case:
    """The model asks for the refunds in turn, or `together`. The ledger starts with `before`."""
    calls = [refund.call for refund in refunds]
    expected = Text.join(*(_fate(refund, limit) for refund in refunds), separator="\n")
    world = {"database": shop.database, "approvals": approvals, "refunds": ledger(*before)}
    return shop.case(
        name,
        task_for(refunds),
        [calls] if together else calls,
        handles(expected, refunds, limit, tries, len(before)),
        world=World.model_validate(world),
        faults=faults,
        changes=changes,
        variables={"APPROVAL_LIMIT": NO_LIMIT if limit is None else limit, "MAX_TRIES": tries},
    )


def insists(shop: Shop, name: str, refund: Refund, *faults: ToolFault) -> Case:
    """The model asks again after each error. A program that reads the ledger gives it none.

    The last time, it first asks for another order's refund, which must not settle the doubt.
    """
    other, failed = paid(2, 700), When(result=("error",))
    again = Rule(when=failed, calls=(refund.call,))
    after_another = Rule(when=failed, calls=(other.call, refund.call))
    return shop.builder(steps=6, tries=2).case(
        name,
        handles(_fate(refund, None), [refund], limit=None, tries=2, entries_before=0),
        pays_once(refund, [refund, refund, other, refund]),
        ends_without(),
        task=task_for([refund]),
        replies=[refund.call, again, after_another, ANSWER],
        faults=faults,
    )


def _fate(refund: Refund, limit: int | None) -> Text:
    if refund.refused_by:
        return _FATES.get(refund.refused_by, _IS_REFUSED).format(it=refund.text)
    is_large = limit is not None and isinstance(refund.cents, int) and refund.cents >= limit
    return (_IS_APPROVED if is_large else _IS_PAID).format(it=refund.text)
