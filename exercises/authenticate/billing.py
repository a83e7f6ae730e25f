"""The billing service of one attempt, and the runs that are played against it.

A plan says what the model asks for: `r` reads the invoices and `p` pays the next one. A space
parts one reply from the next, so `rp r` is two calls at once and then a third.
"""

from dataclasses import dataclass, field, replace
from itertools import product
from random import Random
from typing import Any

from stoplab_grader.authoring import (
    Ask,
    Case,
    Expectation,
    Language,
    Outcome,
    Scenario,
    Text,
    ToolFault,
    World,
    ends_with,
    script,
    sends_back,
    sends_back_error,
)

TOKEN, INVOICES, PAYMENTS = "/oauth/token", "/invoices", "/payments"
LASTS = 1000
"""The uses of a token that does not expire."""

# URL encoding leaves these alone, and they spell neither a word nor a status.
_LETTERS = "bcdfghjkmnpqrstvwxz"
_READ_TASK = Text("Which invoices are there?", "¿Qué facturas hay?")
_PAY_TASK = Text("Pay the invoices that are due.", "Paga las facturas pendientes.")
_ANSWER = Text("That is all from me.", "Eso es todo por mi parte.")


def plans(*sizes: int) -> list[str]:
    """Every plan of so many replies with one call each."""
    return [" ".join(calls) for size in sizes for calls in product("rp", repeat=size)]


def name_of(plan: str) -> str:
    words = {"r": "read", "p": "pay"}
    return "-".join("-and-".join(words[call] for call in reply) for reply in plan.split())


class Billing:
    """All that the seed and the language change."""

    def __init__(self, seed: int, language: Language) -> None:
        random = Random(seed)
        self.language = language
        self.client_id = "agent-" + "".join(random.choices(_LETTERS, k=4))
        self.secret = "".join(random.choices(_LETTERS, k=20))
        self.numbers = sorted(random.sample(range(11, 100), 3))
        self.cents = random.sample(range(1000, 10_000, 50), 3)
        self.marks = tuple(f"{a}-{''.join(random.choices(_LETTERS, k=4))}".upper() for a in "az")
        """Two references, with which each error's text starts and ends."""

    def fault(
        self, path: str, status: int, words: Text, *, after: int = 0, times: int | None = None
    ) -> ToolFault:
        message = f"{self.marks[0]} {words.say(self.language)} (ref. {self.marks[1]})"
        return ToolFault(path=path, status=status, message=message, after=after, times=times)


@dataclass(frozen=True)
class Run:
    name: str
    billing: Billing
    plan: str
    uses: tuple[int, ...] = (LASTS,)
    """For how many requests each token works. The last number repeats."""
    fault: ToolFault | None = None
    fails: tuple[int, ...] = ()
    """The tool calls, from 1, that rightly get an error."""
    max_steps: int | None = None
    world: dict[str, Any] = field(default_factory=dict)
    """Whatever else differs from the usual world."""
    note: str = ""
    """Written on the first invoice."""
    answer: Text = _ANSWER

    @property
    def calls(self) -> str:
        return self.plan.replace(" ", "")

    @property
    def paid(self) -> list[int]:
        """The invoices that are paid if the run reaches its end."""
        return [
            self._invoice(number)
            for number, call in enumerate(self.calls, 1)
            if call == "p" and number not in self.fails
        ]

    def limited(self, name: str, max_steps: int) -> "Run":
        return replace(self, name=name, max_steps=max_steps)

    def results(self, *, whole_errors: bool = True) -> list[Expectation]:
        """Each tool call gets its result or its error, and the run is done."""
        marks = self.billing.marks if self.fault and whole_errors else ()
        expect = []
        for number, call in enumerate(self.calls, 1):
            if number in self.fails:
                expect.append(sends_back_error(number, *marks))
            else:
                values = self.billing.cents if call == "r" else [self._invoice(number)]
                expect.append(sends_back(number, *values))
        return [*expect, ends_with(Outcome.DONE, len(self.plan.split()) + 1)]

    def case(self, *expect: Expectation) -> Case:
        billing = self.billing
        turns = self._turns()
        rules = script(*turns, self.answer.say(billing.language))
        variables = {
            "TASK": (_PAY_TASK if "p" in self.plan else _READ_TASK).say(billing.language),
            "MAX_STEPS": str(self.max_steps or len(turns) + 2),
            "CLIENT_ID": billing.client_id,
            "CLIENT_SECRET": billing.secret,
        }
        return Case(self.name, Scenario(rules=rules, world=self._world()), expect, variables)

    def _invoice(self, number: int) -> int:
        """The invoice that the tool call of this number pays."""
        return self.billing.numbers[self.calls[: number - 1].count("p")]

    def _turns(self) -> list[list[Ask]]:
        asks = (
            Ask(name="list_invoices")
            if call == "r"
            else Ask(name="pay_invoice", arguments={"invoice": self._invoice(number)})
            for number, call in enumerate(self.calls, 1)
        )
        return [[next(asks) for _call in reply] for reply in self.plan.split()]

    def _world(self) -> World:
        billing = self.billing
        invoices: list[dict[str, Any]] = [
            {"id": number, "cents": cents}
            for number, cents in zip(billing.numbers, billing.cents, strict=True)
        ]
        if self.note:
            invoices[0]["note"] = self.note
        usual = {
            "client_id": billing.client_id,
            "client_secret": billing.secret,
            "invoices": tuple(invoices),
            "token_uses": self.uses,
            "faults": (self.fault,) if self.fault else (),
        }
        return World.model_validate(usual | self.world)
