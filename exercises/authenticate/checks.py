"""The checks of authenticate. `cases.py` has each run, and `duties.py` judges its tool calls."""

from collections.abc import Iterator

from cases import runs
from duties import ANSWER, GO_ON, KEEP, REFRESH, REQUEST, SCOPE, SIGN_IN, STOP
from expectations import runs_in_order, unless_shut_out
from leaks import keeps_secret, keeps_tokens

from stoplab_grader.authoring import (
    Ask,
    Case,
    Language,
    calls_the_model,
    check,
    loop_cases,
    sends_back_error,
)

# Of the duties that a tool call fails, the first in its list is shown.
WORKS = (SIGN_IN, REQUEST, GO_ON)
ANSWERS = (*WORKS, ANSWER)
SCOPED = (SIGN_IN, SCOPE, REQUEST, GO_ON, ANSWER)
KEEPS = (*SCOPED, KEEP)
REFRESHES = (SIGN_IN, SCOPE, REQUEST, REFRESH, GO_ON, KEEP, ANSWER)
STOPS = (SIGN_IN, REQUEST, REFRESH, STOP, GO_ON, ANSWER)

QUOTE_A_TOKEN = (
    *("error-quotes-token", "token-twice", "pay-quotes-token", "error-quotes-new-token"),
    *("error-quotes-old-token", "token-in-invoice"),
)
QUOTE_THE_SECRET = (
    *("error-quotes-secret", "refresh-quotes-secret"),
    *("secret-twice", "secret-in-invoice"),
)
QUOTE_BOTH = ("error-quotes-them-all", "401-quotes-token", "stuck-quotes-token")


@check(
    step="start",
    points=1,
    rules=["task"],
    en="Your agent calls the model",
    es="Tu agente llama al modelo",
)
def calls_model(seed: int, language: Language) -> Iterator[Case]:
    return (run.case(calls_the_model()) for run in runs(seed, language, "first-run"))


@check(
    step="start",
    points=1,
    rules=[
        *("results", "task", "history", "tools", "in-order", "answer", "cut-off", "budget"),
        *("steps", "result-line", "stops"),
    ],
    en="The agent loop follows its rules",
    es="El bucle del agente sigue sus reglas",
)
def agent_loop(seed: int, language: Language) -> Iterator[Case]:
    (run,) = runs(seed, language, "in-order")
    (read,), mixed = run.turns
    (plain,) = runs(seed, language, "pay")
    yield from map(unless_shut_out, loop_cases(plain.builder, run.task, [read, *mixed[:3:2]]))
    first, *others = run.billing.numbers[:4]
    yield run.case(runs_in_order([first, None, *others]))


@check(
    step="token",
    points=1,
    rules=["with-token", "credentials", "when-needed", "request", "whole-answer", "error-word"],
    en="A tool gets a token when it needs one, shows it, and returns the answer",
    es="Cada herramienta pide un token cuando lo necesita, lo presenta y devuelve la respuesta",
)
def gets_a_token(seed: int, language: Language) -> Iterator[Case]:
    names = ("read", "pay", "no-tools", "read-read", "pay-pay", "long-list")
    return (run.meeting(ANSWERS) for run in runs(seed, language, *names))


@check(
    step="token",
    points=1,
    rules=["error-text", "error-word", "token-error", "ask-again", "other-status", "bad-call"],
    en="When a tool call fails, the model gets the error and the agent carries on",
    es="Si falla una herramienta, el modelo recibe el error y el agente sigue adelante",
)
def errors_go_back(seed: int, language: Language) -> Iterator[Case]:
    names = (
        *("wrong-secret", "forbidden", "no-token-at-first", "pay-forbidden", "any-reading-error"),
        *("any-token-error", "any-paying-error", "forbidden-and-pay"),
    )
    yield from (run.meeting(ANSWERS) for run in runs(seed, language, *names))
    (run,) = runs(seed, language, "pay")
    bad = [Ask(name="pay_invoice", arguments=text) for text in ('{"invoice": ', "{}")]
    replies = ([Ask(name="print_invoices"), *bad], run.answer)
    errors = (sends_back_error(number).marks("bad-call") for number in (1, 2, 3))
    yield run.builder.case("bad-calls", *errors, task=run.task, replies=replies)
    # This tool has no parameter, so a test for missing ones does not notice broken JSON.
    unreadable = (Ask(name="list_invoices", arguments="{"), run.answer)
    error = sends_back_error(1).marks("bad-call")
    yield run.builder.case("bad-reading", error, task=run.task, replies=unreadable)


@check(
    step="scope",
    points=1,
    rules=["read-scope"],
    en="Reading asks for invoices:read and no more",
    es="Para leer se pide invoices:read y nada más",
)
def reading_scope(seed: int, language: Language) -> Iterator[Case]:
    for run in runs(seed, language, "read", "read-read"):
        yield run.meeting(SCOPED)


