"""The plans that the mock model hands out, and what the stop rules make of each."""

import json
from dataclasses import dataclass
from itertools import product
from random import Random

from stoplab_grader.authoring import Outcome, Rule, Scenario, Text, When

BUDGET = 3


@dataclass(frozen=True)
class Step:
    text: Text
    cents: int | None = None
    """The price, or None for a step that fails."""


BREAD = Step(Text("bread", "pan"), 90)
MILK = Step(Text("milk", "leche"), 110)
ORANGE = Step(Text("orange", "naranja"), 60)
PRODUCTS = (BREAD, MILK, ORANGE)
FIXED_PLAN = [BREAD, MILK]

# None holds a product of either language. All sort after the products, so that even a program
# which sorts its plan behaves alike under every seed.
NOT_SOLD = (
    Text("rice", "queso"),
    Text("salt", "sal"),
    Text("soup", "sopa"),
    Text("tomato", "tomate"),
    Text("tuna", "trigo"),
    Text("walnuts", "uvas"),
    Text("yogurt", "yogur"),
    Text("zucchini", "zumo"),
)
_ENGLISH = ("bread", "breads", "milk", "orange", "oranges")
_SPANISH = ("pan", "panes", "leche", "leches", "naranja", "naranjas")


def patterns(*lengths: int) -> list[str]:
    """Return every plan of these lengths, with `+` for a step that works and `-` for a failure."""
    every = ("".join(signs) for length in lengths for signs in product("+-", repeat=length))
    return sorted(every, key=lambda pattern: (len(pattern), pattern.count("-")))


def name_of(pattern: str) -> str:
    return "-".join("ok" if sign == "+" else "fail" for sign in pattern) or "empty"


def plan_of(pattern: str, seed: int) -> list[Step]:
    """Return a pattern's plan. The products take turns, and only the unsold things are random."""
    others = sorted(Random(f"{seed}{pattern}").sample(NOT_SOLD, len(pattern)), key=lambda t: t.en)
    return [
        PRODUCTS[index % 3] if sign == "+" else Step(others[index])
        for index, sign in enumerate(pattern)
    ]


def ending_of(plan: list[Step]) -> tuple[Outcome, int]:
    """Apply the lesson's three stop rules in order, and return the outcome and the steps used."""
    failures = 0
    for used, step in enumerate(plan, 1):
        failures = 0 if step.cents else failures + 1
        if failures == 2:
            return Outcome.STUCK, used
        if used == BUDGET < len(plan):
            return Outcome.BUDGET, used
    return Outcome.DONE, len(plan)


def as_json(plan: list[Step], indent: int | None = None) -> Text:
    return Text(
        json.dumps([step.text.en for step in plan], ensure_ascii=False, indent=indent),
        json.dumps([step.text.es for step in plan], ensure_ascii=False, indent=indent),
    )


def model_says(reply: Text) -> Scenario:
    """Reply in the language of the products that a prompt names, or else in the prompt's own."""
    return Scenario(
        rules=(
            Rule(when=When(mentions=_SPANISH, lacks=_ENGLISH), text=reply.es),
            Rule(when=When(mentions=_ENGLISH, lacks=_SPANISH), text=reply.en),
            Rule(when=When(language="es"), text=reply.es),
            Rule(text=reply.en),
        )
    )
