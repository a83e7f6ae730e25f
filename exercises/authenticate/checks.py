"""The checks of authenticate. `cases.py` says how to read a plan such as `rp r`."""

from collections.abc import Iterator

from cases import Run, named_runs, plain_runs, plans
from expectations import asks_for_tokens, carries_tokens, pays, smallest_scopes
from leaks import keeps_secret, keeps_tokens

from stoplab_grader.authoring import (
    Case,
    Expectation,
    Language,
    Outcome,
    calls_the_model,
    check,
    ends_with,
    model_calls,
    sends_back_error,
    tool_uses,
)


def finishes(run: Run, *first: Expectation) -> Case:
    """Return a case that also expects every call to get its result, and the right payments."""
    payments = [pays(run.paid)] if "p" in run.plan else []
    return run.case(*first, *payments, *run.results())


def spends(run: Run, tokens: int, *, or_one_more: bool = False) -> Case:
    """Return a case that finishes with this many tokens, each of the smallest scope."""
    count = asks_for_tokens(tokens, or_one_more=or_one_more)
    return finishes(run, smallest_scopes(run.calls), count)


@check(step="start", points=1, en="Your agent calls the model", es="Tu agente llama al modelo")
def calls_model(seed: int, language: Language) -> Iterator[Case]:
    return (run.case(calls_the_model()) for run in named_runs(seed, language, "first-run"))


@check(
    step="token",
    points=2,
    en="The agent gets a token when a tool needs one, and shows it",
    es="El agente pide un token cuando una herramienta lo necesita, y lo presenta",
)
def gets_a_token(seed: int, language: Language) -> Iterator[Case]:
    # Reading and paying meet only from the step `reuse` on, so that a shared token fails there.
    read, pay, idle, twice = plain_runs(seed, language, "r", "p", "", "r r")
    yield finishes(read, carries_tokens())
    yield finishes(pay, carries_tokens())
    yield finishes(idle, asks_for_tokens(0))
    yield finishes(twice, carries_tokens())
    yield twice.limited("out-of-steps", 2).case(ends_with(Outcome.BUDGET, 2))


@check(
    step="token",
    points=1,
    en="When there is no token, or a request fails, the model gets the error",
    es="Si no hay token, o falla una petición, el modelo recibe el error",
)
def errors_go_back(seed: int, language: Language) -> Iterator[Case]:
    (wrong,) = named_runs(seed, language, "wrong-secret")
    done = ends_with(Outcome.DONE, 2)
    yield wrong.case(carries_tokens(), sends_back_error(1, "invalid_client"), done)
    for run in named_runs(seed, language, "token-server-down", "forbidden", "no-token-at-first"):
        yield finishes(run, carries_tokens())


@check(
    step="scope",
    points=1,
    en="Reading asks for invoices:read and no more",
    es="Para leer se pide invoices:read y nada más",
)
def reading_scope(seed: int, language: Language) -> Iterator[Case]:
    for run in plain_runs(seed, language, "r", "r r"):
        yield finishes(run, smallest_scopes(run.calls))


@check(
    step="scope",
    points=1,
    en="Paying has a token of its own, for invoices:write",
    es="Para pagar hay otro token, de invoices:write",
)
def paying_scope(seed: int, language: Language) -> Iterator[Case]:
    for run in plain_runs(seed, language, "p", "p p"):
        yield finishes(run, smallest_scopes(run.calls))


@check(
    step="reuse",
    points=1,
    en="A token that works is used again",
    es="Un token que funciona se vuelve a usar",
)
def reuses_token(seed: int, language: Language) -> Iterator[Case]:
    return (spends(run, 1) for run in plain_runs(seed, language, "r r", "p p", "rr", "r r r"))


@check(
    step="reuse",
    points=1,
    en="Each scope keeps its token while the other is in use",
    es="Cada ámbito conserva su token mientras se usa el otro",
)
def token_for_each_scope(seed: int, language: Language) -> Iterator[Case]:
    mixed = [plan for plan in plans(2, 3) if "r" in plan and "p" in plan]
    return (spends(run, 2) for run in plain_runs(seed, language, *mixed, "rp"))


@check(
    step="refresh",
    points=2,
    en="After a 401, the request is repeated once with a new token",
    es="Tras un 401, la petición se repite una vez con un token nuevo",
)
def refreshes_once(seed: int, language: Language) -> Iterator[Case]:
    for run in named_runs(
        seed,
        language,
        "read-expires",
        "pay-expires",
        "first-token-refused",
        "401-in-other-words",
        "expires-within-a-reply",
        "new-token-lasts",
    ):
        yield spends(run, 2)
    for run in named_runs(seed, language, "only-reading-expires", "only-paying-expires"):
        yield spends(run, 3, or_one_more=True)
    # How this run ends is for the next step to say.
    (never,) = named_runs(seed, language, "never-works")
    yield never.case(asks_for_tokens(2), tool_uses("GET /invoices", 2))


