"""The checks, in the order of the steps. Each yields its cases, smallest first."""

from collections.abc import Iterator
from random import Random

from stoplab_grader.authoring import (
    Case,
    CaseBuilder,
    Language,
    Outcome,
    calls_the_model,
    check,
    ends_with,
)


@check(
    step="ask",
    points=1,
    rules=["ask"],
    en="Your agent calls the model",
    es="Tu agente llama al modelo",
)
def calls_model(seed: int, language: Language) -> Iterator[Case]:
    yield CaseBuilder(language).case("greeting", calls_the_model(), replies=["Hello"])


@check(
    step="silence",
    points=4,
    rules=["silence", "answer", "result-line"],
    en="An answer is done, and silence is stuck",
    es="Una respuesta es terminado, y el silencio es atascado",
)
def silence(seed: int, language: Language) -> Iterator[Case]:
    build = CaseBuilder(language)
    number = Random(seed).randint(10, 99)  # The seed may change only what no rule depends on.
    yield build.case("answer", ends_with(Outcome.DONE, 1), replies=[str(number)]).marks("answer")
    yield build.case("nothing", ends_with(Outcome.STUCK, 1), replies=[""])
    yield build.case("spaces", ends_with(Outcome.STUCK, 1), replies=["  \n"])
