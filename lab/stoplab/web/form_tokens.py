"""A form that is sent twice, by a reload, Back or a second click, is acted on once."""

import hashlib
import secrets
import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from flask import Flask, Response, g, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from stoplab.accounts.tokens import hash_of
from stoplab.messages import _
from stoplab.web.context import visitor
from stoplab.web.responses import done

_TRANSPORT_FIELDS = ("csrf_token", "from_page", "confirmed")
_MAX_REMEMBERED = 20_000


@dataclass
class _SentForm:
    lock: threading.Lock = field(default_factory=threading.Lock)
    led_to: str | None = None


def form_token() -> str:
    return secrets.token_urlsafe(12)


def _digest(file: FileStorage) -> str:
    digest = hashlib.sha256(file.stream.read()).hexdigest()
    file.stream.seek(0)
    return digest


def ignore_repeated_forms(app: Flask) -> None:
    """Answer a repeated form with the redirect that it got the first time, without acting."""
    sent_forms: OrderedDict[tuple[str, str, str], _SentForm] = OrderedDict()
    lock = threading.Lock()

    @app.before_request
    def wait_for_turn() -> ResponseReturnValue | None:
        person = visitor()
        # Signing in sets a cookie, which the response to a repeat would lack.
        is_form = request.method == "POST" and request.blueprint != "auth"
        if not (person and is_form and "once" in request.form):
            return None
        # A form with different values, as after Back and a correction, is a new request.
        fields = [one for one in request.form.items(multi=True) if one[0] not in _TRANSPORT_FIELDS]
        fields += [(name, _digest(file)) for name, file in request.files.items(multi=True)]
        token = hash_of(repr(sorted(fields)))
        with lock:
            sent_form = sent_forms.setdefault((person.id, request.path, token), _SentForm())
            if len(sent_forms) > _MAX_REMEMBERED:
                sent_forms.popitem(last=False)
        sent_form.lock.acquire()
        g.sent_form = sent_form
        if sent_form.led_to:
            text = _("That had been done already, so it was not done again.")
            return done(text, sent_form.led_to)
        return None

    @app.after_request
    def remember(response: Response) -> Response:
        if "sent_form" in g and response.status_code == 303:
            g.sent_form.led_to = response.location
        return response

    @app.teardown_request
    def end_turn(_error: BaseException | None) -> None:
        if sent_form := g.pop("sent_form", None):
            sent_form.lock.release()
