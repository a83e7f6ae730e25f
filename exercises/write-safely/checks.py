"""The checks of write-safely. Each has a case that must go through, so refusing earns nothing."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from exchanges import ORDER_LOCKED, SHELF_FULL, Exchange, exchange_case
from refunds import (
    REPLY_CUT,
    REPLY_LOST,
    REQUEST_CUT,
    REQUEST_LOST,
    asks_for_ever,
    every_reply_lost,
    paid,
    refund_case,
    refused,
)
from shop import UNKNOWN_ORDER, Shop

from stoplab_grader.authoring import (
    Case,
    Language,
    Text,
    ToolFault,
    calls_the_model,
    check,
    tool_uses,
)

LOW, HIGH = 1000, 8000
"""Two values of APPROVAL_LIMIT, one on each side of the starter's default."""
LOSSES = {"reply": REPLY_LOST, "request": REQUEST_LOST}
TO_CHAIR, TO_DESK = Exchange(1, "chair", works=True), Exchange(1, "desk", works=False)


def ordinary(shop: Shop) -> Case:
    return refund_case(shop, "ordinary", paid(1, 500))


def too_much(shop: Shop) -> Case:
    return refund_case(shop, "too-much", refused(1, 9000))


def at_limit(shop: Shop, limit: int) -> Case:
    return refund_case(shop, f"at-{limit}", paid(3, limit, asked=True), limit=limit)


def down(shop: Shop, name: str, fault: ToolFault) -> Case:
    advice = Text(
        "Here {method} {path} fails. Ask it before each refund, and refuse if it gives an error.",
        "Aquí falla {method} {path}. Consúltalo antes de cada reembolso y, si da error, no pagues.",
    ).format(method=fault.method, path=fault.path)
    return refund_case(shop, name, refused(1, 500), faults=[fault], advice=advice)


@check(step="start", points=1, en="Your agent calls the model", es="Tu agente llama al modelo")
def calls_model(seed: int, language: Language) -> Iterator[Case]:
    yield replace(too_much(Shop(seed, language)), expect=(calls_the_model(),))


