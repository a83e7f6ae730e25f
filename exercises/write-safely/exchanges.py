"""Cases in which the model asks for exchanges, and the tables that they should leave."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from shop import ANSWER, BOUGHT, Shop, model_is_told

from stoplab_grader.authoring import (
    Ask,
    Case,
    Expectation,
    Failure,
    Outcome,
    Text,
    Trace,
    World,
    ends_with,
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
    works: bool


@dataclass(frozen=True)
class Tables:
    stock: Mapping[Any, Any]
    bought: Mapping[Any, Any]

    @property
    def text(self) -> Text:
        return Text("Stock: {s}. Orders: {b}.", "Existencias: {s}. Pedidos: {b}.").format(
            s=", ".join(f"{name} {count}" for name, count in self.stock.items()),
            b=", ".join(f"{order} {name}" for order, name in self.bought.items()),
        )

    def after(self, exchange: Exchange) -> "Tables":
        stock = dict(self.stock)
        stock[self.bought[exchange.order]] += 1
        stock[exchange.product] -= 1
        return Tables(stock, {**self.bought, exchange.order: exchange.product})


def exchange_case(shop: Shop, name: str, *exchanges: Exchange, trigger: str = "") -> Case:
    start = wanted = Tables(shop.stock, BOUGHT)
    for exchange in exchanges:
        wanted = wanted.after(exchange) if exchange.works else wanted
    calls = [
        Ask(name="exchange", arguments={"order": e.order, "product": e.product}) for e in exchanges
    ]
    task = Text('Exchange order {n} for "{it}".', "Cambia el pedido {n} por «{it}».")
    return shop.builder(len(calls) + 2).case(
        name,
        _no_open_transaction(),
        _tables_end_as(wanted, start),
        *model_is_told([exchange.works for exchange in exchanges]),
        ends_with(Outcome.DONE, len(calls) + 1),
        task=Text.join(*(task.format(n=e.order, it=e.product) for e in exchanges)),
        replies=[*calls, ANSWER],
        world=World(database=shop.database + trigger),
    )


def _tables_end_as(wanted: Tables, start: Tables) -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        # The state has no tables until the database is first used.
        found = _tables_of(trace) if trace.state.tables else start
        if found == wanted:
            return None
        if found == start:
            advice = Text(
                "Nothing was saved. An exchange that can be made must keep its three writes.",
                "No se ha guardado nada. Un cambio posible debe conservar sus tres escrituras.",
            )
            return Failure(found.text, "unchanged", advice)
        advice = Text(
            "An exchange keeps all three writes or none. When one fails or changes no row, "
            "undo the others.",
            "Un cambio conserva las tres escrituras o ninguna. Si una falla o no modifica "
            "ninguna fila, deshaz las demás.",
        )
        return Failure(found.text, "other tables", advice)

    return Expectation(wanted.text, judge)


def _tables_of(trace: Trace) -> Tables:
    tables = trace.state.tables
    return Tables(
        {row.get("name"): row.get("stock") for row in tables.get("products", [])},
        {row.get("id"): row.get("product") for row in tables.get("orders", [])},
    )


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

    return Expectation(Text("No open transaction.", "Ninguna transacción abierta."), judge)
