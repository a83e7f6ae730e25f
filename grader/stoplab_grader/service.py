"""The `grader` service: one stateless route, which only the lab can reach."""

import secrets
import threading
from collections.abc import Callable, Iterator

import flask
from pydantic import ValidationError

from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Language
from stoplab_grader import __version__
from stoplab_grader.course.loader import Course
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.grading.grade import grade
from stoplab_grader.limits import MAX_SUBMISSION_BYTES
from stoplab_grader.messages import _
from stoplab_grader.report import CheckResult, Report
from stoplab_grader.sandbox.interface import Sandbox
from stoplab_grader.sandbox.processors import UNSHARED, Processors, Share
from stoplab_grader.submission.model import Submission

_NEWS_SECONDS = 0.5  # Only a write shows that the lab has hung up.


class GradeRequest(Frozen):
    module: str
    version: str
    """The version of the module that the lab has."""
    submission: Submission
    seed: int
    language: Language
    only_case: str | None = None
    """The one case to run, as `CHECK/CASE`, for an instructor who wants to see that run."""


class News(Frozen):
    """One line of the grader's answer. Until the first case has begun, `total` is 0."""

    settled: int = 0
    total: int = 0
    is_paused: bool = False
    """The program has computed for long, and quicker work goes first."""
    failed: CheckResult | None = None
    """The first check to fail, as soon as it is known."""
    report: Report | None = None
    """It and `failed` carry their translations, because the lab stores them for any reader."""


def create_app(
    course: Callable[[], Course],
    sandbox: Sandbox,
    token: str | None = None,
    processors: Processors = UNSHARED,
    check: Callable[[], None] = lambda: None,
) -> flask.Flask:
    """Make the grader's app. With a `token`, it serves only callers who send that token.

    `check` raises `LabError` while no sandbox can be started.
    """
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 2 * MAX_SUBMISSION_BYTES

    def require_token() -> None:
        shown = flask.request.headers.get("Authorization", "").encode()
        if token and not secrets.compare_digest(shown, f"Bearer {token}".encode()):
            flask.abort(401)

    @app.get("/health")
    def health() -> tuple[dict[str, object], int]:
        """Docker asks without a token. The lab sends its own, to learn whether it is right."""
        if "Authorization" in flask.request.headers:
            require_token()
        try:
            check()
        except LabError as error:
            return {"status": "failing", "reason": vars(error.text)}, 503
        return {"status": "ok", "release": __version__}, 200

    @app.post("/grade")
    def grade_attempt() -> flask.Response:
        """Answer with a line of `News` twice a second, and at once when the report is ready.

        If the caller hangs up, marking stops after the current case.
        """
        require_token()
        request = GradeRequest.model_validate_json(flask.request.get_data())
        module = course().module(request.module)
        if module.version != request.version:
            raise LabError(
                _(
                    "The grader has another version of {module} than the lab. Unless it was being "
                    "edited, give both the same modules and the same release of Stoplab.",
                    module=module.id,
                )
            )
        news, ended, hung_up = News(), threading.Event(), threading.Event()
        share = Share(processors)

        def note(**fields: object) -> None:
            nonlocal news
            news = news.model_copy(update=fields)

        def progress(settled: int, total: int) -> None:
            if hung_up.is_set():
                raise LabError(_("Nobody is waiting for this report any more."))
            note(settled=settled, total=total)

        def work() -> None:
            try:
                report = grade(
                    module,
                    request.submission,
                    sandbox,
                    request.seed,
                    request.language,
                    progress,
                    lambda check: note(failed=check),
                    share,
                    translated=True,
                    only_case=request.only_case,
                )
                note(report=report, failed=None)
            finally:
                ended.set()

        def stream() -> Iterator[str]:
            while not ended.wait(_NEWS_SECONDS):
                now = news.model_copy(update={"is_paused": share.is_paused})
                yield f"{now.model_dump_json()}\n"
            yield f"{news.model_dump_json()}\n"

        threading.Thread(target=work, daemon=True).start()
        response = flask.Response(stream(), content_type="application/x-ndjson")
        response.call_on_close(hung_up.set)
        return response

    @app.errorhandler(LabError)
    def cannot_mark(error: LabError) -> tuple[dict[str, object], int]:
        return {"error": vars(error.text)}, 409

    @app.errorhandler(InputError)
    @app.errorhandler(ValidationError)
    def refuse(error: Exception) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 400

    return app
