"""How a form's or a command's request ends: done, or refused with nothing that was typed lost."""

import logging
import tempfile
from collections.abc import Callable
from functools import wraps
from typing import IO, ParamSpec

from flask import Flask, Response, flash, g, make_response, redirect, render_template, send_file
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from werkzeug.exceptions import HTTPException, NotFound

from stoplab.classroom.class_session import NotYoursError, RoleError
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.web.context import lab, language, wants_json
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError

P = ParamSpec("P")
_log = logging.getLogger(__name__)
_USUAL = {
    404: _("There is no such page. It may have been deleted, or be someone else's."),
    413: _("That is too large to be sent. Send something smaller."),
    500: _("That is a fault in Stoplab, not in your work."),
}


def done(message: Text, then: str, **data: object) -> ResponseReturnValue:
    if wants_json():
        return {"message": message.say(language()), **data}
    flash(message.say(language()))
    return redirect(then, 303)


def form_on(
    page: Callable[P, ResponseReturnValue],
) -> Callable[[Callable[P, ResponseReturnValue]], Callable[P, ResponseReturnValue]]:
    """When the route refuses, show that page again, with the reason and with what was typed."""

    def decorate(route: Callable[P, ResponseReturnValue]) -> Callable[P, ResponseReturnValue]:
        @wraps(route)
        def guarded(*arguments: P.args, **named: P.kwargs) -> ResponseReturnValue:
            try:
                return route(*arguments, **named)
            except InputError as error:
                if wants_json():
                    raise
                g.refusal = error.text
                return make_response(page(*arguments, **named), 400)

        return guarded

    return decorate


def require_typed(typed_name: str, name: str) -> None:
    """What cannot be undone is confirmed by typing its name."""
    if validation.folded(typed_name) != validation.folded(name):
        raise InputError(_("Nothing was erased. To confirm, type exactly: {name}", name=name))


def download(name: str, write: Callable[[IO[bytes]], object]) -> Response:
    """Written to the end first, so that a failure is an error and never a short file."""
    file = tempfile.TemporaryFile(dir=lab().settings.data)  # noqa: SIM115  The response closes it.
    try:
        write(file)
    except BaseException:
        file.close()
        raise
    size = file.tell()
    file.seek(0)
    safe = "".join(c if c.isalnum() or c in ".-" else "_" for c in name).lstrip(".-")
    response = send_file(file, as_attachment=True, download_name=safe)
    response.content_length, response.headers["Cache-Control"] = size, "no-store"
    return response


def explain_errors(app: Flask) -> None:
    def refuse(text: Text, status: int) -> ResponseReturnValue:
        if wants_json():
            return {"error": text.say(language())}, status
        return render_template("error.html", reason=text, status=status), status

    @app.errorhandler(InputError)
    def unusable(error: InputError) -> ResponseReturnValue:
        return refuse(error.text, 400)

    @app.errorhandler(LabError)
    def ours(error: LabError) -> ResponseReturnValue:
        return refuse(error.text, 503)

    @app.errorhandler(OSError)
    @app.errorhandler(OperationalError)
    @app.errorhandler(PoolTimeoutError)
    def unstored(error: Exception) -> ResponseReturnValue:
        _log.error("The lab's data cannot be used: %s", error.__cause__ or error)
        text = _(
            "The lab could not store that. Try again in a moment. Whoever runs it should check "
            "its database, and that its disk has room."
        )
        return refuse(text, 503)

    @app.errorhandler(NotYoursError)
    def not_yours(_error: NotYoursError) -> ResponseReturnValue:
        return refused(NotFound())

    @app.errorhandler(RoleError)
    def not_in_this_role(_error: RoleError) -> ResponseReturnValue:
        return refuse(_("Your role in this class does not allow that. Ask its teacher."), 403)

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> ResponseReturnValue:
        first = error.errors()[0]
        reason = f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"
        return refuse(Text(reason, reason), 400)

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> ResponseReturnValue:
        status = error.code or 500
        given: object = error.description
        usual = _USUAL.get(status) or _("The lab cannot use this request. Reload the page.")
        return refuse(given if isinstance(given, Text) else usual, status)
