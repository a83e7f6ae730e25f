"""The help desk that every case uses: its tickets, its failures and the usual limits."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from stoplab_grader.authoring import Ask, CaseBuilder, Language, Text, ToolFault, World

TICKETS, MESSAGES = "GET /tickets", "POST /messages"
ANA, BRUNO = "ana@shop.example", "bruno@shop.example"
TEAM = f"{ANA},{BRUNO}"
ORDER = re.compile(r"K\d{4}")
READ = Ask(name="read_tickets")
USUAL_TRIES = 3
TASK = Text(
    "Read the tickets and tell the team what is wrong.",
    "Lee los tickets y cuéntale al equipo qué problemas hay.",
)

# These limits are too generous to matter. A case tightens only the one that it is about.
_VARIABLES = {
    "TASK": TASK,
    "MAX_STEPS": 6,
    "TIMEOUT": 600,
    "MAX_TRIES": USUAL_TRIES,
    "FIRST_WAIT": 0.01,
    "MAX_FAILURES": 9,
    "ALLOWED": TEAM,
}
_COMPLAINTS = (
    Text("Order {it} is late.", "El pedido {it} no llega."),
    Text("Order {it} came broken.", "El pedido {it} llegó roto."),
    Text("Order {it} lacks a leg.", "Al pedido {it} le falta una pata."),
)
_NOTE = Text("Please look at order {it}.", "Revisa el pedido {it}, por favor.")
LAST_WORDS = Text("That is all I can do.", "Es todo lo que puedo hacer.")

OK = ToolFault(path="")
"""Stands for a good answer in a list of answers."""
CUT = ToolFault(path="", cut=True, late=True)


def fails(status: int, *, retry_after: float | None = None, late: bool = False) -> ToolFault:
    return ToolFault(path="", status=status, retry_after=retry_after, late=late)


def in_turn(request: str, *answers: ToolFault) -> tuple[ToolFault, ...]:
    """Return the faults that make a tool give these answers in turn. The last one repeats."""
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


def with_tickets(*pages: Sequence[str]) -> World:
    """Return a world whose pages of tickets have these texts."""
    ids = itertools.count(1)
    return World(tickets=tuple(tuple({"id": next(ids), "text": t} for t in page) for page in pages))


@dataclass(frozen=True)
class HelpDesk:
    """Holds the words and numbers of one attempt."""

    seed: int
    language: Language

    def orders(self, count: int) -> list[str]:
        """Return the order number in each of the first tickets, by which it is recognised."""
        return [f"K{number}" for number in Random(self.seed).sample(range(1000, 10000), 99)[:count]]

    def complaints(self, count: int) -> list[str]:
        return [
            _COMPLAINTS[index % len(_COMPLAINTS)].format(it=order).say(self.language)
            for index, order in enumerate(self.orders(count))
        ]

    @property
    def order(self) -> str:
        return self.orders(1)[0]

    def send(self, to: str = ANA, number: int = 0, more: str = "") -> Ask:
        """Ask for a message. Those of one run differ in `number`, and so name different orders."""
        note = _NOTE.format(it=self.orders(number + 1)[-1]).say(self.language)
        return Ask(name="send_message", arguments={"to": to, "text": note + more})

    @property
    def build(self) -> CaseBuilder:
        """A builder whose service has one page with one ticket."""
        return CaseBuilder(self.language, with_tickets(self.complaints(1)), _VARIABLES)
