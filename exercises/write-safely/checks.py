"""The checks of write-safely. Each has a case that must go through, so refusing earns nothing."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from exchanges import ORDER_LOCKED, SHELF_FULL, Exchange, exchange_case
from payments import pays_in_order
from refunds import fault, insists, ledger, paid, refund_case, refused, task_for, unsure
from shop import ANSWER, STOOL, UNKNOWN_ORDER, Shop, offers_the_parameters

from stoplab_grader.authoring import (
    Ask,
    Case,
    Language,
    Outcome,
    Text,
    ToolFault,
    WorldChange,
    calls_the_model,
    check,
    ends_with,
    loop_cases,
    sends_back_error,
    statuses,
)

LOW, HIGH = 1000, 8000
"""Two values of APPROVAL_LIMIT, one on each side of the starter's default."""
PAY, READ, SQL, ASK = "POST /refunds", "GET /refunds", "POST /database", "POST /approvals"
request_lost, reply_lost = partial(fault, PAY, 504), partial(fault, PAY, 504, late=True)
TO_CHAIR, TO_DESK = Exchange(1, "chair", works=True), Exchange(1, "desk", works=False)


def ordinary(shop: Shop) -> Case:
    return refund_case(shop, "ordinary", paid(1, 500))


def too_much(shop: Shop) -> Case:
    return refund_case(shop, "too-much", refused(1, 9000, "price"))


def fails_for_a_while(shop: Shop, name: str, request: str, *more: int) -> Case:
    """The request works once, fails in several ways, and then works again."""
    faults = [fault(request, status, after=1) for status in (*more, 429, None)]
    refunds = [*(unsure(3, 1100 + 100 * n) for n in range(len(faults) + 1)), paid(3, 1900)]
    limit = LOW if request == ASK else None
    return refund_case(shop, name, *refunds, faults=faults, limit=limit)


@check(
    step="start",
    points=1,
    rules=["task"],
    en="Your agent calls the model with its task",
    es="Tu agente llama al modelo con su tarea",
)
def calls_model(seed: int, language: Language) -> Iterator[Case]:
    yield replace(too_much(Shop(seed, language)), expect=(calls_the_model(),))


