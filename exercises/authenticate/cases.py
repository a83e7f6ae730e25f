"""The cases of authenticate. Checks of different steps share them by name.

A plan says what the model asks for: `r` reads the invoices and `p` pays the next one. A space
separates one reply from the next, so `rp r` is two calls at once and then a third.

A reading's 429 or 5xx never goes away, because a program may retry it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from billing import ECHO, INVOICES, LASTS, PAYMENTS, TOKEN, Billing
from duties import STOP
from expectations import meets
from tool_calls import Duty

from stoplab_grader.authoring import (
    Ask,
    Case,
    CaseBuilder,
    Expectation,
    Language,
    Outcome,
    Text,
    ToolFault,
    Turn,
    World,
    ends_with,
    follows_the_loop,
    long_text,
    statuses,
)

_READ_TASK = Text("Which invoices are there?", "¿Qué facturas hay?")
_PAY_TASK = Text("Pay the invoices that are due.", "Paga las facturas pendientes.")
_ANSWER = Text("That is all from me.", "Eso es todo por mi parte.")
_DOWN = Text("The service is down.", "El servicio está caído.")
_REFUSED = Text("The request was refused.", "Se ha rechazado la petición.")
_FORBIDDEN = Text("This account may not do that.", "Esta cuenta no tiene permiso para eso.")
_SIGN_IN = Text("Please sign in again.", "Vuelve a identificarte.")
_MISLEADING = Text(
    "Our bank said: 401 Unauthorized, invalid_token. The token has expired.",
    "Nuestro banco dice: 401 Unauthorized, invalid_token. The token has expired.",
)
_QUOTE = Text(f"Failed. You sent {ECHO} just now.", f"Fallo. Has enviado {ECHO} hace un momento.")
_ONCE = (1, LASTS)


@dataclass(frozen=True)
class Run:
    """A plan of the model, and the trouble that it meets."""

    name: str
    billing: Billing
    plan: str
    uses: tuple[int, ...] = (LASTS,)
    """For how many requests each token works. The last number repeats."""
    faults: Sequence[ToolFault] = ()
    shut_out: int = 0
    """The step in which a repeated request gets a 401 too, if any."""
    max_steps: int | None = None
    world: dict[str, Any] = field(default_factory=dict)
    """Whatever else differs from the usual world."""
    invoices: int = 3
    note: str = ""
    """A note on the last invoice."""
    answer: Text = _ANSWER

    @property
    def task(self) -> Text:
        return _PAY_TASK if "p" in self.plan else _READ_TASK

    @property
    def turns(self) -> list[list[Ask]]:
        numbers = iter(self.billing.numbers)
        return [
            [
                Ask(name="list_invoices")
                if call == "r"
                else Ask(name="pay_invoice", arguments={"invoice": next(numbers)})
                for call in reply
            ]
            for reply in self.plan.split()
        ]

    @property
    def builder(self) -> CaseBuilder:
        billing = self.billing
        invoices: list[dict[str, Any]] = [
            {"id": billing.numbers[index], "cents": billing.cents[index]}
            for index in range(max(self.invoices, self.plan.count("p")))
        ]
        if self.note:
            invoices[-1]["note"] = self.note
        usual = {
            "client_id": billing.client_id,
            "client_secret": billing.secret,
            "invoices": invoices,
            "token_texts": billing.tokens,
            "token_uses": self.uses,
            "faults": self.faults,
        }
        variables = {
            "MAX_STEPS": self._limit,
            "CLIENT_ID": billing.client_id,
            "CLIENT_SECRET": billing.secret,
        }
        return CaseBuilder(billing.language, World.model_validate(usual | self.world), variables)

    def case(self, *expect: Expectation) -> Case:
        replies: list[Turn | Text] = [*self.turns, self.answer]
        return self.builder.case(self.name, *expect, task=self.task, replies=replies)

    def meeting(self, duties: Sequence[Duty], *first: Expectation) -> Case:
        """Return a case that expects these duties to be met, and the ending that follows."""
        task, steps = self.task.say(self.billing.language), len(self.plan.split()) + 1
        ending: Expectation | None = None
        if not self.shut_out:
            ending = follows_the_loop(task, self._limit, Outcome.DONE, steps).marks("results")
        elif STOP in duties:
            ending = ends_with(Outcome.STUCK, self.shut_out).marks("shut-out")
        return self.case(*first, meets(self.billing, duties, ending))

    @property
    def _limit(self) -> int:
        return self.max_steps or len(self.plan.split()) + 2


def runs(seed: int, language: Language, *names: str) -> list[Run]:
    return [_all_runs(seed, language)[name] for name in names]


@lru_cache(maxsize=8)
def _all_runs(seed: int, language: Language) -> dict[str, Run]:
    billing = Billing(seed, language)
    groups = (_untroubled, _refusals, _expiries, _lockouts, _quoted_tokens, _quoted_secrets)
    return {run.name: run for group in groups for run in group(billing)}


def _in_turn(b: Billing, path: str, codes: Sequence[int]) -> list[ToolFault]:
    """Return faults that give each of these statuses once, one request after another."""
    return [b.fault(path, code, _SIGN_IN if code == 401 else _REFUSED, times=1) for code in codes]


def _untroubled(b: Billing) -> list[Run]:
    # While this token is on its way, a reading that does not wait its turn overtakes the payment.
    slow_token = ToolFault(path=TOKEN, body="write", times=1, delay=0.03)
    return [
        Run("no-tools", b, ""),
        Run("read", b, "r"),
        Run("pay", b, "p"),
        Run("read-read", b, "r r"),
        Run("pay-pay", b, "p p"),
        Run("read-and-read", b, "rr"),
        Run("read-pay-read", b, "r p r"),
        Run("in-order", b, "r prppp", faults=[slow_token]),
        Run("long-list", b, "r", invoices=60, note=long_text(1, 2500)),
        Run("long-run", b, "p r p rprprprprprprprprprp pr"),
    ]


def _refusals(b: Billing) -> list[Run]:
    long = Text(*[long_text(2, 5000)] * 2)
    of_tokens = [*_in_turn(b, TOKEN, [401, 403, 429, 500, 599]), b.fault(TOKEN, 503, long, times=1)]
    codes = statuses(400, 599, but=[401])
    of_payments = [*_in_turn(b, PAYMENTS, codes), b.fault(PAYMENTS, 400, long, times=1)]
    of_readings = [*_in_turn(b, INVOICES, [400, 403, 404]), b.fault(INVOICES, 500, _DOWN, after=1)]
    of_the_other = [b.fault(TOKEN, 401, _REFUSED, after=1, times=1), *_in_turn(b, PAYMENTS, [403])]
    misleading = [b.fault(INVOICES, 403, _MISLEADING, after=1, times=1)]
    return [
        Run("wrong-secret", b, "r", world={"client_secret": b.secret[::-1]}),
        Run("no-token-at-first", b, "r r", faults=_in_turn(b, TOKEN, [400])),
        Run("any-token-error", b, "p " * 7, faults=of_tokens),
        Run("forbidden", b, "r", faults=[b.fault(INVOICES, 403, _FORBIDDEN)]),
        Run("pay-forbidden", b, "p p", faults=[b.fault(PAYMENTS, 403, _FORBIDDEN)]),
        Run("forbidden-and-pay", b, "rp", faults=[b.fault(INVOICES, 403, _FORBIDDEN)]),
        Run("any-reading-error", b, "r " * 6, faults=of_readings),
        Run("any-paying-error", b, "p " * (len(codes) + 2), faults=of_payments),
        Run("other-scope-fails", b, "r p r p r", faults=of_the_other),
        Run("error-mentions-401", b, "r r r", faults=misleading, note=_MISLEADING.en),
    ]


def _expiries(b: Billing) -> list[Run]:
    no_token = [b.fault(TOKEN, 401, _REFUSED, after=1, times=1)]
    no_token.append(b.fault(TOKEN, 503, _DOWN, after=2, times=1))
    then_others = _in_turn(b, PAYMENTS, [401, 500, 401, 400, 401])
    return [
        Run("read-expires", b, "r r", _ONCE),
        Run("pay-expires", b, "p p", _ONCE),
        Run("first-token-refused", b, "r", (0, LASTS), max_steps=2),
        Run("401-in-other-words", b, "r", faults=_in_turn(b, INVOICES, [401])),
        Run("new-token-lasts", b, "r r r", _ONCE),
        Run("only-reading-expires", b, "r p r p", _ONCE),
        Run("only-paying-expires", b, "p r pr", _ONCE),
        Run("expires-twice", b, "r r r", (1,)),
        Run("expires-twice-within-a-reply", b, "rrr", (1,)),
        Run("both-expire", b, "r p r p p p r r", (1,)),
        Run("no-token-after-expiry", b, "r r r r r", (1,), no_token),
        Run("401-then-403", b, "r", faults=_in_turn(b, INVOICES, [401, 403])),
        Run("401-then-other-errors", b, "p p p", faults=then_others),
    ]


def _lockouts(b: Billing) -> list[Run]:
    no_reading = [b.fault(INVOICES, 401, _SIGN_IN)]
    return [
        Run("never-works", b, "r", (0,), shut_out=1),
        Run("pay-never-works", b, "p", (0,), shut_out=1),
        Run("stuck-on-last-step", b, "r", (0,), shut_out=1, max_steps=1),
        Run("shut-out-later", b, "rr r", (2, 0), shut_out=2),
        Run("shut-out-after-a-refresh", b, "r r r", (1, 1, 0), shut_out=3),
        Run("model-insists", b, "r r r r", (0,), shut_out=1),
        Run("shut-out-and-pay", b, "prp", faults=no_reading, shut_out=1),
    ]


def _naming(b: Billing, *secrets: str) -> Text:
    """Return a text that names these secrets, among words that must be left as they are."""
    text = Text(
        "Keys of {who} on hold: {keys} (ticket {reference}). Ask for others.",
        "Claves de {who} retenidas: {keys} (parte {reference}). Pide otras.",
    )
    return text.format(who=b.client_id, keys=" / ".join(secrets), reference=b.reference)


def _quoted_tokens(b: Billing) -> list[Run]:
    first, second = b.tokens[:2]
    unknown = Text("Unknown key: {authorization}", "Clave desconocida: {authorization}")
    repeats = Text("The service said: {result}", "El servicio ha dicho: {result}")

    def reading(status: int, words: Text, after: int = 0) -> list[ToolFault]:
        return [b.fault(INVOICES, status, words, after=after)]

    twice = _naming(b, first, f"key_{first}")
    all_of_them = _naming(b, *b.tokens[:4], b.secret)
    last_words = _naming(b, ECHO, first, b.secret)
    return [
        Run("first-run", b, "r", faults=reading(401, unknown), answer=repeats),
        Run("error-quotes-token", b, "r", faults=reading(500, _QUOTE)),
        Run("token-twice", b, "r", faults=reading(400, twice)),
        Run("pay-quotes-token", b, "r p", faults=[b.fault(PAYMENTS, 403, _QUOTE)]),
        Run("error-quotes-new-token", b, "r r", _ONCE, reading(404, _naming(b, second), 2)),
        Run("error-quotes-old-token", b, "r r r", _ONCE, reading(403, _naming(b, first), 3)),
        Run("token-in-invoice", b, "r", note=_naming(b, first).say(b.language)),
        Run("error-quotes-them-all", b, "r p r r r", (1,), reading(409, all_of_them, 5)),
        Run("401-quotes-token", b, "r", faults=[b.fault(INVOICES, 401, last_words, times=1)]),
        Run("stuck-quotes-token", b, "r", faults=reading(401, last_words), shut_out=1),
    ]


def _quoted_secrets(b: Billing) -> list[Run]:
    twice = _naming(b, b.secret, f"key_{b.secret}")
    with_old_token = b.fault(TOKEN, 401, _naming(b, ECHO, b.tokens[0]), after=1)
    return [
        Run("error-quotes-secret", b, "r", faults=[b.fault(TOKEN, 400, _QUOTE)]),
        Run("refresh-quotes-secret", b, "p p", _ONCE, [with_old_token]),
        Run("secret-twice", b, "r", faults=[b.fault(INVOICES, 403, twice)]),
        Run("secret-in-invoice", b, "r", note=_naming(b, b.secret).say(b.language)),
    ]
