"""The ways in which a request ends: a message, a refused form, a download or an error."""

import logging
import tempfile
from collections.abc import Callable
from functools import wraps
from typing import IO, ParamSpec

import flask
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from sqlalchemy import exc
from werkzeug.exceptions import HTTPException

from stoplab.classroom.class_session import NotYoursError, RoleError
from stoplab.classroom.personal_data import write_data
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.web.context import lab, language, wants_json
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError

P = ParamSpec("P")
_Route = Callable[P, ResponseReturnValue]
_log = logging.getLogger(__name__)
_NOT_IN_THIS_ROLE = _("Your role in this class does not allow that. Ask its teacher.")
_USUAL_REASONS = {
    404: _("There is no such page. It may have been deleted, or be someone else's."),
    413: _("That is too large to be sent. Send something smaller."),
    500: _("That is a fault in Stoplab, not in your work."),
}


def done(message: Text, then: str, **data: object) -> ResponseReturnValue:
    """Show a message on the page at `then`, or return it with `data` to a script."""
    if wants_json():
        return {"message": message.say(language()), **data}
    flask.flash(message.say(language()))
    return flask.redirect(then, 303)


def related_page(endpoint: str) -> str:
    """Return the address of another page about the same things, with names shown as they are."""
    return flask.url_for(
        endpoint, **(flask.request.view_args or {}), names=flask.request.args.get("names")
    )


def form_on(page: _Route[P]) -> Callable[[_Route[P]], _Route[P]]:
    """If the route raises `InputError`, show `page` again with the reason and what was typed."""

    def decorate(route: _Route[P]) -> _Route[P]:
        @wraps(route)
        def guarded(*arguments: P.args, **named: P.kwargs) -> ResponseReturnValue:
            try:
                return route(*arguments, **named)
            except InputError as error:
                if wants_json():
                    raise
                flask.g.refusal = error.text
                return flask.make_response(page(*arguments, **named), 400)

        return guarded

    return decorate


def require_typed(typed_name: str, name: str) -> None:
    """Raise `InputError` unless the name was typed, which is how an erasure is confirmed."""
    if validation.folded(typed_name) != validation.folded(name):
        raise InputError(_("Nothing was erased. To confirm, type exactly: {name}", name=name))


def download(name: str, write: Callable[[IO[bytes]], object]) -> flask.Response:
    """Send a file. It is written in full first, so a failure gives an error, not a short file."""
    file = tempfile.TemporaryFile(dir=lab().settings.data)  # noqa: SIM115  The response closes it.
    try:
        write(file)
    except BaseException:
        file.close()
        raise
    size = file.tell()
    file.seek(0)
    safe = "".join(c if c.isalnum() or c in ".-" else "_" for c in name).lstrip(".-")
    response = flask.send_file(file, as_attachment=True, download_name=safe)
    response.content_length, response.headers["Cache-Control"] = size, "no-store"
    return response


def download_personal_data(name: str, person: str) -> flask.Response:
    return download(name, lambda file: write_data(file, lab().database, lab().workspaces, person))


def register_error_handlers(app: flask.Flask) -> None:
    app.register_error_handler(InputError, lambda error: _refuse(error.text, 400))
    app.register_error_handler(LabError, lambda error: _refuse(error.text, 503))
    app.register_error_handler(NotYoursError, lambda _error: _refuse(_USUAL_REASONS[404], 404))
    app.register_error_handler(RoleError, lambda _error: _refuse(_NOT_IN_THIS_ROLE, 403))
    app.register_error_handler(ValidationError, _malformed)
    app.register_error_handler(HTTPException, _http_error)
    for kind in (OSError, exc.OperationalError, exc.TimeoutError):
        app.register_error_handler(kind, _storage_failed)


def _refuse(text: Text, status: int) -> ResponseReturnValue:
    if wants_json():
        return {"error": text.say(language())}, status
    return flask.render_template("error.html", reason=text, status=status), status


def _storage_failed(error: Exception) -> ResponseReturnValue:
    _log.error("The lab's data cannot be used: %s", error.__cause__ or error)
    text = _(
        "The lab could not store that. Try again in a moment. Whoever runs it should check "
        "its database, and that its disk has room."
    )
    return _refuse(text, 503)


def _malformed(error: ValidationError) -> ResponseReturnValue:
    first = error.errors()[0]
    reason = f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"
    return _refuse(Text(reason, reason), 400)


def _http_error(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 500
    given: object = error.description
    usual = _USUAL_REASONS.get(status) or _("The lab cannot use this request. Reload the page.")
    return _refuse(given if isinstance(given, Text) else usual, status)
