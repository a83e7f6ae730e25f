"""The front page: what is here, and how to get in."""

from collections.abc import Callable

from flask import Blueprint, Response, render_template

from stoplab.messages import _
from stoplab.web.language import wanted_language
from stoplab_grader.course import Course

_POLICY = "default-src 'none'; style-src 'self'; img-src data:; frame-ancestors 'none'"


def blueprint(course: Callable[[], Course], enter: str) -> Blueprint:
    pages = Blueprint("pages", __name__, static_folder="static", static_url_path="/static")

    @pages.get("/")
    def front() -> Response:
        language = wanted_language()
        page = render_template(
            "front.html",
            _=lambda english, **values: _(english, **values).say(language),
            language=language,
            modules=course().modules,
            enter=enter,
        )
        headers = {"Content-Security-Policy": _POLICY, "Vary": "Accept-Language"}
        return Response(page, headers=headers)

    return pages
