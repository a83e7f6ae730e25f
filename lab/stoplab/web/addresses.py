"""Finds the page that was meant by an address that was typed from paper, or that is a form's."""

from urllib.parse import quote

from flask import current_app, request
from werkzeug.exceptions import MethodNotAllowed
from werkzeug.routing import Map

_STRAY = "/.,;:) "


def page_meant() -> str | None:
    """Return the address of the page, if no route takes this GET request as it stands.

    A form's address leads to the nearest page above it, which is usually the one with the form.
    """
    if request.method != "GET" or request.url_rule:
        return None
    path = request.path.rstrip(_STRAY)
    paths = [path or "/", path.lower()]
    if isinstance(request.routing_exception, MethodNotAllowed):
        paths += [path[:cut] or "/" for cut in range(len(path) - 1, -1, -1) if path[cut] == "/"]
    found = next((one for one in paths if _is_page(current_app.url_map, one)), None)
    query = request.query_string.decode("latin-1")
    return found and f"{quote(found)}?{query}".rstrip("?")


def _is_page(routes: Map, path: str) -> bool:
    return not path.startswith(("//", "/api/")) and routes.bind("").test(path, "GET")
