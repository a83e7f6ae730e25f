"""The checks of spot-the-loop. A case is named after the model's replies: see `replies.py`."""

from collections.abc import Iterator
from dataclasses import replace

from cases import case_of, cases_of, changing_error_case, loop_cases_of

from stoplab_grader.authoring import Case, Language, calls_the_model, check


@check(
    step="watch",
    points=1,
    rules=["task"],
    en="Your agent calls the model",
    es="Tu agente llama al modelo",
)
def calls_model(seed: int, language: Language) -> Iterator[Case]:
    yield replace(case_of("send-forever", seed, language), expect=(calls_the_model(),))


@check(
    step="watch",
    points=1,
    rules=[
        *("answer", "task", "history", "tools", "run-calls", "results", "error-word"),
        *("steps", "cut-off", "budget", "result-line", "stops"),
    ],
    en="Your agent keeps the basic rules for messages, tool calls, steps and outcomes",
    es="Tu agente cumple las reglas básicas de mensajes, herramientas, pasos y resultados",
)
def agent_loop(seed: int, language: Language) -> Iterator[Case]:
    yield from loop_cases_of(seed, language)
    yield from cases_of(
        "accent+symbols70+quotes-answer unknown-down-refused+a-answer broken-answer "
        "notool-missing-listed-answer nothing-answer",
        seed,
        language,
    )


@check(
    step="nudge",
    points=1,
    rules=["repeat", "nudge", "nudge-place", "ids-and-text", "failed-calls"],
    en="The same call twice in a row gets a nudge, after its result",
    es="La misma llamada dos veces seguidas se contesta y recibe un aviso",
)
def repeat_is_nudged(seed: int, language: Language) -> Iterator[Case]:
    return cases_of(
        "a-a-answer a-b-b-answer say-say2-answer unknown-unknown-answer broken-broken-answer",
        seed,
        language,
    )


@check(
    step="nudge",
    points=1,
    rules=["only-loops", "same-call"],
    en="Work that is not a loop goes on, with no nudge",
    es="El trabajo que no es un bucle sigue adelante, sin aviso",
)
def batch_work(seed: int, language: Language) -> Iterator[Case]:
    return cases_of(
        "a-b-a-answer send-send2-answer broken-brokenjob-answer a-b-c-send-send-answer",
        seed,
        language,
    )


@check(
    step="nudge",
    points=1,
    rules=["footprint", "within-a-step"],
    en="A step with several calls has one footprint",
    es="Un paso con varias llamadas deja una sola huella",
)
def several_calls(seed: int, language: Language) -> Iterator[Case]:
    return cases_of(
        "aa-answer ab-ab-answer ab-ba-answer ab-a-aa-answer abc-abd-acd-bcd-answer", seed, language
    )


@check(
    step="stop",
    points=2,
    rules=["one-nudge", "keeps-footprints"],
    en="A run has one nudge, and a second loop is stuck",
    es="Cada ejecución tiene un solo aviso, y el segundo bucle es atascado",
)
def second_loop(seed: int, language: Language) -> Iterator[Case]:
    return cases_of("a-a-a a-a-b-b a-b-b-a-answer a-a-b-c-d-a-a send-forever", seed, language)


@check(
    step="stop",
    points=1,
    rules=["no-extra-step", "order"],
    en="The last allowed step can be done or stuck, but a first loop there is budget",
    es="El último paso puede ser terminado o atascado, pero un primer bucle es presupuesto",
)
def last_step(seed: int, language: Language) -> Iterator[Case]:
    for pattern, steps in ("a-a-answer", 2), ("a-a-answer", 3), ("a-a-a", 3):
        yield case_of(pattern, seed, language, steps=steps)


@check(
    step="progress",
    points=2,
    rules=["same-call"],
    en="The same call is a loop only when its result is the same too",
    es="La misma llamada solo es un bucle si también devuelve lo mismo",
)
def polling(seed: int, language: Language) -> Iterator[Case]:
    yield from cases_of(
        "job10-job40-job70-job100-answer job10-job40-job40-job40 job10-job10-job40-answer "
        "a-warmer-slow41-slow40-answer a+job10+b-a+job40+b-answer",
        seed,
        language,
    )
    yield changing_error_case(seed, language)


