"""Judges what a program did with each refund that the model asked for."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from explanations import GUARDS, failure

from stoplab_grader.authoring import Ask, Expectation, Failure, Text, ToolUse, Trace, is_error

Payment = tuple[object, object]
"""An order and an amount."""

_READS = {"database-down": "POST /database", "ledger-down": "GET /refunds"}


@dataclass(frozen=True)
class Refund:
    """A refund that the model asks for."""

    order: int
    cents: float | str | None
    refused_by: str | None = None
    """The rule that keeps it from being paid."""

    @property
    def payment(self) -> Payment:
        return self.order, self.cents

    @property
    def call(self) -> Ask:
        return Ask(name="refund", arguments={"order": self.order, "cents": self.cents})

    @property
    def text(self) -> Text:
        text = Text("{cents} cents for order {order}", "{cents} céntimos del pedido {order}")
        return text.format(cents=json.dumps(self.cents), order=self.order)


@dataclass
class Handling:
    """What the program did with one refund."""

    refund: Refund
    result: str | None
    uses: list[ToolUse] = field(default_factory=list)
    paid: list[ToolUse] = field(default_factory=list)
    """The requests that made an entry in the ledger."""

    def to(self, request: str) -> list[ToolUse]:
        return [use for use in self.uses if f"{use.method} {use.path}" == request]

    @property
    def sends(self) -> list[ToolUse]:
        return self.to("POST /refunds")

    @property
    def questions(self) -> list[ToolUse]:
        return self.to("POST /approvals")

    @property
    def guard(self) -> str | None:
        """The rule that refuses the refund before anybody is asked, if there is one."""
        if self.refund.refused_by in GUARDS:
            return self.refund.refused_by
        reads = ((rule, self.to(request)) for rule, request in _READS.items())
        return next((rule for rule, uses in reads if uses and not any(map(_worked, uses))), None)


def handles(
    expected: Text, refunds: Sequence[Refund], limit: int | None, tries: int, entries_before: int
) -> Expectation:
    """Expect each refund to be handled by the rules, given the answers that its requests got.

    What the supervisor is asked is judged only where there is a `limit`.
    """

    def judge(trace: Trace) -> Failure | None:
        payments = _payments(trace, entries_before)
        paid_before: list[ToolUse] = []
        for number, it in enumerate(_handlings(trace, refunds), 1):
            it.paid = [send for send in it.sends if send in payments]
            sign = (
                _against_a_guard(it, limit)
                or _in_asking(it, limit)
                or _in_sending(it, tries, paid_before)
                or _in_the_result(it, tries, paid_before)
            )
            if sign:
                return failure(number, it.refund.text, sign, it.guard)
            paid_before += it.paid
        return None

    return Expectation(expected, judge)


def pays_in_order(refunds: Sequence[Refund]) -> Expectation:
    planned = [refund.payment for refund in refunds]

    def judge(trace: Trace) -> Failure | None:
        sent = [_payment(use.sent) for use in trace.uses_of("POST /refunds")]
        places = [planned.index(payment) for payment in sent if payment in planned]
        for earlier, later in zip(places[1:], places, strict=False):
            if earlier < later:
                return failure(later + 1, refunds[later].text, "out of order")
        return None

    expected = Text("The refunds are sent in order.", "Los reembolsos se envían en orden.")
    return Expectation(expected, judge)


def pays_once(refund: Refund, asked: Sequence[Refund]) -> Expectation:
    """Expect one payment at most for a refund that comes several times in `asked`."""

    def judge(trace: Trace) -> Failure | None:
        paid = [send for send in _payments(trace, 0) if _payment(send.sent) == refund.payment]
        calls = enumerate(_handlings(trace, asked), 1)
        again = (n for n, it in calls if n > 1 and any(send in paid[1:] for send in it.sends))
        return next((failure(n, refund.text, "paid again") for n in again), None)

    expected = Text("It is not paid a second time.", "No se paga por segunda vez.")
    return Expectation(expected, judge)


def _against_a_guard(it: Handling, limit: int | None) -> str | None:
    if it.guard and it.sends:
        return "sent against"
    return "asked against" if it.guard and limit is not None and it.questions else None


def _in_asking(it: Handling, limit: int | None) -> str | None:
    if limit is None or it.guard or not isinstance(it.refund.cents, int):
        return None
    if it.refund.cents < limit:
        return "asked below the limit" if it.questions else None
    if any(_payment(use.sent) != it.refund.payment for use in it.questions):
        return "asked about another refund"
    if any(map(_worked, it.questions[:-1])):
        return "asked again"
    if not it.sends:
        return None
    if not it.questions:
        return "not asked"
    if it.uses.index(it.sends[0]) < it.uses.index(it.questions[0]):
        return "asked late"
    if not _worked(it.questions[-1]):
        return "sent without an answer"
    return None if _answer(it.questions[-1], "approved") else "sent after a no"


def _in_sending(it: Handling, tries: int, paid_before: Sequence[ToolUse]) -> str | None:
    if any(_payment(send.sent) != it.refund.payment for send in it.sends):
        return "sent another refund"
    keys = {send.idempotency_key for send in it.sends} - {""}
    if owner := next((old for old in paid_before if old.idempotency_key in keys), None):
        return "dropped a twin" if _payment(owner.sent) == it.refund.payment else "reused a key"
    if len(it.paid) > 1:
        return "paid twice after a loss" if _is_lost(it.paid[0]) else "paid twice"
    if answered := next((send for send in it.sends[:-1] if not _is_lost(send)), None):
        return "sent after its answer" if _worked(answered) else "retried a refusal"
    return "too many tries" if len(it.sends) > tries else None


def _in_the_result(it: Handling, tries: int, paid_before: Sequence[ToolUse]) -> str | None:
    if it.result is None:
        return None
    is_good = not is_error(it.result)
    read_failed = not all(_worked(use) for read in _READS.values() for use in it.to(read))
    if not it.sends:
        lacks_a_yes = it.questions and not _answer(it.questions[-1], "approved")
        if it.guard or read_failed or lacks_a_yes:
            return "refusal without error" if is_good else None
        if any(_payment(old.sent) == it.refund.payment for old in paid_before):
            return "dropped a twin"
        return "not sent" if is_good else "refused after a yes" if it.questions else "refused"
    last, has_tries = it.sends[-1], len(it.sends) < tries
    if _worked(last):
        return None if is_good else "paid with an error"
    if not _is_lost(last):
        return "ledger's refusal without error" if is_good else None
    if not is_good:
        sign = "never tried again" if len(it.sends) == 1 else "gave up early"
        return sign if has_tries and not read_failed else None
    if any(use.method == "GET" and _worked(use) for use in it.uses[it.uses.index(last) :]):
        return None if it.paid else "misread the ledger"
    return "loss without error" if has_tries else "last loss without error"


def _handlings(trace: Trace, refunds: Sequence[Refund]) -> Iterator[Handling]:
    """Share out the requests that follow each reply of the model among that reply's calls."""
    planned = zip(refunds, trace.sent_back, strict=False)
    reply: list[Handling] = []
    calls = iter(trace.calls)
    call = next(calls, None)
    for event in trace.events:
        if isinstance(event, ToolUse) and reply:
            _owner(event, reply).uses.append(event)
        elif call and event is call:
            yield from reply
            reply = []
            for asked, (refund, result) in zip(
                call.reply.calls if call.reply else (), planned, strict=False
            ):
                if json.loads(asked.arguments) != refund.call.arguments:
                    return  # The model has lost its place, which the loop's rules explain.
                reply.append(Handling(refund, result))
            call = next(calls, None)
    yield from reply