@check(
    step="scope",
    points=1,
    rules=["pay-scope"],
    en="Paying has a token of its own, for invoices:write",
    es="Para pagar hay otro token, de invoices:write",
)
def paying_scope(seed: int, language: Language) -> Iterator[Case]:
    for run in runs(seed, language, "pay", "pay-pay"):
        yield run.meeting(SCOPED)


@check(
    step="reuse",
    points=1,
    rules=["keep-token"],
    en="A token that works is used again",
    es="Un token que funciona se vuelve a usar",
)
def reuses_token(seed: int, language: Language) -> Iterator[Case]:
    for run in runs(seed, language, "read-read", "pay-pay", "read-and-read"):
        yield run.meeting(KEEPS)


@check(
    step="reuse",
    points=1,
    rules=["keep-both"],
    en="Each scope keeps its token while the other is in use",
    es="Cada ámbito conserva su token mientras se usa el otro",
)
def token_for_each_scope(seed: int, language: Language) -> Iterator[Case]:
    for run in runs(seed, language, "read-pay-read", "long-run"):
        yield run.meeting(KEEPS)


@check(
    step="refresh",
    points=2,
    rules=["refresh"],
    en="After a 401, the request is repeated once with a new token",
    es="Tras un 401, la petición se repite una vez con un token nuevo",
)
def refreshes_once(seed: int, language: Language) -> Iterator[Case]:
    names = (
        *("read-expires", "pay-expires", "first-token-refused", "401-in-other-words"),
        *("new-token-lasts", "only-reading-expires", "only-paying-expires", "never-works"),
    )
    yield from (run.meeting(REFRESHES) for run in runs(seed, language, *names))


@check(
    step="refresh",
    points=1,
    rules=["later-401"],
    en="A later expiry gets a refresh of its own",
    es="Si más tarde caduca otro token, también se renueva",
)
def refreshes_again(seed: int, language: Language) -> Iterator[Case]:
    names = (
        *("expires-twice", "expires-twice-within-a-reply", "both-expire"),
        "no-token-after-expiry",
    )
    yield from (run.meeting(REFRESHES) for run in runs(seed, language, *names))


@check(
    step="refresh",
    points=1,
    rules=["keep-after-error"],
    en="A 403 or another error is no reason for a new token",
    es="Un 403 u otro error no es motivo para pedir un token nuevo",
)
def only_on_401(seed: int, language: Language) -> Iterator[Case]:
    names = (
        *("pay-forbidden", "any-reading-error", "any-paying-error", "other-scope-fails"),
        *("error-mentions-401", "401-then-403", "401-then-other-errors"),
    )
    yield from (run.meeting(REFRESHES) for run in runs(seed, language, *names))


@check(
    step="stop",
    points=2,
    rules=["shut-out"],
    en="When the new token gets a 401 too, the outcome is stuck",
    es="Si el token nuevo también recibe un 401, el resultado es atascado",
)
def stuck_when_shut_out(seed: int, language: Language) -> Iterator[Case]:
    names = (
        *("never-works", "pay-never-works", "stuck-on-last-step", "shut-out-later"),
        "shut-out-after-a-refresh",
    )
    yield from (run.meeting(STOPS) for run in runs(seed, language, *names))


@check(
    step="stop",
    points=1,
    rules=["nothing-more"],
    en="A stuck agent does nothing more",
    es="Un agente atascado ya no hace nada más",
)
def stops_at_once(seed: int, language: Language) -> Iterator[Case]:
    for run in runs(seed, language, "model-insists", "shut-out-and-pay"):
        yield run.meeting(STOPS)


@check(
    step="hide",
    points=2,
    rules=["hide-tokens"],
    en="No token reaches the model or the output",
    es="Ningún token llega al modelo ni a la salida",
)
def hides_tokens(seed: int, language: Language) -> Iterator[Case]:
    for run in runs(seed, language, "read", "pay", "read-expires", *QUOTE_A_TOKEN, *QUOTE_BOTH):
        yield run.meeting(WORKS, keeps_tokens())


@check(
    step="hide",
    points=2,
    rules=["hide-secret"],
    en="The client secret reaches neither the model nor the output",
    es="El secreto del cliente no llega al modelo ni a la salida",
)
def hides_secret(seed: int, language: Language) -> Iterator[Case]:
    for run in runs(seed, language, "read", "wrong-secret", *QUOTE_THE_SECRET, *QUOTE_BOTH):
        yield run.meeting(WORKS, keeps_secret(run.billing))


@check(
    step="hide",
    points=1,
    rules=["keep-the-rest"],
    en="A result loses its secrets, and the rest of it still reaches the model",
    es="Un resultado pierde sus secretos, y el resto sigue llegando al modelo",
)
def keeps_the_rest(seed: int, language: Language) -> Iterator[Case]:
    for run in runs(seed, language, *QUOTE_A_TOKEN, *QUOTE_THE_SECRET, *QUOTE_BOTH):
        yield run.meeting(ANSWERS, keeps_tokens(), keeps_secret(run.billing))
