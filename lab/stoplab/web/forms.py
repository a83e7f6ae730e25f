"""What all forms share so that nothing typed is lost. `forms.js` is the browser's half."""

from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from flask import Response, g, request, session
from werkzeug.exceptions import RequestEntityTooLarge

from stoplab.web.context import is_from_script

_ACCEPTED = "form-accepted"


def here(**changes: str | None) -> str:
    """Return this page's address with other query parameters. None removes a parameter.

    The response to a form has no address that can be opened, so the form's own page is used.
    """
    address = urlsplit(f"/{_own_address().lstrip('/')}")
    changes = {"lang": None, "as": None, **changes}
    query = [(name, value) for name, value in parse_qsl(address.query) if name not in changes]
    kept = urlencode([*query, *((name, value) for name, value in changes.items() if value)])
    return f"{quote(address.path, safe='/%')}?{kept}".rstrip("?")


def _own_address() -> str:
    if request.method == "GET":
        return request.full_path
    try:
        return request.form.get("from_page", "/")
    except RequestEntityTooLarge:
        return urlsplit(request.referrer or "/")._replace(scheme="", netloc="").geturl()


def enter_form(action: str) -> str:
    """Note whether the form that a template begins is the one that was refused."""
    g.is_refused_form = "refusal" in g and unquote(urlsplit(action).path) == request.path
    return ""


def typed(name: str, stored: object = None) -> object:
    """Return a field's stored value, or what was typed into it if its form was refused."""
    if g.get("is_refused_form") and name in request.form:
        return request.form[name]
    return "" if stored is None else stored


def ticked(name: str, stored: bool) -> bool:
    """Return whether to tick a box: as stored, or as it was sent if its form was refused."""
    return name in request.form if g.get("is_refused_form") else stored


def note_acceptance(response: Response) -> Response:
    """Let the next page know that a browser's form was accepted."""
    if response.status_code == 303 and "from_page" in request.form:
        session[_ACCEPTED] = True
    return response


def outcome() -> str:
    """Say what became of the form that led to this page, if any did."""
    if "refusal" in g:
        return "refused"
    return "accepted" if not is_from_script() and session.pop(_ACCEPTED, False) else ""
