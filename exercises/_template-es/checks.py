"""Las comprobaciones, en el orden de los pasos. Cada una da sus casos, el más sencillo primero."""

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
    step="llamada",  # El paso al que pertenece.
    points=1,  # Los puntos que vale.
    rules=["llama"],  # Las reglas de la lección que corrige.
    es="Tu agente llama al modelo",  # Su título.
)
def llama_al_modelo(seed: int, language: Language) -> Iterator[Case]:
    # Un caso tiene un id, lo que se espera del programa y las respuestas del modelo (replies).
    yield CaseBuilder(language).case("saludo", calls_the_model(), replies=["Hola"])


@check(
    step="silencio",
    points=4,
    rules=["silencio", "respuesta", "result-line"],
    es="Una respuesta es terminado, y el silencio es atascado",
)
def silencio(seed: int, language: Language) -> Iterator[Case]:
    casos = CaseBuilder(language)
    numero = Random(seed).randint(10, 99)  # La semilla solo cambia lo que no afecta a las reglas.
    # ends_with espera un resultado (DONE es terminado; STUCK, atascado) tras un número de pasos.
    yield casos.case("numero", ends_with(Outcome.DONE, 1), replies=[str(numero)]).marks("respuesta")
    yield casos.case("nada", ends_with(Outcome.STUCK, 1), replies=[""])
    yield casos.case("espacios", ends_with(Outcome.STUCK, 1), replies=["  \n"])
