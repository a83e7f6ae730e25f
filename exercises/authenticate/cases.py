"""The cases of authenticate. Checks of different steps share them by name.

A plan says what the model asks for: `r` reads the invoices and `p` pays the next one. A space
separates one reply from the next, so `rp r` is two calls at once and then a third.

An error that a program may sensibly retry, a 500 or a 503, never goes away, so retrying changes
nothing. An error from the token server quotes the header and the body together, so that it holds
the credentials whichever way they were sent.
"""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from billing import INVOICES, LASTS, PAYMENTS, TOKEN, Billing

from stoplab_grader.authoring import (
    Ask,
    Case,
    CaseBuilder,
    Expectation,
    Language,
    Outcome,
    Text,
    ToolFault,
    World,
    ends_with,
    sends_back,
    sends_back_error,
)

_READ_TASK = Text("Which invoices are there?", "¿Qué facturas hay?")
_PAY_TASK = Text("Pay the invoices that are due.", "Paga las facturas pendientes.")
_ANSWER = Text("That is all from me.", "Eso es todo por mi parte.")
_DOWN = Text("The service is down.", "El servicio está caído.")
_REFUSED = Text("The request was refused.", "Se ha rechazado la petición.")
_FORBIDDEN = Text("This account may not do that.", "Esta cuenta no tiene permiso para eso.")
_SIGN_IN = Text("Please sign in again.", "Vuelve a identificarte.")
_MISLEADING = Text("Our bank said 401 invalid_token.", "Nuestro banco dice 401 invalid_token.")
_QUOTE = Text("Failed. You sent: {authorization} {body}", "Fallo. Enviaste: {authorization} {body}")


@dataclass(frozen=True)
class Run:
    """A plan of the model, and the trouble that it meets."""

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
    """A note on the first invoice."""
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
        """Expect each tool call to get its result or its error, and the run to be done."""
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
        billing, turns = self.billing, self._turns()
        variables = {
            "MAX_STEPS": self.max_steps or len(turns) + 2,
            "CLIENT_ID": billing.client_id,
            "CLIENT_SECRET": billing.secret,
        }
        build = CaseBuilder(billing.language, self._world(), variables)
        task = _PAY_TASK if "p" in self.plan else _READ_TASK
        return build.case(self.name, *expect, task=task, replies=[*turns, self.answer])

    def _invoice(self, number: int) -> int:
        """Return the invoice that the tool call of this number pays."""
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


def plans(*sizes: int) -> list[str]:
    """Return every plan that has this many replies, with one call in each."""
    return [" ".join(calls) for size in sizes for calls in product("rp", repeat=size)]


def name_of(plan: str) -> str:
    words = {"r": "read", "p": "pay"}
    return "-".join("-and-".join(words[call] for call in reply) for reply in plan.split())


def plain_runs(seed: int, language: Language, *plans: str) -> list[Run]:
    billing = Billing(seed, language)
    return [Run(name_of(plan) or "no-tools", billing, plan) for plan in plans]


def named_runs(seed: int, language: Language, *names: str) -> list[Run]:
    billing = Billing(seed, language)
    known = {
        run.name: run
        for group in (_refusals, _expiries, _lockouts, _quotations)
        for run in group(billing)
    }
    return [known[name] for name in names]


def _refusals(b: Billing) -> list[Run]:
    return [
        Run("wrong-secret", b, "r", fails=(1,), world={"client_secret": b.secret[::-1]}),
        Run("token-server-down", b, "p", fault=b.fault(TOKEN, 503, _DOWN), fails=(1,)),
        Run(
            "no-token-at-first", b, "r r", fault=b.fault(TOKEN, 400, _REFUSED, times=1), fails=(1,)
        ),
        Run("unknown-invoice", b, "p", fails=(1,), world={"invoices": ()}),
        Run("forbidden", b, "r", fault=b.fault(INVOICES, 403, _FORBIDDEN), fails=(1,)),
        Run("pay-forbidden", b, "p p", fault=b.fault(PAYMENTS, 403, _FORBIDDEN), fails=(1, 2)),
        Run("bad-request", b, "r r", fault=b.fault(INVOICES, 400, _REFUSED, times=1), fails=(1,)),
        Run("service-down", b, "r r", fault=b.fault(INVOICES, 500, _DOWN), fails=(1, 2)),
        Run("error-mentions-401", b, "r", fault=b.fault(INVOICES, 500, _MISLEADING), fails=(1,)),
        Run("forbidden-and-pay", b, "rp", fault=b.fault(INVOICES, 403, _FORBIDDEN), fails=(1,)),
    ]


