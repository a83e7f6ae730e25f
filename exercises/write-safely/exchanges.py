"""Cases in which the model asks for exchanges, and the tables that they should leave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from shop import TOLD, Shop

from stoplab_grader.authoring import (
    Ask,
    Case,
    Expectation,
    Failure,
    Text,
    ToolFault,
    Trace,
    World,
    is_error,
)

# Each trigger refuses one write of an exchange, in any order, but no write that undoes the others.
ORDER_LOCKED = """
CREATE TRIGGER locked BEFORE UPDATE ON orders WHEN NEW.product != OLD.product
BEGIN SELECT RAISE(ABORT, 'The order is locked.'); END;
"""
SHELF_FULL = """
CREATE TRIGGER shelf BEFORE UPDATE ON products WHEN NEW.name = 'lamp' AND NEW.stock > OLD.stock
BEGIN SELECT RAISE(ABORT, 'The shelf is full.'); END;
"""


@dataclass(frozen=True)
class Exchange:
    order: int
    product: str
    works: bool | None
    """None if a program may make it or not, as long as it tells the model which."""

    @property
    def call(self) -> Ask:
        return Ask(name="exchange", arguments={"order": self.order, "product": self.product})


@dataclass(frozen=True)
class Tables:
    stock: Mapping[Any, Any]
    orders: Mapping[Any, tuple[Any, Any, Any]]

    @property
    def text(self) -> Text:
        return Text("Stock: {s}. Orders: {o}.", "Existencias: {s}. Pedidos: {o}.").format(
            s=", ".join(f"{name} {count}" for name, count in self.stock.items()),
            o=", ".join(f"{n} {name} ({cents})" for n, (_, name, cents) in self.orders.items()),
        )

    def after(self, exchanges: Sequence[Exchange]) -> "Tables":
        stock, orders = dict(self.stock), dict(self.orders)
        for exchange in exchanges:
            customer, old, cents = orders[exchange.order]
            stock[old] += 1
            stock[exchange.product] -= 1
            orders[exchange.order] = (customer, exchange.product, cents)
        return Tables(stock, orders)


def exchange_case(
    shop: Shop,
    name: str,
    *exchanges: Exchange,
    rule: str = "all-or-nothing",
    trigger: str = "",
    faults: Sequence[ToolFault] = (),
    first: Sequence[Ask] = (),
) -> Case:
    """The model makes the `first` calls, which get a no, and then asks for the exchanges in turn.

    `rule` is the one that says why some of them must change nothing.
    """
    task = Text('Exchange order {n} for "{it}".', "Cambia el pedido {n} por «{it}».")
    return shop.case(
        name,
        Text.join(*(task.format(n=e.order, it=e.product) for e in exchanges)),
        [*first, *(exchange.call for exchange in exchanges)],
        _no_open_transaction(),
        _tables_follow(exchanges, Tables(shop.stock, shop.orders), rule, len(first)),
        *(
            _is_told(number, exchange.works)
            for number, exchange in enumerate(exchanges, len(first) + 1)
            if exchange.works is not None
        ),
        world=World(database=shop.database + trigger, approvals=(not first,)),
        faults=faults,
        variables={"APPROVAL_LIMIT": 1000} if first else {},
    )


def _tables_follow(
    exchanges: Sequence[Exchange], start: Tables, rule: str, calls_before: int
) -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        results = trace.sent_back[calls_before:]
        if len(results) != len(exchanges) or None in results:
            return None  # The run went astray, which the loop's rules explain.
        told = [(e, not is_error(r or "")) for e, r in zip(exchanges, results, strict=True)]
        made = [e for e, is_good in told if e.works or (e.works is None and is_good)]
        # The state has no tables until the database is first used.
        found = _tables_of(trace) if trace.state.tables else start
        if found == start.after(made):
            return None
        is_refused = any(e.works and not is_good for e, is_good in told)
        if is_refused or (len(made) == len(exchanges) and not _met_a_failure(trace, exchanges)):
            advice = Text(
                "An exchange that can be made must keep its three writes, and make no others.",
                "Un cambio posible debe conservar sus tres escrituras, y no hacer ninguna más.",
            )
            sign = "not saved" if found == start else "other writes"
            return Failure(found.text, "refused" if is_refused else sign, advice, rule="exchange")
        advice = Text(
            "When a request fails or a write changes no row, undo the rest and return an error.",
            "Si una petición falla o no modifica ninguna fila, deshaz el resto y da un error.",
        )
        return Failure(
            found.text, "not saved" if found == start else "half made", advice, rule=rule
        )

    expected = start.after([e for e in exchanges if e.works]).text
    if any(exchange.works is None for exchange in exchanges):
        expected = Text(
            "The whole exchange and a good result, or no change and an error.",
            "El cambio entero y un resultado bueno, o nada modificado y un error.",
        )
    return Expectation(expected, judge)


def _met_a_failure(trace: Trace, exchanges: Sequence[Exchange]) -> bool:
    is_faulty = any(exchange.works is None for exchange in exchanges)
    return is_faulty and any(use.status >= 400 or use.cut for use in trace.uses)


def _tables_of(trace: Trace) -> Tables:
    tables = trace.state.tables
    return Tables(
        {row.get("name"): row.get("stock") for row in tables.get("products", [])},
        {
            row.get("id"): (row.get("user_id"), row.get("product"), row.get("cents"))
            for row in tables.get("orders", [])
        },
    )


def _is_told(number: int, works: bool) -> Expectation:
    good = Text("Tool call {n} gets no error.", "La llamada {n} no recibe un error.")
    error = Text("Tool call {n} gets an error.", "La llamada {n} recibe un error.")
    expected, actual = (good, error) if works else (error, good)

    def judge(trace: Trace) -> Failure | None:
        result = next(iter(trace.sent_back[number - 1 :]), None)
        if result is None or is_error(result) != works:
            return None
        advice = Text(
            'Put the word "error" in the result if the exchange was not made, and only then.',
            "Pon la palabra «error» en el resultado si el cambio no se hizo, y solo entonces.",
        )
        sign = "exchange with an error" if works else "failed exchange without error"
        return Failure(actual.format(n=number), sign, advice, rule="error-word", heading=TOLD)

    return Expectation(expected.format(n=number), judge)


def _no_open_transaction() -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        if not trace.state.open_transaction:
            return None
        return Failure(
            Text("A transaction was left open.", "Ha quedado una transacción abierta."),
            "left open",
            Text(
                "After BEGIN, every way out of the tool needs a COMMIT or a ROLLBACK.",
                "Tras BEGIN, cada salida de la herramienta necesita un COMMIT o un ROLLBACK.",
            ),
        )

    expected = Text("No open transaction.", "Ninguna transacción abierta.")
    return Expectation(expected, judge, "closed")