@check(
    step="progress",
    points=1,
    rules=["arguments-as-data", "broken-arguments"],
    en="Arguments are compared as data, or as text if they are not valid JSON",
    es="Los argumentos se comparan como datos, o como texto si no son JSON válido",
)
def same_arguments(seed: int, language: Language) -> Iterator[Case]:
    return cases_of(
        "a-spaced-escaped send-reordered-answer broken-broken2-answer "
        "send-gaps-shout-long-long2-answer",
        seed,
        language,
    )


@check(
    step="cycle",
    points=1,
    rules=["cycle", "only-loops", "nudge"],
    en="A-B-A-B gets a nudge, and what only resembles it does not",
    es="A-B-A-B recibe un aviso, y lo que solo se le parece, no",
)
def cycle(seed: int, language: Language) -> Iterator[Case]:
    return cases_of(
        "a-b-a-b-answer a-b-a-c-a-answer c-a-b-a-b-answer a-bc-spaced-bc-answer "
        "job10-a-job40-a-job70-answer a-b-c-a-b-c-answer",
        seed,
        language,
    )


@check(
    step="cycle",
    points=1,
    rules=["one-nudge", "keeps-footprints"],
    en="Cycles and repeats share the run's one nudge",
    es="Ciclos y repeticiones comparten el único aviso de la ejecución",
)
def cycle_shares_the_nudge(seed: int, language: Language) -> Iterator[Case]:
    return cases_of("a-b-forever a-b-a-b-b a-a-b-a-b a-a-b-c-b-c a-b-a-b-c-answer", seed, language)


@check(
    step="empty",
    points=2,
    rules=["empty", "empty-footprint", "nudge"],
    en="An empty reply is no answer: it leaves a footprint and gets a nudge",
    es="Una respuesta vacía no es la final: deja una huella y recibe un aviso",
)
def empty_reply(seed: int, language: Language) -> Iterator[Case]:
    return cases_of(
        "empty-answer blank-a-answer null-answer empty-empty a-empty-a-answer pause-answer",
        seed,
        language,
    )


@check(
    step="empty",
    points=1,
    rules=["one-nudge", "cut-off", "no-extra-step"],
    en="An empty reply follows the same stop rules as any other",
    es="Una respuesta vacía sigue las mismas reglas de parada que las demás",
)
def empty_shares_the_rules(seed: int, language: Language) -> Iterator[Case]:
    yield from cases_of("cut a-a-empty empty-a-a empty-a-empty", seed, language)
    yield case_of("a-empty-answer", seed, language, steps=2)
    yield case_of("empty-empty", seed, language, steps=2)


@check(
    step="tokens",
    points=2,
    rules=["tokens"],
    en="The run stops when its tokens reach MAX_TOKENS",
    es="La ejecución se detiene cuando sus tokens llegan a MAX_TOKENS",
)
def token_budget(seed: int, language: Language) -> Iterator[Case]:
    for tokens in 200, 700, 800, 801:
        yield case_of("a-b-c-answer", seed, language, tokens=tokens)
    yield case_of("ab-c-d-e-f-g-h-answer", seed, language, tokens=6301)


@check(
    step="tokens",
    points=2,
    rules=["order", "no-extra-step", "tokens"],
    en="Every step's tokens count, but done and stuck come before the budget",
    es="Cuentan los tokens de todos los pasos, pero terminado y atascado van antes que el límite",
)
def order(seed: int, language: Language) -> Iterator[Case]:
    for pattern, tokens in (
        ("a-answer", 700),
        ("a-cut", 700),
        ("a-a-answer", 700),
        ("a-a-a", 1400),
        ("a-a-b-answer", 1400),
        ("empty-answer", 200),
        ("empty-empty", 700),
        ("empty-a-answer", 700),
    ):
        yield case_of(pattern, seed, language, tokens=tokens)