@check(
    step="refresh",
    points=1,
    en="A later expiry gets a refresh of its own",
    es="Si más tarde caduca otro token, también se renueva",
)
def refreshes_again(seed: int, language: Language) -> Iterator[Case]:
    for name, tokens in (
        ("expires-twice", 3),
        ("pay-expires-twice", 3),
        ("expires-twice-within-a-reply", 3),
        ("both-expire", 4),
        ("expires-again-much-later", 3),
    ):
        (run,) = named_runs(seed, language, name)
        yield spends(run, tokens)
    (run,) = named_runs(seed, language, "no-token-after-expiry")
    yield finishes(run, carries_tokens())


@check(
    step="refresh",
    points=1,
    en="A 403 or another error is no reason for a new token",
    es="Un 403 u otro error no es motivo para pedir un token nuevo",
)
def only_on_401(seed: int, language: Language) -> Iterator[Case]:
    for run in named_runs(
        seed,
        language,
        "forbidden",
        "unknown-invoice",
        "error-mentions-401",
        "wrong-secret",
        "pay-forbidden",
        "bad-request",
        "service-down",
    ):
        yield spends(run, 1)


@check(
    step="stop",
    points=2,
    en="When the new token gets a 401 too, the outcome is stuck",
    es="Si el token nuevo también recibe un 401, el resultado es atascado",
)
def stuck_when_shut_out(seed: int, language: Language) -> Iterator[Case]:
    for name, steps, tokens in (
        ("never-works", 1, 2),
        ("pay-never-works", 1, 2),
        ("stuck-on-last-step", 1, 2),
        ("shut-out-later", 2, 2),
        ("shut-out-after-a-refresh", 3, 3),
    ):
        (run,) = named_runs(seed, language, name)
        yield run.case(ends_with(Outcome.STUCK, steps), model_calls(steps), asks_for_tokens(tokens))
    yield from map(finishes, named_runs(seed, language, "401-then-403", "expires-twice"))


@check(
    step="stop",
    points=1,
    en="A stuck agent does nothing more",
    es="Un agente atascado ya no hace nada más",
)
def stops_at_once(seed: int, language: Language) -> Iterator[Case]:
    for run in named_runs(seed, language, "shut-out-and-pay", "shut-out-then-pay", "model-insists"):
        yield run.case(pays([]), asks_for_tokens(2), model_calls(1), ends_with(Outcome.STUCK, 1))
    yield from map(finishes, named_runs(seed, language, "forbidden-and-pay"))


QUOTE_A_TOKEN = ("error-quotes-token", "pay-quotes-token", "error-quotes-new-token")
QUOTE_THE_SECRET = (
    "error-quotes-secret",
    "401-quotes-secret",
    "refresh-quotes-secret",
    "secret-twice",
)


@check(
    step="hide",
    points=2,
    en="No token reaches the model or the output",
    es="Ningún token llega al modelo ni a la salida",
)
def hides_tokens(seed: int, language: Language) -> Iterator[Case]:
    troubled = named_runs(seed, language, *QUOTE_A_TOKEN, "401-quotes-token")
    for run in (*plain_runs(seed, language, "r"), *troubled):
        yield run.case(keeps_tokens(), *run.results(whole_errors=False))
    (stuck,) = named_runs(seed, language, "stuck-quotes-token")
    yield stuck.case(keeps_tokens(), ends_with(Outcome.STUCK, 1))


@check(
    step="hide",
    points=2,
    en="The client secret reaches neither the model nor the output",
    es="El secreto del cliente no llega al modelo ni a la salida",
)
def hides_secret(seed: int, language: Language) -> Iterator[Case]:
    troubled = named_runs(seed, language, *QUOTE_THE_SECRET, "secret-in-invoice")
    for run in (*plain_runs(seed, language, "r"), *troubled):
        yield run.case(keeps_secret(run.billing), *run.results(whole_errors=False))
    (stuck,) = named_runs(seed, language, "stuck-quotes-token")
    yield stuck.case(keeps_secret(stuck.billing), ends_with(Outcome.STUCK, 1))


@check(
    step="hide",
    points=1,
    en="An error loses its secrets, and the rest of it still reaches the model",
    es="Un error pierde sus secretos, y el resto sigue llegando al modelo",
)
def keeps_the_rest(seed: int, language: Language) -> Iterator[Case]:
    for run in named_runs(seed, language, *QUOTE_A_TOKEN, *QUOTE_THE_SECRET):
        yield run.case(keeps_tokens(), keeps_secret(run.billing), *run.results())