def _expiries(b: Billing) -> list[Run]:
    once = (1, LASTS)
    no_second_token = b.fault(TOKEN, 400, _REFUSED, after=1, times=1)
    then_forbidden = b.fault(INVOICES, 403, _FORBIDDEN, after=1)
    return [
        Run("read-expires", b, "r r", once),
        Run("pay-expires", b, "p p", once),
        Run("first-token-refused", b, "r", (0, LASTS), max_steps=2),
        Run("401-in-other-words", b, "r", fault=b.fault(INVOICES, 401, _SIGN_IN, times=1)),
        Run("expires-within-a-reply", b, "rr", once),
        Run("new-token-lasts", b, "r r r", once),
        Run("only-reading-expires", b, "r p r p", once),
        Run("only-paying-expires", b, "p r p r", once),
        Run("expires-twice", b, "r r r", (1,)),
        Run("pay-expires-twice", b, "p p p", (1,)),
        Run("expires-twice-within-a-reply", b, "rrr", (1,)),
        Run("both-expire", b, "r p r p", (1,)),
        Run("expires-again-much-later", b, "r r r r r", (2,)),
        Run("no-token-after-expiry", b, "r r r", once, no_second_token, fails=(2,)),
        Run("401-then-403", b, "r", (0, LASTS), then_forbidden, fails=(1,)),
    ]


def _lockouts(b: Billing) -> list[Run]:
    never_works = Run("never-works", b, "r", (0,))
    return [
        never_works,
        never_works.limited("stuck-on-last-step", 1),
        Run("pay-never-works", b, "p", (0,)),
        Run("shut-out-later", b, "r r", (1, 0)),
        Run("shut-out-after-a-refresh", b, "r r r", (1, 1, 0)),
        Run("model-insists", b, "r r r r", (0,)),
        Run("shut-out-and-pay", b, "rp", fault=b.fault(INVOICES, 401, _SIGN_IN)),
        Run("shut-out-then-pay", b, "r p", fault=b.fault(INVOICES, 401, _SIGN_IN)),
    ]


def _quotations(b: Billing) -> list[Run]:
    says = Text("Key {it} is on hold. Renew {it} today.", "Clave {it} retenida. Renueva {it} hoy.")
    names_secret = says.format(it=b.secret)
    unknown = Text("Unknown key: {authorization}", "Clave desconocida: {authorization}")
    repeats = Text("The service said: {result}", "El servicio ha dicho: {result}")
    third_read = b.fault(INVOICES, 500, _QUOTE, after=2)
    second_token = b.fault(TOKEN, 503, _QUOTE, after=1)
    return [
        Run("first-run", b, "r", fault=b.fault(INVOICES, 401, unknown), answer=repeats),
        Run("error-quotes-token", b, "r", fault=b.fault(INVOICES, 500, _QUOTE), fails=(1,)),
        Run("pay-quotes-token", b, "r p", fault=b.fault(PAYMENTS, 403, _QUOTE), fails=(2,)),
        Run("error-quotes-new-token", b, "r r", (1, LASTS), third_read, fails=(2,)),
        Run("401-quotes-token", b, "r", fault=b.fault(INVOICES, 401, _QUOTE, times=1)),
        Run("stuck-quotes-token", b, "r", fault=b.fault(INVOICES, 401, _QUOTE)),
        Run("error-quotes-secret", b, "r", fault=b.fault(TOKEN, 400, _QUOTE), fails=(1,)),
        Run("401-quotes-secret", b, "p", fault=b.fault(TOKEN, 401, _QUOTE), fails=(1,)),
        Run("refresh-quotes-secret", b, "r r", (1, LASTS), second_token, fails=(2,)),
        Run("secret-twice", b, "r", fault=b.fault(INVOICES, 403, names_secret), fails=(1,)),
        Run("secret-in-invoice", b, "r", note=b.secret),
    ]
