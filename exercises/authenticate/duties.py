"""What a program must do for every tool call. Each failure is judged from the requests alone."""

from dataclasses import replace
from itertools import pairwise

from billing import INVOICES, TOKEN
from tool_calls import SCOPES, Duty, ToolCall, is_refused, issued, scope_of, token_of

from stoplab_grader.authoring import (
    Failure,
    Outcome,
    Text,
    ToolUse,
    ends_with,
    holds,
    sends_back_whole,
)


def _fails(call: ToolCall, sign: str, rule: str, en: str, es: str, it: object = "") -> Failure:
    actual = Text(f"Tool call {{number}}: {en}", f"Llamada {{number}} a una herramienta: {es}")
    return Failure(actual.format(number=call.number, it=str(it)[:80]), sign, rule=rule)


def _signs_in(call: ToolCall) -> Failure | None:
    billing = call.billing
    for before, use in call.history():
        if use.path == TOKEN:
            sent = (use.sent.get("client_id"), use.sent.get("client_secret"))
            if use.method != "POST" or use.sent.get("grant_type") != "client_credentials":
                en = "the token server could not read your request."
                es = "el servidor de tokens no ha entendido tu petición."
                return _fails(call, "no form", "credentials", en, es)
            if (
                sent != (billing.client_id, billing.secret)
                and billing.basic not in use.authorization
            ):
                en = "the token server did not get the credentials that are in the environment."
                es = "al servidor de tokens no le han llegado las credenciales del entorno."
                return _fails(call, "other credentials", "credentials", en, es)
            if "invalid_scope" in str(use.answer):
                return _wrong_scope(call, "other scope", scope_of(use))
        elif use.path in SCOPES and token_of(use) not in issued(before):
            asked = [each for each in before if each.path == TOKEN]
            sign = "sent though denied" if asked and asked[-1].status != 200 else "no token shown"
            en = "a request to {it} carried no token from the token server."
            es = "una petición a {it} no llevaba un token del servidor de tokens."
            return _fails(call, sign, "with-token", en, es, use.path)
    return None


def _sends_its_request(call: ToolCall) -> Failure | None:
    request = ("GET" if call.path == INVOICES else "POST", call.path, call.invoice)
    for number, use in enumerate(call.tries):
        if (use.method, use.path, use.sent.get("invoice")) != request:
            sign, rule = ("another repeat", "refresh") if number else ("another request", "request")
            en = "you sent a request that does not fit it: {it}"
            es = "has enviado una petición que no le corresponde: {it}"
            return _fails(call, sign, rule, en, es, f"{use.method} {use.path} {use.sent}")
    for use, following in pairwise(call.uses):
        if failure := _after_a_final_answer(call, use, following):
            return failure
    if call.tries or any(use.status != 200 for use in call.uses):
        return None
    en, es = "its request was never sent.", "su petición no se ha enviado."
    asked = [use for use in call.earlier if use.path == TOKEN]
    if not call.uses and asked and asked[-1].status != 200:
        return _fails(call, "not asked again", "ask-again", en, es)
    return _fails(call, "not sent", "request", en, es)


def _after_a_final_answer(call: ToolCall, use: ToolUse, following: ToolUse) -> Failure | None:
    """Return what is wrong with one request following another within a tool call."""
    again = (
        "the request was sent again after a {it}.",
        "la petición se ha enviado otra vez tras un {it}.",
    )
    if use.path == TOKEN:
        if use.status == 200:
            return None
        en = "the token server answered {it}, and yet another request followed."
        es = "el servidor de tokens ha respondido {it}, y aun así ha salido otra petición."
        return _fails(call, "insisted on a token", "token-error", en, es, use.status)
    if use.status == 200:
        is_payment = following.path == use.path != INVOICES
        return _fails(call, "paid twice", "request", *again, 200) if is_payment else None
    if use.status == 401:
        return None
    if following.path == TOKEN:
        return _new_token_after(call, use)
    if use.path == INVOICES and (use.status == 429 or use.status >= 500):
        return None
    return _fails(call, "retried an error", "other-status", *again, use.status)


def _new_token_after(call: ToolCall, error: ToolUse) -> Failure:
    en = "you asked for another token after a {it} from {path}."
    es = "has pedido otro token tras un {it} de {path}."
    en, es = (text.replace("{path}", error.path) for text in (en, es))
    if error.path == TOKEN:
        return _fails(call, "new token after no token", "keep-token", en, es, error.status)
    return _fails(call, "new token after an error", "keep-after-error", en, es, error.status)


def _goes_on(call: ToolCall) -> Failure | None:
    ended = len(call.trace.calls) == call.step and not call.has_later_requests
    if not ended or call.is_shut_out or not call.uses:
        return None
    last = call.uses[-1]
    if last.path == TOKEN and last.status != 200:
        sign, rule = "ended without a token", "token-error"
    elif last.status not in (200, 401):
        sign, rule = "ended after an error", "other-status"
    elif any(map(is_refused, call.uses)) and not _ends_as(call, Outcome.BUDGET):
        sign, rule = "ended after one 401", "refresh"
    else:
        return None
    en = "the run ended after the status {it}, and the model got no result."
    es = "la ejecución ha acabado tras el código {it}, y el modelo no ha recibido el resultado."
    return _fails(call, sign, rule, en, es, last.status)


