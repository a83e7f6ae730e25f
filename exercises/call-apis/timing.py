"""Expectations about time. They judge order and lower bounds, which hold on a busy machine."""

from itertools import pairwise

from help_desk import TICKETS

from stoplab_grader.authoring import Expectation, Failure, Text, Trace, holds, is_error

SHORT_TIMEOUT = 0.1
HELD_BACK = 0.8
CHANCES = 3
"""A right program that the machine freezes finds the late answer waiting when it wakes, so one
late answer proves nothing. The model asks again, and only a program that takes them all fails.
Together they are held back for well under the limit on a run."""

# Clocks and sleeps are not exact.
_SLACK = 0.9


def stops_waiting(late: str) -> Expectation:
    """Expect the model to get an error instead of the late answer, which holds `late`."""

    def judge(trace: Trace) -> Failure | None:
        results = [result for result in trace.sent_back if result is not None]
        if any(map(is_error, results)):
            return None
        if not results:
            return Failure(
                Text("The model got no result.", "El modelo no recibió nada."), "nothing"
            )
        actual = Text("The model got: {it}", "El modelo recibió: {it}").format(it=results[0][:200])
        advice = Text(
            "Give each request to a tool TIMEOUT seconds. When they run out, return an error.",
            "Dale TIMEOUT segundos a cada petición a una herramienta. Si se agotan, devuelve un "
            "error.",
        )
        waited = any(holds(result, late) for result in results)
        return Failure(actual, "waited" if waited else "no error", advice)

    expected = Text(
        "TIMEOUT is {limit} s and the answer takes {delay} s, so the model gets an error.",
        "TIMEOUT es {limit} s y la respuesta tarda {delay} s, así que el modelo recibe un error.",
    )
    return Expectation(expected.format(limit=SHORT_TIMEOUT, delay=HELD_BACK), judge)


def tries_after_a_hang(order: str) -> Expectation:
    """Expect a second try. On a busy machine it may time out too, or the first be in time."""

    def judge(trace: Trace) -> Failure | None:
        result = next(iter(trace.sent_back), None) or ""
        if holds(result, order) or (is_error(result) and len(trace.uses_of(TICKETS)) > 1):
            return None
        actual = Text(
            "The model never got the ticket. Requests: {count}.",
            "El ticket no le llegó al modelo. Peticiones: {count}.",
        )
        advice = Text(
            "A GET that gets no answer in time deserves another try, like one that gets a 500.",
            "Un GET que no recibe respuesta a tiempo merece otro intento, igual que tras un 500.",
        )
        return Failure(actual.format(count=len(trace.uses_of(TICKETS))), "no second try", advice)

    expected = Text(
        "The first try times out, so there is another.",
        "El primer intento agota el tiempo límite, así que hay otro.",
    )
    return Expectation(expected, judge)


def waits(*least: float, advice: Text) -> Expectation:
    """Expect at least these pauses, in seconds, after the failed requests for tickets."""

    def judge(trace: Trace) -> Failure | None:
        uses = trace.uses_of(TICKETS)
        gaps = [then.at - first.at for first, then in pairwise(uses) if first.status != 200]
        if len(gaps) < len(least):
            actual = Text("Repeated requests: {count}.", "Peticiones repetidas: {count}.")
            return Failure(actual.format(count=len(gaps)), "too few tries")
        if all(gap >= _SLACK * wait for gap, wait in zip(gaps, least, strict=False)):
            return None
        actual = Text("Seconds waited: {it}", "Segundos de espera: {it}")
        return Failure(actual.format(it=", ".join(f"{gap:.2f}" for gap in gaps)), "early", advice)

    expected = Text(
        "Seconds to wait after each failed try, at least: {it}",
        "Segundos de espera tras cada intento fallido, como mínimo: {it}",
    )
    return Expectation(expected.format(it=", ".join(f"{wait:g}" for wait in least)), judge)
