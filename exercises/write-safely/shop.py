"""The shop in which every case takes place, and what all cases have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from stoplab_grader.authoring import (
    Ask,
    Case,
    CaseBuilder,
    Expectation,
    Failure,
    Language,
    Outcome,
    Text,
    Trace,
    World,
    follows_the_loop,
)

BOUGHT = {1: "lamp", 2: "chair", 3: "desk", 12: "bulb"}
"""The shop no longer sells bulbs, so the table of products has none."""
STOOL = "child's stool"
UNKNOWN_ORDER = 9
NO_LIMIT = 50_000
"""More than all the orders together, for the cases that are not about the supervisor."""
ANSWER = Text("That is all that I could do.", "Esto es todo lo que he podido hacer.")
TOLD = Text("The model is told what really happened", "El modelo se entera de lo que ha pasado")
"""The heading for a misleading result, which any check can come across."""

_PARAMETERS = {"refund": {"order", "cents"}, "exchange": {"order", "product"}}


@dataclass(frozen=True)
class Shop:
    """The default shop's products and orders, with numbers that a program must look up."""

    seed: int
    language: Language

    def price(self, order: int) -> int:
        least = {1: 2110, 2: 4630, 3: 20_150, 12: 170}[order]
        return least + 100 * Random(self.seed + order).randint(0, 7)

    @property
    def stock(self) -> dict[str, int]:
        return {"lamp": Random(self.seed).randint(3, 8), "chair": 1, "desk": 0, STOOL: 12}

    @property
    def orders(self) -> dict[int, tuple[int, str, int]]:
        """The customer, the product and the price of each order."""
        return {n: (70 + n % 2, name, self.price(n)) for n, name in BOUGHT.items()}

    @property
    def database(self) -> str:
        products = ", ".join(
            "('{}', {})".format(name.replace("'", "''"), count)
            for name, count in self.stock.items()
        )
        return f"""
CREATE TABLE products (name TEXT PRIMARY KEY, stock INTEGER NOT NULL CHECK (stock >= 0));
INSERT INTO products VALUES {products};
CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INTEGER, product TEXT, cents INTEGER);
INSERT INTO orders VALUES {", ".join(str((n, *row)) for n, row in self.orders.items())};
"""

    def builder(self, steps: int, limit: int = NO_LIMIT, tries: int = 3) -> CaseBuilder:
        limits = {"MAX_STEPS": steps, "APPROVAL_LIMIT": limit, "MAX_TRIES": tries}
        return CaseBuilder(self.language, World(database=self.database), limits)

    def case(
        self,
        name: str,
        task: Text,
        replies: Sequence[Ask | Sequence[Ask]],
        *expect: Expectation,
        **more: Any,
    ) -> Case:
        """Return a case in which the model makes these calls and then answers."""
        steps = len(replies) + 1
        ends = follows_the_loop(task.say(self.language), steps + 2, Outcome.DONE, steps)
        return self.builder(steps + 2).case(
            name, *expect, ends.marks("answer"), task=task, replies=[*replies, ANSWER], **more
        )


def offers_the_parameters() -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        for tool in (tool for call in trace.calls for tool in call.tools):
            offered = tool.parameters.get("properties")
            names = set(offered) if isinstance(offered, dict) else set()
            if lacking := _PARAMETERS.get(tool.name, set()) - names:
                actual = Text("{tool} is offered without {it}.", "{tool} se ofrece sin {it}.")
                advice = Text(
                    "Name each parameter in the tool's `properties`.",
                    "Nombra cada parámetro en las `properties` de la herramienta.",
                )
                return Failure(
                    actual.format(tool=tool.name, it=min(lacking)), "parameter not offered", advice
                )
        return None

    expected = Text("Both tools have their parameters.", "Cada herramienta lleva sus parámetros.")
    return Expectation(expected, judge, "tools")