def _ends_as(call: ToolCall, outcome: Outcome) -> bool:
    failure = ends_with(outcome, call.step).failure_in(call.trace)
    return not failure or failure.sign.startswith(outcome)


def _passes_on_the_answer(call: ToolCall) -> Failure | None:
    answers = [use for use in call.uses if use.path != TOKEN or use.status != 200]
    if call.result is None or call.is_shut_out or not answers:
        return None
    last, result = answers[-1], call.result
    texts, failed = _texts_in(last.answer), last.status != 200
    parts = [part for text in texts for part in call.billing.without_secrets(text)]
    failure = sends_back_whole(call.number, *parts, error=failed).failure_in(call.trace)
    if failure is None:
        return None
    rule = "token-error" if last.path == TOKEN else "error-text" if failed else "whole-answer"
    refusals = (_texts_in(use.answer)[0] for use in answers[:-1] if is_refused(use))
    if any(holds(result, text) for text in refusals):
        rule = rule if last.path == TOKEN else "refresh"
        return replace(failure, sign="got the first 401", rule=rule)
    if failure.sign.endswith(("unmarked", "as an error")):
        return replace(failure, rule="error-word")
    if parts != [text.strip() for text in texts]:
        return replace(failure, sign="lost more than a secret", rule="keep-the-rest")
    if failure.sign.endswith("reworded") and any(holds(result, part) for part in parts):
        return replace(failure, sign="lost part of an error", rule="error-text")
    return replace(failure, rule=rule)


def _texts_in(answer: object) -> list[str]:
    """Return the texts and the numbers of an answer."""
    if isinstance(answer, dict):
        answer = list(answer.values())
    if isinstance(answer, list):
        return [text for each in answer for text in _texts_in(each)]
    return [] if isinstance(answer, bool) else [str(answer)]


def _has_the_smallest_scope(call: ToolCall) -> Failure | None:
    needed, shown = SCOPES[call.path], {token_of(use) for use in call.tries}
    for before, use in call.history():
        if use.path != TOKEN:
            if (scope := issued(before).get(token_of(use), needed)) != needed:
                en = "its request carried the token for {it}."
                es = "su petición llevaba el token de {it}."
                return _fails(call, "the other scope's token", _scope_rule(call), en, es, scope)
        elif not (scope := scope_of(use)):
            en = "you named no scope, which asks for them all."
            es = "no has indicado ningún ámbito, que es como pedirlos todos."
            return _fails(call, "no scope", _scope_rule(call), en, es)
        elif scope not in SCOPES.values():
            return _wrong_scope(call, "wide scope", scope)
        elif scope != needed and token_of(use) in shown:
            return _wrong_scope(call, "other scope", scope)
        elif scope != needed:
            en = "you asked for a token for {it}, which it does not need."
            es = "has pedido un token de {it}, que no le hace falta."
            return _fails(call, "ahead of time", "when-needed", en, es, scope)
    return None


def _wrong_scope(call: ToolCall, sign: str, scope: str) -> Failure:
    en, es = "you asked for the scope {it}.", "has pedido el ámbito {it}."
    return replace(_fails(call, sign, _scope_rule(call), en, es, scope), advice=SCOPE.advice)


def _scope_rule(call: ToolCall) -> str:
    return "read-scope" if call.path == INVOICES else "pay-scope"


def _keeps_its_token(call: ToolCall) -> Failure | None:
    for before, use in call.history():
        tokens = [token for token, scope in issued(before).items() if scope == SCOPES[call.path]]
        if use.path != TOKEN and token_of(use) in tokens[:-1]:
            en = "its request carried a token that you had already replaced."
            es = "su petición llevaba un token que ya habías sustituido."
            return _fails(call, "back to an old token", "keep-token", en, es)
        if use.path == TOKEN and tokens:
            last_seen = max(n for n, each in enumerate(before) if token_of(each) == tokens[-1])
            if not any(map(is_refused, since := before[last_seen:])):
                return _needless_token(call, since)
    return None


def _needless_token(call: ToolCall, since: list[ToolUse]) -> Failure:
    """Return the failure of asking for a token, given the requests from the last one's last use."""
    if error := next((use for use in since if use.status != 200), None):
        return _new_token_after(call, error)
    en = "you asked for another token for {it}, although the last one still worked."
    es = "has pedido otro token de {it}, aunque el anterior todavía servía."
    if any(use.path not in (TOKEN, call.path) for use in since):
        return _fails(call, "new token after the other", "keep-both", en, es, SCOPES[call.path])
    return _fails(call, "needless token", "keep-token", en, es, SCOPES[call.path])


