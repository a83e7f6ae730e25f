"""A run as the model's tool calls, each with the requests that the program sent for it."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from billing import INVOICES, PAYMENTS, TOKEN, Billing

from stoplab_grader.authoring import Failure, Text, ToolUse, Trace

SCOPES = {INVOICES: "invoices:read", PAYMENTS: "invoices:write"}


@dataclass(frozen=True)
class ToolCall:
    trace: Trace
    billing: Billing
    number: int
    step: int
    invoice: int | None
    """The invoice to pay, or None to read the list."""
    earlier: list[ToolUse]
    uses: list[ToolUse]
    result: str | None

    @property
    def path(self) -> str:
        return INVOICES if self.invoice is None else PAYMENTS

    @property
    def tries(self) -> list[ToolUse]:
        """Its requests, other than those for a token."""
        return [use for use in self.uses if use.path != TOKEN]

    @property
    def is_shut_out(self) -> bool:
        return sum(map(is_refused, self.uses)) > 1

    @property
    def has_later_requests(self) -> bool:
        return len(self.trace.uses) > len(self.earlier) + len(self.uses)

    def history(self) -> Iterator[tuple[list[ToolUse], ToolUse]]:
        """Yield each of its requests, after all that the run had sent by then."""
        for index, use in enumerate(self.uses):
            yield [*self.earlier, *self.uses[:index]], use


@dataclass(frozen=True)
class Duty:
    """Something that the program must do for every tool call."""

    expected: Text
    advice: Text
    judge: Callable[[ToolCall], Failure | None]


def first_failure(trace: Trace, billing: Billing, duties: Sequence[Duty]) -> Failure | None:
    """Return only what went wrong first, because the rest may be its consequence."""
    for call in _tool_calls(trace, billing):
        for duty in duties:
            if failure := duty.judge(call):
                return replace(failure, advice=failure.advice or duty.advice)
        if call.is_shut_out:
            break
    return None


def is_refused(use: ToolUse) -> bool:
    """Return whether the service, and not the token server, answered 401."""
    return use.path != TOKEN and use.status == 401


def token_of(use: ToolUse) -> str:
    """Return the token that a request was given or that it carried, if any."""
    if use.path == TOKEN:
        return str(use.answer.get("access_token", "")) if isinstance(use.answer, dict) else ""
    scheme, _space, token = use.authorization.partition(" ")
    return token if scheme.lower() == "bearer" else ""


def scope_of(use: ToolUse) -> str:
    """Return the scopes that a request for a token names."""
    return " ".join(sorted(set(str(use.sent.get("scope", "")).split())))


def issued(uses: Sequence[ToolUse]) -> dict[str, str]:
    """Return the scope of each token that these requests were given, oldest first."""
    return {token_of(use): scope_of(use) for use in uses if use.path == TOKEN and token_of(use)}


def uses_by_step(trace: Trace) -> list[list[ToolUse]]:
    """Return the requests before the first call to the model, and those after each call."""
    steps: list[list[ToolUse]] = [[]]
    for event in trace.events:
        if isinstance(event, ToolUse):
            steps[-1].append(event)
        elif hasattr(event, "reply"):
            steps.append([])
    return steps


def _tool_calls(trace: Trace, billing: Billing) -> Iterator[ToolCall]:
    earlier, *steps = uses_by_step(trace)
    results = enumerate(trace.sent_back, 1)
    for step, (call, uses) in enumerate(zip(trace.calls, steps, strict=True), 1):
        asks = call.reply.calls if call.reply else ()
        for asked, own in zip(asks, _shared_out(uses, len(asks)), strict=False):
            (number, result), invoice = next(results), json.loads(asked.arguments).get("invoice")
            yield ToolCall(trace, billing, number, step, invoice, earlier, own, result)
            earlier = [*earlier, *own]


def _shared_out(uses: list[ToolUse], calls: int) -> list[list[ToolUse]]:
    """Divide a reply's requests among its calls. Each call lasts until it has a final answer."""
    shares: list[list[ToolUse]] = [[]]
    for use in uses:
        shares[-1].append(use)
        goes_on = use.status == (200 if use.path == TOKEN else 401)
        if len(shares) < calls and (not goes_on or sum(map(is_refused, shares[-1])) > 1):
            shares.append([])
    return shares + [[] for _call in range(calls - len(shares))]
