"""Adds the security headers to every response, and compresses it for a poor network."""

import base64
import gzip
import hashlib
import secrets

from flask import Response, g, request
from markupsafe import Markup

from stoplab.web.context import LANGUAGE_COOKIE, is_from_script, language, wants_json

_YEAR_SECONDS = 365 * 24 * 3600
# This is written into each page, because a file of its own could be lost like any other.
LOAD_ERROR_SCRIPT = Markup("""
addEventListener("error", ({ target }) => {
  if (!target.matches?.("script, [rel=stylesheet]")) return;
  addEventListener("load", () => (document.getElementById("incomplete").hidden = false));
}, true);
""")
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(LOAD_ERROR_SCRIPT.encode()).digest()).decode()


def style_nonce() -> str:
    """Return the nonce that lets the editor and the terminal add their own style sheets."""
    return str(g.setdefault("nonce", secrets.token_urlsafe(16)))


def add_headers(response: Response) -> Response:
    policy = f"default-src 'none'; script-src 'self' 'sha256-{_SCRIPT_HASH}'; img-src 'self'; "
    policy += "base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
    if "nonce" in g:
        policy += f"connect-src 'self' ws://{request.host} wss://{request.host}; "
        policy += f"style-src 'self' 'nonce-{g.nonce}'; style-src-attr 'unsafe-inline'"
    else:
        policy += "connect-src 'self'; style-src 'self'"
    response.headers["Content-Security-Policy"] = policy
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    # On a shared computer, Back must not show the last person's pages.
    response.headers.setdefault("Cache-Control", "no-store")
    if "lang" in request.args and not (wants_json() or is_from_script()):
        response.set_cookie(LANGUAGE_COOKIE, language(), _YEAR_SECONDS, samesite="Lax")
    is_text = response.mimetype in ("text/html", "application/json")
    if is_text and request.accept_encodings["gzip"] and (response.content_length or 0) > 1000:
        response.set_data(gzip.compress(response.get_data(), 5))
        response.content_encoding = "gzip"
    return response
