"""The checks, in the order of the steps. Each yields its cases, smallest first."""

from collections.abc import Iterator
from random import Random

from stoplab_grader.authoring import (
    Case,
    Outcome,
    Scenario,
    calls_the_model,
    check,
    ends_with,
    script,
)


def model_says(text: str) -> Scenario:
    return Scenario(rules=script(text))


@check(step="ask", points=1, en="Your agent calls the model", es="Tu agente llama al modelo")
def calls_model(seed: int) -> Iterator[Case]:
    yield Case("greeting", model_says("Hello"), (calls_the_model(),))


@check(
    step="silence",
    points=4,
    en="An answer is done, and silence is stuck",
    es="Una respuesta es terminado, y el silencio es atascado",
)
def silence(seed: int) -> Iterator[Case]:
    number = Random(seed).randint(10, 99)  # The seed changes only what no rule turns on.
    yield Case("answer", model_says(str(number)), (ends_with(Outcome.DONE, 1),))
    yield Case("nothing", model_says(""), (ends_with(Outcome.STUCK, 1),))
    yield Case("spaces", model_says("  \n"), (ends_with(Outcome.STUCK, 1),))
