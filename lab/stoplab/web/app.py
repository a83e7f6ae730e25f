"""Puts the `lab` service together."""

from collections.abc import Callable

import flask

from stoplab.store.database import Database
from stoplab.store.tables import Attempt
from stoplab.web import api, pages
from stoplab_grader.course import Course
from stoplab_grader.limits import MAX_SUBMISSION_BYTES


def create_app(
    course: Callable[[], Course], database: Database, enqueue: Callable[[Attempt], None], enter: str
) -> flask.Flask:
    """`enter` is the command that opens the owner's workspace."""
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 2 * MAX_SUBMISSION_BYTES
    app.register_blueprint(api.blueprint(course, database, enqueue), url_prefix="/api")
    app.register_blueprint(pages.blueprint(course, enter))

    @app.get("/health")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    return app