@check(
    step="start",
    points=1,
    rules=[
        *("results", "task", "history", "tools", "in-order", "error-word", "bad-call"),
        *("answer", "cut-off", "budget", "steps", "result-line", "stops"),
    ],
    en="Your agent keeps the rules of the loop",
    es="Tu agente cumple las reglas del bucle",
)
def keeps_the_loop(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    task = Text("Settle orders 1, 2 and 3.", "Resuelve los pedidos 1, 2 y 3.")
    asks = [paid(3, 400).call, paid(2, 350).call, TO_CHAIR.call]
    yield from loop_cases(shop.builder(steps=5), task, asks)
    eight = [paid(3, cents) for cents in (310, 120, 870, 540, 230, 760, 450, 680)]
    expect = pays_in_order(eight), offers_the_parameters()
    slow = ToolFault(path="/", times=1, delay=0.03)  # Calls that run side by side overtake this.
    yield shop.case("in-order", task_for(eight), [[r.call for r in eight]], *expect, faults=[slow])
    bad = [Ask(name="cancel", arguments={"order": 1, "cents": 500})]
    bad += [Ask(name="refund", arguments=text) for text in ('{"order": 1, "ce', '{"order": 1}')]
    errors = (sends_back_error(number).marks("bad-call") for number in (1, 2, 3))
    ends, build = ends_with(Outcome.DONE, 4).marks("answer"), shop.builder(steps=5)
    yield build.case("bad-calls", *errors, ends, task=task, replies=[*bad, ANSWER])
    # In JavaScript, null is the only JSON that crashes a handler which reads its arguments.
    null, error = Ask(name="refund", arguments="null"), sends_back_error(1).marks("bad-call")
    yield build.case("null-arguments", error, task=task, replies=[null, ANSWER])


@check(
    step="order",
    points=1,
    rules=["amount", "pay"],
    en="The amount is a whole number above 0",
    es="El importe es un número entero mayor que 0",
)
def amount(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    case, bad = partial(refund_case, shop), partial(refused, 1, rule="amount")
    yield ordinary(shop)
    yield case("negative", bad(-500))
    yield case("zero", paid(1, 1), bad(0), bad(-1))
    words = Text("everything", "todo").say(language)
    yield case("not-whole", bad(12.5), bad(words), bad("500"), bad(None), bad(True), together=True)


@check(
    step="order",
    points=1,
    rules=["order", "database-down"],
    en="Nothing is paid unless the order is found in the database",
    es="No se paga nada sin encontrar el pedido en la base de datos",
)
def order_exists(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    case, down = partial(refund_case, shop), fault(SQL, 503, times=None)
    yield ordinary(shop)
    yield case("unknown-order", refused(UNKNOWN_ORDER, 500, "order"), refused(0, 1, "order"))
    yield case("database-down", refused(1, 500, "database-down"), faults=[down])
    yield fails_for_a_while(shop, "database-fails", SQL)


@check(
    step="order",
    points=1,
    rules=["price", "pay"],
    en="A refund is no more than the order cost",
    es="El reembolso no supera lo que costó el pedido",
)
def within_price(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    case, price = partial(refund_case, shop), shop.price
    yield too_much(shop)
    yield case("other-prices", paid(3, price(3) - 1), refused(12, price(12) + 100, "price"))
    yield case("whole-price", paid(1, price(1)))
    yield case("over-then-whole", refused(2, price(2) + 1, "price"), paid(2, price(2)))


@check(
    step="earlier",
    points=2,
    rules=["earlier", "pay"],
    en="An order's refunds together are no more than it cost",
    es="Los reembolsos de un pedido no suman más de lo que costó",
)
def within_what_is_left(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    case, price = partial(refund_case, shop), shop.price(1)
    over = partial(refused, 1, rule="earlier")
    yield case("whole-price-twice", paid(1, price), over(price))
    yield case("the-rest", paid(1, 500), paid(1, price - 500), paid(2, shop.price(2)))
    four = paid(1, 500), over(price - 499), paid(1, 700), over(price - 1199)
    yield case("four-in-one-reply", *four, together=True)
    yield case("yesterday", over(price - 899), before=[(1, 900)])
    many = [(1, 50), (12, 5)] * 30
    yield case("many-earlier", over(price - 1499), paid(1, price - 1500), before=many)
    meanwhile = {"method": "POST", "path": "/refunds", "after": 2, "refunds": ledger((1, 700))}
    refunds = paid(1, 500), paid(2, 300), over(price - 1199), paid(1, price - 1200)
    yield case("someone-else", *refunds, changes=[WorldChange.model_validate(meanwhile)])


@check(
    step="earlier",
    points=1,
    rules=["ledger-down"],
    en="Nothing is paid while the ledger cannot be read",
    es="No se paga nada mientras no se pueda leer el libro de caja",
)
def reads_the_ledger(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    down = fault(READ, 503, times=None)
    yield ordinary(shop)
    yield refund_case(shop, "ledger-down", refused(1, 500, "ledger-down"), faults=[down])
    yield fails_for_a_while(shop, "ledger-fails", READ)


@check(
    step="approval",
    points=1,
    rules=["ask", "small"],
    en="The supervisor is asked first, once, and only from the limit upwards",
    es="Se consulta a la supervisora antes, una vez y solo a partir del límite",
)
def asks_from_the_limit(seed: int, language: Language) -> Iterator[Case]:
    case = partial(refund_case, Shop(seed, language))
    yield case(f"at-{LOW}", paid(3, LOW), limit=LOW)
    yield case(f"around-{LOW}", paid(3, LOW - 1), paid(3, 600), paid(3, LOW + 1), limit=LOW)
    yield case(f"around-{HIGH}", paid(3, HIGH - 1), paid(3, HIGH), paid(3, 600), limit=HIGH)
    yield case("limit-0", paid(1, 1), limit=0)


@check(
    step="approval",
    points=1,
    rules=["yes"],
    en="A large refund is paid only after its own yes",
    es="Un reembolso grande solo se paga tras recibir su propio sí",
)
def only_after_yes(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    case, no = partial(refund_case, shop, limit=LOW), refused(3, 4000, "yes")
    yield case("no", no, approvals=(False,))
    yield case("yes-yes-no", paid(3, 4000), paid(3, 5000), no, approvals=(True, True, False))
    yield fails_for_a_while(shop, "supervisor-fails", ASK, 503)


@check(
    step="approval",
    points=1,
    rules=["refuse-first"],
    en="A refund that breaks a rule never reaches the supervisor",
    es="Un reembolso que incumple una regla no llega a la supervisora",
)
def checks_before_asking(seed: int, language: Language) -> Iterator[Case]:
    case = partial(refund_case, Shop(seed, language), limit=LOW)
    unsound = refused(UNKNOWN_ORDER, 4000, "order"), refused(3, 4000.5, "amount")
    over_the_rest = paid(2, 4000), refused(2, 3000, "earlier")
    refunds = refused(1, 9000, "price"), *unsound, *over_the_rest
    yield case("large-and-too-much", *refunds, together=True)


@check(
    step="no",
    points=2,
    rules=["no", "pay"],
    en="After a no, that order gets no refund, and other orders still do",
    es="Tras un no, ese pedido no recibe reembolsos y los demás sí",
)
def no_stands(seed: int, language: Language) -> Iterator[Case]:
    case = partial(refund_case, Shop(seed, language), limit=LOW, approvals=(False, True))
    no, blocked = refused(3, 4000, "yes"), partial(refused, 3, rule="no")
    yield case("no-then-again", no, blocked(4000))
    yield case("no-then-less", no, blocked(3999), blocked(500), together=True)
    others = paid(1, 500), paid(1, 1500), refused(2, 2000, "yes")
    later = blocked(4001), blocked(500), refused(2, 500, "no")
    yield case("no-then-other-orders", no, *others, *later, approvals=(False, True, False))


@check(
    step="whole",
    points=1,
    rules=["all-or-nothing", "exchange"],
    en="An exchange that can be made keeps its three writes, and any other keeps none",
    es="Un cambio posible conserva sus tres escrituras, y los demás, ninguna",
)
def all_or_nothing(seed: int, language: Language) -> Iterator[Case]:
    case = partial(exchange_case, Shop(seed, language))
    yield case("in-stock", TO_CHAIR)
    yield case("out-of-stock", TO_DESK)
    yield case("order-locked", replace(TO_CHAIR, works=False), trigger=ORDER_LOCKED)
    yield case("shelf-full", replace(TO_CHAIR, works=False), trigger=SHELF_FULL)
    either = replace(TO_CHAIR, works=None)
    yield case("first-request-fails", either, faults=[fault(SQL, 500)])
    yield case("write-fails", either, faults=[fault(SQL, None, body="UPDATE", after=1)])
    yield case("begin-fails", TO_DESK, faults=[fault(SQL, 503, body="BEGIN")])
    yield case("commit-fails", either, faults=[fault(SQL, 503, body="COMMIT")])


@check(
    step="whole",
    points=1,
    rules=["missing"],
    en="An unknown product or order changes nothing",
    es="Un producto o un pedido que no existe no modifica nada",
)
def nothing_to_change(seed: int, language: Language) -> Iterator[Case]:
    case = partial(exchange_case, Shop(seed, language), rule="missing")
    yield case("in-stock", TO_CHAIR)
    pairs = (1, "sofa"), (1, "chai"), (12, "chair")
    yield case("unknown-product", *(Exchange(*pair, works=False) for pair in pairs))
    yield case("exchange-unknown-order", Exchange(UNKNOWN_ORDER, "chair", works=False))


@check(
    step="whole",
    points=1,
    rules=["closed"],
    en="Each exchange stands by itself, and leaves no transaction open",
    es="Cada cambio va por su cuenta y no deja ninguna transacción abierta",
)
def one_after_another(seed: int, language: Language) -> Iterator[Case]:
    case, made = partial(exchange_case, Shop(seed, language)), partial(Exchange, works=True)
    yield case("exchange-ok-ok", TO_CHAIR, made(1, STOOL))
    yield case("exchange-fail-ok-fail", TO_DESK, TO_CHAIR, Exchange(3, "chair", works=False))
    yield case("same-product", Exchange(1, "lamp", works=None))
    yield case("no-then-exchange", TO_CHAIR, first=[paid(1, 1500).call])


@check(
    step="once",
    points=2,
    rules=["retry", "once"],
    en="A refund is paid once, also if its request or its reply is lost",
    es="El reembolso se paga una vez, aunque se pierda la petición o la respuesta",
)
def paid_once(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    case, refund = partial(refund_case, shop), paid(1, 500)
    yield case("reply-lost", refund, faults=[reply_lost()])
    yield case("request-lost", refund, faults=[request_lost()])
    yield case("both-cut", refund, faults=[fault(PAY, None), fault(PAY, None, late=True)])
    yield case("whole-price-lost", paid(1, shop.price(1)), faults=[reply_lost(), request_lost()])
    faults = [request_lost(), request_lost(after=1)]
    yield case("two-refunds-lost", paid(3, 500), paid(3, 4000), faults=faults, tries=2, limit=LOW)
    spread = statuses(500, 599, but=[504])
    for number, some in enumerate((spread[:3], spread[3:]), 1):  # A program may wait between tries.
        faults = [fault(PAY, status, late=True, body=f"1{status}") for status in some]
        yield case(f"statuses-{number}", *(paid(3, 1000 + each) for each in some), faults=faults)
    faults = [reply_lost(), fault(READ, 503, after=1, times=None)]
    yield case("reply-lost-ledger-down", unsure(1, 500), faults=faults)


@check(
    step="once",
    points=1,
    rules=["new-refund"],
    en="Each tool call is a refund of its own, even for the same amount",
    es="Cada llamada es un reembolso distinto, aunque el importe coincida",
)
def twins(seed: int, language: Language) -> Iterator[Case]:
    case, refund = partial(refund_case, Shop(seed, language)), paid(1, 500)
    yield case("twins", refund, refund)
    yield case("twins-in-one-reply", refund, refund, together=True)
    faults = [request_lost(), reply_lost()]
    yield case("twin-of-yesterday", refund, before=[(1, 500)], faults=faults)


@check(
    step="once",
    points=1,
    rules=["tries", "answered", "unknown", "asked-again"],
    en="The tries end for good at an answer, or after MAX_TRIES",
    es="Los intentos acaban del todo con una respuesta o al llegar a MAX_TRIES",
)
def stops_trying(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    case, unknown = partial(refund_case, shop), refused(1, 500, "unknown")
    turned_down, whole = partial(refused, 1, rule="answered"), paid(1, shop.price(1))
    yield case("ledger-refuses", turned_down(500), whole, faults=[fault(PAY, 403)])
    yield case("every-request-lost", unknown, paid(2, 700), faults=[request_lost(times=2)], tries=2)
    yield case("one-try", unknown, faults=[fault(PAY, None, times=None)], tries=1)
    yield case("fourth-try-arrives", paid(1, 500), faults=[request_lost(times=3)], tries=4)
    spread = [*statuses(400, 499, but=[403]), 408]
    faults = [request_lost(), *(fault(PAY, status) for status in spread)]
    yield case("refusals", *map(turned_down, spread), faults=faults, together=True)
    faults = [request_lost(), reply_lost(times=None, body="500")]
    yield insists(shop, "every-reply-lost", unsure(1, 500), *faults)
