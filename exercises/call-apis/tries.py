"""The expectation about a read's requests: which are repeated, and which page comes next."""

from itertools import zip_longest

from expectations import ToolCall, has_failed, of_each, page_of
from help_desk import READ, TICKETS

from stoplab_grader.authoring import Expectation, Failure, Text, ToolUse, tool_uses

_RETRY = Text(
    "After a failure that may pass, repeat the same request, until it has had MAX_TRIES tries.",
    "Tras un fallo que puede ser pasajero, repite la misma petición hasta gastar MAX_TRIES "
    "intentos.",
)
_REFUSED = Text(
    "The request itself is wrong, so give the model the error at once.",
    "Lo que está mal es la petición, así que dale el error al modelo enseguida.",
)
_FOLLOW = Text(
    'Ask for /tickets, then send each "next" back as the cursor, until it is null.',
    'Pide /tickets, y luego devuelve cada "next" como cursor, hasta que sea null.',
)
_STOPPED = Text(
    "Try {tries} at page {page} got {answer}, and no request followed.",
    "El intento {tries} de la página {page} recibió {answer}, y no hubo más peticiones.",
)
_REPEATED = Text(
    "Try {tries} at page {page} got {answer}, and another request followed.",
    "El intento {tries} de la página {page} recibió {answer}, y aun así hubo otra petición.",
)
_ELSEWHERE = Text(
    "Try {tries} at page {page} got {answer}, and the next request was for the wrong page.",
    "El intento {tries} de la página {page} recibió {answer}, y después se pidió la página que "
    "no era.",
)


def kind_of(use: ToolUse) -> str:
    """Return the kind of a failed request, as the lesson tells them apart."""
    return "silence" if use.cut else "429" if use.status == 429 else f"{use.status // 100}xx"


def makes_requests(total: int, most: int) -> Expectation:
    """Expect each read to follow the pages, with up to `most` tries at each. That makes `total`."""

    def judge(call: ToolCall) -> Failure | None:
        if not call.uses or _cursor(call.uses[0]):
            actual = Text(
                "Tool call {number} did not start by asking for the first page.",
                "La llamada {number} no empezó por pedir la primera página.",
            )
            sign = "starts with a cursor" if call.uses else "no request"
            return Failure(actual.format(number=call.number), sign, _FOLLOW, rule="afresh")
        page, tries = 1, 1
        for use, following in zip_longest(call.uses, call.uses[1:]):
            if has_failed(use):
                found = _after_a_failure(use, following, page, most - tries)
            else:
                found = _after_a_page(use, following, page)
            if found:
                actual, sign, advice, rule = found
                answer = Text("half an answer", "media respuesta") if use.cut else use.status
                actual = actual.format(tries=tries, page=page, answer=answer)
                return Failure(actual, sign, advice, rule=rule)
            page, tries = (page, tries + 1) if has_failed(use) else (page + 1, 1)
        return None

    return of_each(READ.name, tool_uses(TICKETS, total).expected, judge)


_Found = tuple[Text, str, Text, str] | None


def _after_a_failure(use: ToolUse, following: ToolUse | None, page: int, left: int) -> _Found:
    kind = kind_of(use)
    if following is None:
        if kind == "4xx" or not left:
            return None
        if page > 1:
            return _STOPPED, "gave up on a later page", _RETRY, "page-tries"
        return _STOPPED, f"gave up after {kind}", _RETRY, f"retry-{kind}"
    if _cursor(following) != _cursor(use):
        return _ELSEWHERE, "left a failed page", _RETRY, "page-tries" if left else "lost-page"
    if kind == "4xx":
        return _REPEATED, "retried a 4xx", _REFUSED, "no-retry-4xx"
    return None if left else (_REPEATED, "too many tries", _RETRY, "max-tries")


def _after_a_page(use: ToolUse, following: ToolUse | None, page: int) -> _Found:
    cursor = page_of(use)["next"]
    if following is None:
        where = "an empty page" if not page_of(use)["tickets"] else f"page {page}"
        return (_STOPPED, f"stopped at {where}", _FOLLOW, "every-page") if cursor else None
    if cursor is None:
        return _REPEATED, "went past the last page", _FOLLOW, "every-page"
    if _cursor(following) != cursor:
        return _ELSEWHERE, "wrong cursor", _FOLLOW, "every-page"
    return None


def _cursor(use: ToolUse) -> str | None:
    return use.query.get("cursor") or None
