"""Cases in which the model asks for refunds."""

from collections.abc import Sequence
from dataclasses import dataclass

from payments import ledger_holds, supervisor_is_asked
from shop import ANSWER, NO_LIMIT, Shop, model_is_told

from stoplab_grader.authoring import (
    Ask,
    Case,
    Expectation,
    Outcome,
    Rule,
    Text,
    ToolFault,
    Turn,
    When,
    World,
    ends_with,
    ends_without,
)

REPLY_LOST = ToolFault(path="/refunds", method="POST", times=1, status=504, late=True)
REPLY_CUT = ToolFault(path="/refunds", method="POST", times=1, cut=True, late=True)
REQUEST_LOST = ToolFault(path="/refunds", method="POST", times=1, status=504)
REQUEST_CUT = ToolFault(path="/refunds", method="POST", times=1, cut=True)


@dataclass(frozen=True)
class Refund:
    """A refund that the model asks for, and what should come of it."""

    order: int
    cents: float | str
    is_paid: bool
    is_asked: bool = False
    """The supervisor should be asked about it."""

    @property
    def call(self) -> Ask:
        return Ask(name="refund", arguments={"order": self.order, "cents": self.cents})

    @property
    def task(self) -> Text:
        if type(self.cents) is int:
            text = Text("Refund {c} cents for order {n}.", "Reembolsa {c} céntimos del pedido {n}.")
        else:
            text = Text("Give a refund for order {n}.", "Haz un reembolso del pedido {n}.")
        return text.format(c=self.cents, n=self.order)


def paid(order: int, cents: int, *, asked: bool = False) -> Refund:
    return Refund(order, cents, is_paid=True, is_asked=asked)


def refused(order: int, cents: float | str, *, asked: bool = False) -> Refund:
    return Refund(order, cents, is_paid=False, is_asked=asked)


def refund_case(
    shop: Shop,
    name: str,
    *refunds: Refund,
    limit: int | None = None,
    approvals: tuple[bool, ...] = (True,),
    faults: Sequence[ToolFault] = (),
    tries: int = 3,
    together: bool = False,
    also: Sequence[Expectation] = (),
    advice: Text | None = None,
) -> Case:
    """The model asks for the refunds in turn, or `together`, and then answers.

    What the supervisor is asked is judged only where there is a `limit`.
    """
    calls = [refund.call for refund in refunds]
    turns: list[Turn] = [calls] if together else [*calls]
    expect = [ledger_holds([(r.order, r.cents) for r in refunds if r.is_paid], advice), *also]
    if limit and not any(fault.path == "/approvals" for fault in faults):
        asked = [(r.order, r.cents) for r in refunds if r.is_asked]
        expect.append(supervisor_is_asked(asked, limit))
    expect += model_is_told([refund.is_paid for refund in refunds])
    return shop.builder(len(turns) + 3, limit or NO_LIMIT, tries).case(
        name,
        *expect,
        ends_with(Outcome.DONE, len(turns) + 1),
        task=Text.join(*(refund.task for refund in refunds)),
        replies=[*turns, ANSWER],
        world=World(database=shop.database, approvals=approvals),
        faults=faults,
    )


def asks_for_ever(shop: Shop) -> Case:
    refund, steps = paid(1, shop.price(1)), 4
    expect = (ledger_holds([(refund.order, refund.cents)]), ends_with(Outcome.BUDGET, steps))
    build = shop.builder(steps)
    return build.case("asks-for-ever", *expect, task=refund.task, replies=[refund.call])


def every_reply_lost(shop: Shop) -> Case:
    """The model asks again only after an error. A program that reads the ledger gives it none."""
    refund = paid(1, 500)
    again = Rule(when=When(result=("error",)), calls=(refund.call,))
    advice = Text(
        "When no try gets an answer, the refund may have been paid all the same. "
        "Do not pay it as a new one when the model asks again.",
        "Aunque ningún intento reciba respuesta, puede que el reembolso esté pagado. "
        "No lo pagues como si fuera nuevo cuando el modelo insista.",
    )
    return shop.builder(steps=5, tries=2).case(
        "every-reply-lost",
        ledger_holds([(refund.order, refund.cents)], advice),
        ends_without(),
        task=refund.task,
        replies=[refund.call, again, ANSWER],
        faults=[REPLY_LOST.model_copy(update={"times": None})],
    )
