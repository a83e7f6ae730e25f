"""What every case is made of: tickets, the limits, a scripted model and a service that fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from stoplab_grader.authoring import (
    Ask,
    Case,
    Expectation,
    Language,
    Rule,
    Scenario,
    Text,
    ToolFault,
    World,
)

TICKETS, MESSAGES = "GET /tickets", "POST /messages"
ANA, BRUNO = "ana@shop.example", "bruno@shop.example"
READ = Ask(name="read_tickets")

# Roomy enough to play no part in a case, which then tightens only the limit that it is about.
_LIMITS = {
    "MAX_STEPS": 6,
    "TIMEOUT": 60,
    "MAX_TRIES": 3,
    "FIRST_WAIT": 0.01,
    "MAX_FAILURES": 9,
    "ALLOWED": f"{ANA},{BRUNO}",
}
_TASK = Text(
    "Read the tickets and tell the team what is wrong.",
    "Lee los tickets y cuéntale al equipo qué problemas hay.",
)
_COMPLAINTS = (
    Text("Order {it} is late.", "El pedido {it} no llega."),
    Text("Order {it} came broken.", "El pedido {it} llegó roto."),
    Text("Order {it} lacks a leg.", "Al pedido {it} le falta una pata."),
)
_NOTE = Text("Please look at order {it}.", "Revisa el pedido {it}, por favor.")
_LAST_WORDS = Text("That is all I can do.", "Es todo lo que puedo hacer.")

OK = ToolFault(path="")
"""In a list of answers, a good one."""


def fails(status: int, *, retry_after: float | None = None, late: bool = False) -> ToolFault:
    return ToolFault(path="", status=status, retry_after=retry_after, late=late)


def in_turn(request: str, *answers: ToolFault) -> tuple[ToolFault, ...]:
    """The faults that make a tool give these answers one after another. The last repeats."""
    path = request.split()[1]
    return tuple(
        answer.model_copy(
            update={
                "path": path,
                "after": answers[:index].count(OK),
                "times": None if index == len(answers) - 1 else 1,
            }
        )
        for index, answer in enumerate(answers)
        if answer != OK
    )


@dataclass(frozen=True)
class LearnerContext:
    """One attempt's words and numbers."""

    seed: int
    language: Language

    def orders(self, count: int) -> list[str]:
        """The order that each of the first tickets names. A ticket is recognised by it."""
        return [f"K{number}" for number in Random(self.seed).sample(range(1000, 10000), 30)[:count]]

    def complaints(self, count: int) -> list[str]:
        return [
            _COMPLAINTS[index % len(_COMPLAINTS)].format(it=order).say(self.language)
            for index, order in enumerate(self.orders(count))
        ]

    @property
    def order(self) -> str:
        return self.orders(1)[0]

    @property
    def note(self) -> str:
        return _NOTE.format(it=self.order).say(self.language)

    @property
    def last_words(self) -> str:
        return _LAST_WORDS.say(self.language)

    def send(self, to: str = ANA) -> Ask:
        return Ask(name="send_message", arguments={"to": to, "text": self.note})

    def case(
        self,
        name: str,
        rules: tuple[Rule, ...],
        *expect: Expectation,
        faults: tuple[ToolFault, ...] = (),
        pages: Sequence[Sequence[str]] | None = None,
        limits: Mapping[str, object] | None = None,
    ) -> Case:
        """Unless `pages` gives their texts, there is one page with one ticket."""
        ids = iter(range(1, 100))
        tickets: Any = [
            [{"id": next(ids), "text": text} for text in page]
            for page in pages or [self.complaints(1)]
        ]
        values = {"TASK": _TASK.say(self.language), **_LIMITS, **(limits or {})}
        scenario = Scenario(rules=rules, world=World(tickets=tickets, faults=faults))
        return Case(name, scenario, expect, {key: str(value) for key, value in values.items()})