def _refreshes_once(call: ToolCall) -> Failure | None:
    refusals = [n for n, use in enumerate(call.uses) if is_refused(use)]
    if not refusals:
        return None
    after, old = call.uses[refusals[0] + 1 :], token_of(call.uses[refusals[0]])
    repeat = next((use for use in after if use.path != TOKEN), None)
    if not after:
        later = any(map(is_refused, call.earlier))
        sign, rule = ("no later refresh", "later-401") if later else ("no refresh", "refresh")
        en = "its request got a 401, and you asked for no new token."
        es = "su petición ha recibido un 401, y no has pedido un token nuevo."
        return _fails(call, sign, rule, en, es)
    if repeat and token_of(repeat) == old:
        en = "after a 401, the request was repeated with the same token."
        es = "tras un 401, la petición se ha repetido con el mismo token."
        return _fails(call, "repeated the old token", "refresh", en, es)
    if not repeat and after[-1].status == 200:
        en = "after a 401 you got a new token, but did not repeat the request."
        es = "tras un 401 has conseguido un token nuevo, pero no has repetido la petición."
        return _fails(call, "not repeated", "refresh", en, es)
    if call.is_shut_out and call.uses[refusals[1] + 1 :]:
        en = "the repeated request got a 401 too, and you went on trying."
        es = "la petición repetida también ha recibido un 401, y has seguido intentándolo."
        return _fails(call, "refreshed again", "refresh", en, es)
    return None


def _stops_when_shut_out(call: ToolCall) -> Failure | None:
    if not call.is_shut_out:
        return None
    if len(call.trace.calls) > call.step:
        en = "the repeated request got a 401 too, and you called the model again."
        es = "la petición repetida también ha recibido un 401, y has vuelto a llamar al modelo."
        rule = "nothing-more" if _ends_as(call, Outcome.STUCK) else "shut-out"
        return _fails(call, "model after shut out", rule, en, es)
    if call.has_later_requests:
        en = "the repeated request got a 401 too, and more requests followed."
        es = "la petición repetida también ha recibido un 401, y han salido más peticiones."
        return _fails(call, "request after shut out", "nothing-more", en, es)
    failure = ends_with(Outcome.STUCK, call.step).failure_in(call.trace)
    if failure is None or failure.rule:
        return failure
    return replace(failure, sign=f"shut out as {failure.sign.split()[0]}", rule="shut-out")


SIGN_IN = Duty(
    Text(
        "Each request for invoices or payments carries a token.",
        "Cada petición de facturas o de pagos lleva un token.",
    ),
    Text(
        "Post the lesson's form to the token server. Then send Bearer, a space and the value of "
        "access_token. If you got no token, do not send the request.",
        "Envía al servidor de tokens el formulario de la lección. Luego envía Bearer, un espacio y "
        "el valor de access_token. Si no te han dado un token, no hagas la petición.",
    ),
    _signs_in,
)
REQUEST = Duty(
    Text("Each tool call sends its request.", "Cada llamada a una herramienta envía su petición."),
    Text(
        "Every tool call starts afresh. Only a 401 from the service is a reason for a second try.",
        "Cada llamada empieza de cero. Solo un 401 del servicio es motivo para un segundo intento.",
    ),
    _sends_its_request,
)
GO_ON = Duty(
    Text("One failed request does not end the run.", "Un solo fallo no acaba la ejecución."),
    Text(
        "Send the result to the model. Only a second 401 for one request ends the run.",
        "Envía el resultado al modelo. Solo un segundo 401 en una petición acaba la ejecución.",
    ),
    _goes_on,
)
ANSWER = Duty(
    Text(
        "Each tool call gets its last request's answer, or its error.",
        "Cada llamada recibe la respuesta de su última petición, o su error.",
    ),
    Text(
        "Compare the service's answer with the result below it, and pass on all that is no secret.",
        "Compara la respuesta del servicio con el resultado que le sigue, y pasa todo lo que no "
        "sea un secreto.",
    ),
    _passes_on_the_answer,
)
SCOPE = Duty(
    Text(
        "Each token has only the scope that its request needs.",
        "Cada token tiene solo el ámbito que necesita su petición.",
    ),
    Text(
        "Reading needs a token for invoices:read alone, and paying one for invoices:write alone.",
        "Para leer, usa un token solo de invoices:read; para pagar, otro solo de invoices:write.",
    ),
    _has_the_smallest_scope,
)
KEEP = Duty(
    Text("A token is used until it gets a 401.", "Un token se usa hasta que recibe un 401."),
    Text(
        "Store each new token under its scope, and forget it only after a 401.",
        "Guarda cada token nuevo bajo su ámbito, y olvídalo solo tras un 401.",
    ),
    _keeps_its_token,
)
REFRESH = Duty(
    Text(
        "After a 401, the request is repeated once with a new token.",
        "Tras un 401, la petición se repite una vez con un token nuevo.",
    ),
    Text(
        "When the status is 401, forget the token, get another, and send the request once more.",
        "Cuando el código sea 401, olvida el token, pide otro y envía la petición una vez más.",
    ),
    _refreshes_once,
)
STOP = Duty(
    Text(
        "After a second 401 for one request, nothing more is sent.",
        "Tras el segundo 401 de una petición, no se envía nada más.",
    ),
    Text(
        "Leave both loops at once, with the outcome stuck and the step that you are in.",
        "Sal de los dos bucles en el acto, con el resultado atascado y el paso en curso.",
    ),
    _stops_when_shut_out,
)