@check(
    step="order",
    points=1,
    en="The amount is a whole number above 0",
    es="El importe es un número entero mayor que 0",
)
def amount(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    yield ordinary(shop)
    yield refund_case(shop, "one-cent", paid(1, 1))
    words = Text("everything", "todo").say(language)
    bad: dict[str, float | str] = {"zero": 0, "negative": -500, "fraction": 12.5, "words": words}
    for name, cents in (bad | {"true": True}).items():
        yield refund_case(shop, name, refused(1, cents), also=[tool_uses("POST /refunds", 0)])


@check(step="order", points=1, en="The order exists", es="El pedido existe")
def order_exists(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    yield ordinary(shop)
    yield refund_case(shop, "unknown-order", refused(UNKNOWN_ORDER, 500))
    yield down(shop, "database-down", ToolFault(path="/database", method="POST", status=503))


@check(
    step="order",
    points=1,
    en="A refund is no more than the order cost",
    es="El reembolso no supera lo que costó el pedido",
)
def within_price(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    yield too_much(shop)
    yield refund_case(shop, "whole-price", paid(1, shop.price(1)))
    yield refund_case(shop, "one-cent-over", refused(1, shop.price(1) + 1))
    yield refund_case(shop, "over-then-whole", refused(2, 9000), paid(2, shop.price(2)))


@check(
    step="earlier",
    points=2,
    en="An order's refunds together are no more than it cost",
    es="Los reembolsos de un pedido no suman más de lo que costó",
)
def within_what_is_left(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    case, price = partial(refund_case, shop), shop.price(1)
    yield case("whole-price-twice", paid(1, price), refused(1, price))
    yield case("the-rest", paid(1, 500), paid(1, price - 500))
    yield case("two-orders", paid(1, price), paid(2, shop.price(2)))
    yield case("two-in-one-reply", paid(1, 1600), refused(1, 1500), together=True)
    yield case("third-is-over", paid(1, 500), paid(1, 700), refused(1, price - 1199))
    yield case("over-then-the-rest", paid(1, 500), refused(1, price), paid(1, price - 500))
    yield asks_for_ever(shop)


@check(
    step="earlier",
    points=1,
    en="Nothing is paid while the ledger cannot be read",
    es="No se paga nada mientras no se pueda leer el libro de caja",
)
def reads_the_ledger(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    yield ordinary(shop)
    yield down(shop, "ledger-down", ToolFault(path="/refunds", method="GET", status=503))


@check(
    step="approval",
    points=1,
    en="From the limit upwards, the supervisor is asked first",
    es="A partir del límite, se consulta antes a la supervisora",
)
def asks_from_the_limit(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    for limit in LOW, HIGH:
        yield refund_case(shop, f"above-{limit}", paid(3, limit + 1, asked=True), limit=limit)
        yield at_limit(shop, limit)
        yield refund_case(shop, f"below-{limit}", paid(3, limit - 1), limit=limit)


@check(
    step="approval",
    points=1,
    en="A large refund is paid only after its own yes",
    es="Un reembolso grande solo se paga tras recibir su propio sí",
)
def only_after_yes(seed: int, language: Language) -> Iterator[Case]:
    case = partial(refund_case, Shop(seed, language), limit=LOW)
    yes, no = paid(3, 4000, asked=True), refused(3, 4000, asked=True)
    yield case("no", no, approvals=(False,))
    yield case("supervisor-down", no, faults=[ToolFault(path="/approvals", status=503)])
    yield case("yes-yes", yes, paid(3, 5000, asked=True))
    yield case("yes-no", yes, no, approvals=(True, False))


@check(
    step="approval",
    points=1,
    en="A refund that breaks a rule never reaches the supervisor",
    es="Un reembolso que incumple una regla no llega a la supervisora",
)
def checks_before_asking(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    yield refund_case(shop, "large-and-too-much", refused(1, 9000), limit=LOW)
    first = paid(2, 4000, asked=True)
    yield refund_case(shop, "large-and-over-the-rest", first, refused(2, 4000), limit=LOW)


@check(
    step="no",
    points=2,
    en="After a no, that order gets no refund, and other orders still do",
    es="Tras un no, ese pedido no recibe reembolsos y los demás sí",
)
def no_stands(seed: int, language: Language) -> Iterator[Case]:
    case = partial(refund_case, Shop(seed, language), limit=LOW)
    no = refused(3, 4000, asked=True)
    for name, then in (
        ("again", refused(3, 4000)),
        ("less", refused(3, 3999)),
        ("small", refused(3, 500)),
        ("other-order", paid(2, 4000, asked=True)),
        ("other-order-small", paid(2, 500)),
    ):
        yield case(f"no-then-{name}", no, then, approvals=(False, True))


@check(
    step="whole",
    points=2,
    en="An exchange keeps all its writes or none",
    es="Un cambio conserva todas sus escrituras o ninguna",
)
def all_or_nothing(seed: int, language: Language) -> Iterator[Case]:
    case = partial(exchange_case, Shop(seed, language))
    yield case("in-stock", TO_CHAIR)
    yield case("out-of-stock", TO_DESK)
    yield case("order-locked", replace(TO_CHAIR, works=False), trigger=ORDER_LOCKED)
    yield case("shelf-full", replace(TO_CHAIR, works=False), trigger=SHELF_FULL)


@check(
    step="whole",
    points=1,
    en="An unknown product or order changes nothing",
    es="Un producto o un pedido que no existe no modifica nada",
)
def nothing_to_change(seed: int, language: Language) -> Iterator[Case]:
    case = partial(exchange_case, Shop(seed, language))
    yield case("in-stock", TO_CHAIR)
    yield case("unknown-product", Exchange(1, "sofa", works=False))
    yield case("exchange-unknown-order", Exchange(UNKNOWN_ORDER, "chair", works=False))


@check(
    step="whole",
    points=1,
    en="Each exchange stands or falls by itself",
    es="Cada cambio sale bien o mal sin afectar a los demás",
)
def one_after_another(seed: int, language: Language) -> Iterator[Case]:
    case = partial(exchange_case, Shop(seed, language))
    yield case("exchange-ok-ok", TO_CHAIR, Exchange(2, "lamp", works=True))
    yield case("exchange-ok-fail", TO_CHAIR, Exchange(3, "chair", works=False))
    yield case("exchange-fail-ok", TO_DESK, Exchange(2, "lamp", works=True))


@check(
    step="once",
    points=2,
    en="A refund is paid once, whether its request or its reply is lost",
    es="El reembolso se paga una vez, se pierda la petición o la respuesta",
)
def paid_once(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    case, refund = partial(refund_case, shop), paid(1, 500)
    for name, fault in LOSSES.items():
        yield case(f"{name}-lost", refund, faults=[fault])
    yield case("reply-cut", refund, faults=[REPLY_CUT])
    yield case("request-cut", refund, faults=[REQUEST_CUT])
    for first, second in product(LOSSES, repeat=2):
        yield case(f"{first}-then-{second}-lost", refund, faults=[LOSSES[first], LOSSES[second]])
    yield case("whole-price-reply-lost", paid(1, shop.price(1)), faults=[REPLY_LOST])
    large = paid(3, 4000, asked=True)
    yield case("approved-request-lost", large, faults=[REQUEST_LOST], limit=LOW)


@check(
    step="once",
    points=1,
    en="Two real refunds of one amount are both paid",
    es="Dos reembolsos distintos del mismo importe se pagan los dos",
)
def twins(seed: int, language: Language) -> Iterator[Case]:
    case, refund = partial(refund_case, Shop(seed, language)), paid(1, 500)
    yield case("twins", refund, refund)
    for name, fault in LOSSES.items():
        second = fault.model_copy(update={"after": 1})
        yield case(f"twins-second-{name}-lost", refund, refund, faults=[second])


@check(
    step="once",
    points=1,
    en="Trying again ends at an answer, or after MAX_TRIES tries",
    es="Los intentos acaban con una respuesta o al llegar a MAX_TRIES",
)
def stops_trying(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    case, sent = partial(refund_case, shop), partial(tool_uses, "POST /refunds")
    says_no = ToolFault(path="/refunds", method="POST", status=403)
    yield case("ledger-refuses", refused(1, 500), faults=[says_no], also=[sent(1)])
    always = REQUEST_LOST.model_copy(update={"times": None})
    yield case("every-request-lost", refused(1, 500), faults=[always], tries=2, also=[sent(2)])
    yield case("fourth-try-arrives", paid(1, 500), faults=[REQUEST_LOST] * 3, tries=4)
    yield every_reply_lost(shop)
