"""Expectations about a whole run."""

from collections.abc import Sequence
from dataclasses import replace

from billing import TOKEN, Billing
from tool_calls import Duty, first_failure, uses_by_step

from stoplab_grader.authoring import (
    Case,
    Expectation,
    Failure,
    Outcome,
    Text,
    Trace,
    ends_without,
)


def meets(billing: Billing, duties: Sequence[Duty], ending: Expectation | None) -> Expectation:
    """Expect these duties to be met in every tool call, and then this ending."""

    def judge(trace: Trace) -> Failure | None:
        failure = _ahead_of_time(trace) or first_failure(trace, billing, duties)
        return failure or (ending.failure_in(trace) if ending else None)

    texts = (each.expected for each in (*duties, ending) if each)
    return Expectation(Text.join(*texts, separator="\n"), judge)


def _ahead_of_time(trace: Trace) -> Failure | None:
    asked = [False, *(bool(call.reply and call.reply.calls) for call in trace.calls)]
    steps = zip(asked, uses_by_step(trace), strict=True)
    if not any(use.path == TOKEN for has_calls, uses in steps if not has_calls for use in uses):
        return None
    actual = Text(
        "You asked for a token when no tool call was waiting for one.",
        "Has pedido un token sin que ninguna herramienta lo necesitara.",
    )
    advice = Text(
        "Ask from within the tool call, just before its request.",
        "Pídelo dentro de la llamada a la herramienta, justo antes de su petición.",
    )
    return Failure(actual, "ahead of time", advice, rule="when-needed")


def runs_in_order(invoices: Sequence[int | None]) -> Expectation:
    """Expect the second reply's requests in the order of these invoices. None is a reading."""

    def judge(trace: Trace) -> Failure | None:
        uses = (use for step in uses_by_step(trace)[2:3] for use in step if use.path != TOKEN)
        sent = dict.fromkeys(use.sent.get("invoice") for use in uses)
        if [each for each in sent if each in invoices] == [e for e in invoices if e in sent]:
            return None
        actual = Text("The requests came in another order.", "Las peticiones van en otro orden.")
        advice = Text(
            "Finish each tool call before you start the next.",
            "Termina cada llamada a una herramienta antes de empezar la siguiente.",
        )
        return Failure(actual, "out of order", advice)

    expected = Text(
        "The requests come in the order of the tool calls.",
        "Las peticiones van en el orden de las llamadas.",
    )
    return Expectation(expected, judge, "in-order")


def unless_shut_out(case: Case) -> Case:
    """Return a case of the loop that excuses being stuck for want of a token that works.

    That is no fault of the loop, and the next check says what is wrong with the token.
    """
    (loop,) = case.expect

    def judge(trace: Trace) -> Failure | None:
        is_stuck = not ends_without(Outcome.DONE, Outcome.BUDGET).failure_in(trace)
        if is_stuck and trace.uses and trace.uses[-1].status != 200:
            return None
        return loop.failure_in(trace)

    return replace(case, expect=(replace(loop, judge=judge),))