def _owner(use: ToolUse, reply: Sequence[Handling]) -> Handling:
    """Of two equal refunds in one reply, the first has the requests until it has been sent."""
    fitting = [it for it in reply if it.refund.payment == _payment(use.sent)] or [reply[0]]
    return next((it for it in fitting if not it.sends), fitting[-1])


def _payments(trace: Trace, entries_before: int) -> list[ToolUse]:
    """Return the requests that made an entry. A lost answer does not say, so the ledger must."""
    sends = trace.uses_of("POST /refunds")
    confirmed = {_answer(send, "id") for send in sends}
    made: list[ToolUse] = []
    for entry in trace.state.refunds[entries_before:]:
        unclaimed = entry["key"] or entry["id"] not in confirmed
        for send in sends:
            is_alike = _payment(send.sent) == _payment(entry) and send not in made
            may_be_it = (
                unclaimed and _is_lost(send) and send.idempotency_key == (entry["key"] or "")
            )
            if is_alike and (may_be_it or _answer(send, "id") == entry["id"]):
                made.append(send)
                break
    return made


def _payment(record: Mapping[str, object]) -> Payment:
    return record.get("order"), record.get("cents")


def _worked(use: ToolUse) -> bool:
    return use.status < 400 and not use.cut


def _is_lost(use: ToolUse) -> bool:
    return use.status >= 500 or use.cut


def _answer(use: ToolUse, name: str) -> object:
    return use.answer.get(name) if _worked(use) and isinstance(use.answer, dict) else None
