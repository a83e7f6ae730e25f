"""Expectations about time. They judge order and lower bounds, which hold on a busy machine."""

from itertools import pairwise

from expectations import ends, has_failed
from help_desk import TICKETS
from tries import kind_of

from stoplab_grader.authoring import Expectation, Failure, Outcome, Text, Trace, holds, is_error

SHORT_TIMEOUT = 0.1
HELD_BACK = 0.8
CHANCES = 3
"""A right program that the machine freezes finds the late answer waiting when it wakes, so one
late answer proves nothing. The model asks again, and only a program that takes them all fails.
Together they are held back for well under the limit on a run."""
TINY_WAIT = 0.0002
"""Eight waits that start at this take no time. Eight of any fixed length that is enough for the
longest wait of another case take more than a run may."""

# Clocks and sleeps are not exact.
_SLACK = 0.9
_WAIT_ADVICE = {
    "back-off": Text(
        "Sleep FIRST_WAIT seconds before the second try, and twice as long before each next one.",
        "Espera FIRST_WAIT segundos antes del segundo intento, y el doble antes de cada uno más.",
    ),
    "retry-after": Text(
        "Read Retry-After from the headers of each failed answer, and sleep at least that long.",
        "Lee Retry-After en las cabeceras de cada respuesta fallida y espera al menos ese tiempo.",
    ),
}


def stops_waiting() -> Expectation:
    """Expect the model to get an error instead of the late answer."""

    def judge(trace: Trace) -> Failure | None:
        results = [result for result in trace.sent_back if result is not None]
        if not results or any(map(is_error, results)):
            return ends(Outcome.DONE, len(trace.sent_back) + 1).judge(trace)
        actual = Text("The model got: {it}", "El modelo recibió: {it}").format(it=results[0][:200])
        advice = Text(
            "Give each request to a tool TIMEOUT seconds. When they run out, return an error.",
            "Dale TIMEOUT segundos a cada petición a una herramienta. Si se agotan, devuelve un "
            "error.",
        )
        if not trace.uses:
            return Failure(actual, "nothing requested", advice, rule="results")
        if len(trace.uses) > len(results):
            return Failure(actual, "too many tries", advice, rule="max-tries")
        gaps = (call.at - use.at for use, call in zip(trace.uses, trace.calls[1:], strict=False))
        if all(gap >= _SLACK * HELD_BACK for gap in gaps):
            return Failure(actual, "waited", advice, rule="timeout")
        return Failure(actual, "time-out unmarked", advice, rule="last-error")

    expected = Text(
        "TIMEOUT is {limit} s and the answer takes {delay} s, so the model gets an error. The run "
        "ends as done.",
        "TIMEOUT es {limit} s y la respuesta tarda {delay} s, así que el modelo recibe un error. "
        "La ejecución acaba como terminado.",
    )
    return Expectation(expected.format(limit=SHORT_TIMEOUT, delay=HELD_BACK), judge)


def tries_after_a_hang(order: str) -> Expectation:
    """Expect a second try. On a busy machine it may time out too, or the first be in time."""

    def judge(trace: Trace) -> Failure | None:
        result, count = next(iter(trace.sent_back), None), len(trace.uses_of(TICKETS))
        if result is None or holds(result, order) or (is_error(result) and count > 1):
            return None
        actual = Text(
            "The model never got the ticket. Requests: {count}.",
            "El ticket no le llegó al modelo. Peticiones: {count}.",
        )
        advice = Text(
            "A GET that gets no answer in time deserves another try, like one that gets a 500.",
            "Un GET que no recibe respuesta a tiempo merece otro intento, igual que tras un 500.",
        )
        sign = "gave up after silence" if count == 1 else "ticket never came"
        return Failure(actual.format(count=count), sign, advice, rule="retry-silence")

    expected = Text(
        "The first try times out, so there is another.",
        "El primer intento agota el tiempo límite, así que hay otro.",
    )
    return Expectation(expected, judge)


def waits(*least: float, rule: str) -> Expectation:
    """Expect at least these pauses, in seconds, after the failed requests for tickets."""

    def judge(trace: Trace) -> Failure | None:
        uses = trace.uses_of(TICKETS)
        gaps = [(use, then.at - use.at) for use, then in pairwise(uses) if has_failed(use)]
        pairs = zip(gaps, least, strict=False)
        early = {kind_of(use) for (use, gap), wait in pairs if gap < _SLACK * wait}
        if not early:
            return None
        actual = Text("Seconds waited: {it}", "Segundos de espera: {it}")
        seconds = ", ".join(f"{gap:.2f}" for _use, gap in gaps)
        sign = f"{rule} cut short after {' and '.join(sorted(early))}"
        return Failure(actual.format(it=seconds), sign, _WAIT_ADVICE[rule], rule=rule)

    expected = Text(
        "Seconds to wait after each failed try, at least: {it}",
        "Segundos de espera tras cada intento fallido, como mínimo: {it}",
    )
    return Expectation(expected.format(it=", ".join(f"{wait:g}" for wait in least)), judge)
