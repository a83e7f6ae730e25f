"""Logs what staff change, and what fails. A line names the route, as an address may be a secret."""

import logging
import re
from types import TracebackType

from flask import Flask, Response, request

from stoplab.web.context import visitor

_ID = re.compile(r"<(?:\w+:)?(\w+_id)>")
_log = logging.getLogger(__name__)


class LoggingFlask(Flask):
    def log_exception(
        self,
        exc_info: tuple[type, BaseException, TracebackType] | tuple[None, None, None],
    ) -> None:
        _log.error("%s %s failed", request.method, request.url_rule, exc_info=exc_info[1])


def log_change(response: Response) -> Response:
    """Log a form or a download of a teacher or the owner, with the ids that its address holds."""
    is_download = "attachment" in response.headers.get("Content-Disposition", "")
    is_read = request.method in ("GET", "HEAD", "OPTIONS") and not is_download
    if (person := visitor()) and not is_read and response.status_code < 400:
        given = request.view_args or {}
        route = _ID.sub(lambda found: str(given[found[1]]), str(request.url_rule))
        _log.info("Person %s sent %s %s", person.id, request.method, route)
    return response
