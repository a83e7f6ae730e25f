"""Tells browsers apart for the throttle, by a cookie that outlives signing out and lets nobody in.

It holds when the lab first saw the browser, signed, and a mark for each password that has been
right there. A mark names nobody, and stops counting when its password is changed.
"""

import time
from dataclasses import dataclass
from datetime import timedelta

from flask import Response, after_this_request, current_app, g, request

from stoplab.accounts.tokens import are_equal, derived_code
from stoplab.store.tables import Person
from stoplab.web.context import lab

_MAX_MARKS, _LASTS = 40, timedelta(days=365)


@dataclass
class Browser:
    first_seen: int
    marks: list[str]

    def knows(self, person: Person) -> bool:
        return self._mark(person) in self.marks

    def remember(self, person: Person) -> None:
        self.marks = list(dict.fromkeys([self._mark(person), *self.marks]))[:_MAX_MARKS]

    def _mark(self, person: Person) -> str:
        subject = f"mark {self.first_seen} {person.id} {person.password_hash}"
        return derived_code(lab().secret, subject, 2)


def this_browser() -> Browser:
    """Return the request's browser, whose cookie is then sent with the response."""
    if "browser" not in g:
        name = f"{lab().settings.name}-browser"
        seen, _dot, rest = request.cookies.get(name, "").partition(".")
        signature, *marks = rest.split(".")[: 1 + _MAX_MARKS]
        is_ours = are_equal(signature, _signature(seen))
        g.browser = Browser(int(seen), marks) if is_ours else Browser(time.time_ns(), [])

        @after_this_request
        def send(response: Response) -> Response:
            seen, is_secure = str(g.browser.first_seen), current_app.config["SESSION_COOKIE_SECURE"]
            value = ".".join([seen, _signature(seen), *g.browser.marks])
            if value != request.cookies.get(name):
                response.set_cookie(
                    name, value, _LASTS, secure=is_secure, httponly=True, samesite="Lax"
                )
            return response

    browser: Browser = g.browser
    return browser


def _signature(first_seen: str) -> str:
    return derived_code(lab().secret, f"browser {first_seen}", 4)
