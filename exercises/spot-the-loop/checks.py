"""The checks of spot-the-loop. A case is named after the model's replies: see `replies.py`."""

from collections.abc import Iterator
from dataclasses import replace

from cases import case_of, cases_of, every_pattern

from stoplab_grader.authoring import Case, Language, Outcome, calls_the_model, check


@check(step="watch", points=1, en="Your agent calls the model", es="Tu agente llama al modelo")
def calls_model(seed: int, language: Language) -> Iterator[Case]:
    yield replace(case_of("send-forever", seed, language), expect=(calls_the_model(),))


@check(
    step="nudge",
    points=2,
    en="The same call twice in a row gets a nudge",
    es="La misma llamada dos veces seguidas recibe un aviso",
)
def repeat_is_nudged(seed: int, language: Language) -> Iterator[Case]:
    short = every_pattern(1, 2, 3, outcome=Outcome.DONE)
    failing = "unknown-unknown-answer broken-broken-answer"
    return cases_of(f"answer {short} {failing}", seed, language)


@check(
    step="nudge",
    points=1,
    en="The same tool with other arguments is not a loop",
    es="La misma herramienta con otros argumentos no es un bucle",
)
def batch_work(seed: int, language: Language) -> Iterator[Case]:
    return cases_of("send-send2-answer a-b-c-d-d-answer", seed, language)


@check(
    step="nudge",
    points=1,
    en="A step with several calls has one footprint",
    es="Un paso con varias llamadas deja una sola huella",
)
def several_calls(seed: int, language: Language) -> Iterator[Case]:
    return cases_of("aa-answer ab-ab-answer ab-ac-answer ac-bc-answer", seed, language)


@check(
    step="stop",
    points=2,
    en="After the nudge, a second loop is stuck, and a model that recovers goes on",
    es="Tras el aviso, un segundo bucle es atascado, y un modelo que rectifica sigue",
)
def second_loop(seed: int, language: Language) -> Iterator[Case]:
    stuck = every_pattern(3, 4, outcome=Outcome.STUCK)
    recovers = every_pattern(4, outcome=Outcome.DONE)
    return cases_of(f"{stuck} {recovers} send-forever", seed, language)


@check(
    step="stop",
    points=1,
    en="On the last allowed step, a first loop is budget and a second is stuck",
    es="En el último paso permitido, el primer bucle es presupuesto y el segundo, atascado",
)
def last_step(seed: int, language: Language) -> Iterator[Case]:
    for pattern, steps in ("a-a-answer", 2), ("a-a-answer", 3), ("a-a-a", 3):
        yield case_of(pattern, seed, language, steps=steps)


@check(
    step="progress",
    points=2,
    en="The same call is a loop only when its result is the same too",
    es="La misma llamada solo es un bucle si también devuelve lo mismo",
)
def polling(seed: int, language: Language) -> Iterator[Case]:
    return cases_of(
        "job10-job100-answer job10-job10-job10 job10-job40-job40-job40 "
        "job10-job40-job70-job100-answer job10-job10-job40-job100-answer",
        seed,
        language,
    )


@check(
    step="progress",
    points=1,
    en="Arguments are compared as data, whatever their spacing and order",
    es="Los argumentos se comparan como datos, sin mirar espacios ni orden",
)
def same_arguments(seed: int, language: Language) -> Iterator[Case]:
    return cases_of(
        "a-spaced-answer send-reordered-answer broken-broken2-answer a-spaced-a", seed, language
    )


@check(
    step="cycle",
    points=1,
    en="A-B-A-B is a loop, and what only resembles it is not",
    es="A-B-A-B es un bucle, y lo que solo se le parece no lo es",
)
def cycle(seed: int, language: Language) -> Iterator[Case]:
    return cases_of(
        "a-b-a-b-answer a-b-a-c-answer a-b-c-b-answer job10-a-job40-a-answer c-a-b-a-b-answer "
        "a-b-c-a-b-c-answer",
        seed,
        language,
    )


@check(
    step="cycle",
    points=1,
    en="Cycles and repeats share the run's one nudge",
    es="Ciclos y repeticiones comparten el único aviso de la ejecución",
)
def cycle_shares_the_nudge(seed: int, language: Language) -> Iterator[Case]:
    return cases_of("a-b-forever a-b-a-b-b a-a-b-a-b a-b-a-b-c-answer", seed, language)


@check(
    step="empty",
    points=2,
    en="An empty reply is a loop, not an answer",
    es="Una respuesta vacía es un bucle, no una respuesta final",
)
def empty_reply(seed: int, language: Language) -> Iterator[Case]:
    return cases_of(
        "empty-answer blank-answer empty-empty a-empty-answer a-empty-a-answer", seed, language
    )


@check(
    step="empty",
    points=1,
    en="An empty reply follows the same stop rules as any other loop",
    es="Una respuesta vacía sigue las mismas reglas de parada que cualquier bucle",
)
def empty_shares_the_rules(seed: int, language: Language) -> Iterator[Case]:
    yield from cases_of("cut a-a-empty empty-a-a empty-a-empty", seed, language)
    yield case_of("a-empty-answer", seed, language, steps=2)


@check(
    step="tokens",
    points=2,
    en="The run stops when its tokens reach MAX_TOKENS",
    es="La ejecución se detiene cuando sus tokens llegan a MAX_TOKENS",
)
def token_budget(seed: int, language: Language) -> Iterator[Case]:
    for tokens in 200, 700, 800, 801, 3000:
        yield case_of("a-b-c-answer", seed, language, tokens=tokens)


@check(
    step="tokens",
    points=2,
    en="Done and stuck come before the token budget, and a nudge does not",
    es="Terminado y atascado van antes que el presupuesto de tokens; el aviso, no",
)
def order(seed: int, language: Language) -> Iterator[Case]:
    for pattern, tokens in (
        ("a-answer", 700),
        ("a-cut", 700),
        ("empty-answer", 200),
        ("empty-empty", 700),
        ("a-a-answer", 700),
        ("empty-a-answer", 700),
        ("a-a-a", 1400),
    ):
        yield case_of(pattern, seed, language, tokens=tokens)
