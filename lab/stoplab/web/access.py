"""The checks that every request passes before its route: host, origin, identity, role and CSRF."""

from collections.abc import Mapping
from enum import Enum, auto
from urllib.parse import urlsplit

from flask import Flask, abort, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError, CSRFProtect, generate_csrf
from werkzeug.datastructures import MultiDict

from stoplab.accounts import sign_ins
from stoplab.accounts.tokens import are_equal, workspace_token
from stoplab.classroom.module_access import has_lab
from stoplab.classroom.policy import NO_CLASS
from stoplab.messages import _
from stoplab.store.tables import OWNER, Person
from stoplab.web.addresses import page_meant
from stoplab.web.context import is_from_script, lab, language, me, visitor, wants_json

SIGN_IN = "sign-in"
"""The key under which the session cookie holds the browser's sign-in token."""
SOMEONE_ELSE = _("Someone else has signed in here since this page was opened, so it is closed.")
_FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Audience(Enum):
    ANYONE = auto()
    SIGNED_IN = auto()
    WITH_A_LAB = auto()
    INSTRUCTORS = auto()
    OWNER = auto()
    WORKSPACES = auto()


def guard_requests(app: Flask, audiences: Mapping[str, Audience]) -> None:
    """Check each request against its blueprint's audience. A route with none admits nobody."""
    app.config.update(
        WTF_CSRF_CHECK_DEFAULT=False, WTF_CSRF_TIME_LIMIT=None, WTF_CSRF_SSL_STRICT=False
    )
    csrf = CSRFProtect(app)

    @app.before_request
    def admit() -> ResponseReturnValue | None:
        if request.endpoint in ("health", "static"):
            return None
        if "\0" in request.path:
            abort(404)
        _refuse_nul(request.args)
        audience = audiences[request.blueprint or ""] if request.endpoint else Audience.ANYONE
        if audience is Audience.WORKSPACES:
            g.person = _workspaces_person()
            _check_role(Audience.WITH_A_LAB)
            return None
        _check_host_and_origin()
        if not wants_json() and (address := page_meant()):
            return redirect(address)
        g.has_key = are_equal(_bearer(), lab().owner_key)
        with lab().database.read() as db:
            g.person = db.get(Person, OWNER) if g.has_key else None
            if not g.has_key and SIGN_IN in session:
                g.person = sign_ins.signed_in(db, session[SIGN_IN])
        if audience is not Audience.ANYONE and not visitor():
            is_for_reader = not (wants_json() or is_from_script() or _is_websocket())
            if request.method == "GET" and is_for_reader:
                return redirect(url_for("auth.page", next=request.full_path.rstrip("?")))
            abort(401, _("You have been signed out. Sign in again in a new tab, and come back."))
        _check_page_is_theirs()
        _check_role(audience)
        if request.mimetype in _FORM_TYPES:
            _refuse_nul(request.form)
        # Signing out needs no CSRF token, so that an old page can do it. The origin was checked.
        if not g.has_key and request.endpoint != "auth.sign_out":
            try:
                csrf.protect()
            except CSRFError:
                text = _("This page has expired. Reload it, with cookies allowed, and try again.")
                if wants_json() and visitor() and is_from_script():
                    # The page's own person has signed in again. No other site can read this.
                    return {"error": text.say(language()), "csrf": generate_csrf()}, 403
                abort(403, text)
        return None


def _refuse_nul(fields: MultiDict[str, str]) -> None:
    """PostgreSQL can neither store nor look up a text with a NUL. A file's content may have one."""
    if any("\0" in name + value for name, value in fields.items(multi=True)):
        abort(400, _("What was sent holds an invisible NUL character. Type the text again."))


def _bearer() -> str:
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    return token if token.isprintable() else ""


def _is_websocket() -> bool:
    return bool(request.url_rule and request.url_rule.websocket)


def _workspaces_person() -> Person:
    with lab().database.read() as db:
        person = db.get(Person, _bearer().partition(".")[0])
    token = workspace_token(lab().secret, person.id, person.resets) if person else ""
    if person is None or person.is_retired or not are_equal(_bearer(), token):
        abort(401, _("The lab does not know this workspace's token. Run `lab up` again."))
    return person


def _check_host_and_origin() -> None:
    public = lab().settings.public_url
    if urlsplit(f"//{request.host}").hostname not in (*_LOOPBACK, public and public.host):
        text = _(
            "This lab answers at {address}. To serve it at another address, whoever runs it "
            "can use `lab up --url`.",
            address=lab().settings.address,
        )
        abort(400, text)
    ours = {f"http://{request.host}", *([public.origin] if public else [])}
    origin = request.headers.get("Origin")
    acts = request.method not in ("GET", "HEAD") and origin is not None
    if (acts or _is_websocket()) and origin not in ours:
        abort(403, _("This request came from another site, so it was refused."))


def _check_page_is_theirs() -> None:
    """Refuse a request from a page that was opened for someone else.

    A page's scripts name that person in `?as=`. For its forms, the CSRF token does the same.
    """
    person = visitor()
    if person and request.args.get("as", person.id) != person.id:
        abort(409, SOMEONE_ELSE)


def _check_role(audience: Audience) -> None:
    person = visitor()
    if audience is Audience.WITH_A_LAB:
        with lab().database.read() as db:
            if not has_lab(db, me()):
                abort(403, NO_CLASS)
    if audience is Audience.INSTRUCTORS and not (person and person.teaches):
        abort(403, _("This page is for instructors."))
    if audience is Audience.OWNER and not (person and person.id == OWNER):
        abort(403, _("This page is for the lab's owner."))
