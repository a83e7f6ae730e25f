"""The requests of a lesson page with an open lab: its program, cells, hints and checks."""

from typing import Any
from uuid import UUID

from flask import (
    Blueprint,
    Response,
    redirect,
    render_template,
    request,
    stream_with_context,
    url_for,
)
from flask.typing import ResponseReturnValue

from stoplab.api.schemas import NewAttempt, NewWork
from stoplab.learning.answers import answer
from stoplab.store.base import now
from stoplab.web.attempt_events import events_of
from stoplab.web.context import (
    open_course,
    open_module,
    own_attempt,
    submit_attempt,
)
from stoplab.web.lesson_panels import panels_of
from stoplab.web.markup import macro
from stoplab.web.program import choose_program, program_files
from stoplab_ai.frozen import Frozen

routes = Blueprint("workspace", __name__, url_prefix="/modules/<module>")
Json = dict[str, Any]


class _AnswerRequest(Frozen):
    text: str


@routes.post("/start")
def start(module: str) -> ResponseReturnValue:
    runtime = NewWork.model_validate({"runtime": request.form["runtime"]}).runtime
    with open_module(module) as progress:
        starter = progress.starter(runtime)
    choose_program(module, next(iter(starter)), starter)
    return redirect(url_for("course.lesson", module=module), 303)


@routes.get("/progress")
def panels(module: str) -> Json:
    with open_module(module) as progress:
        return vars(panels_of(progress, request.args))


@routes.put("/attempts/<uuid:attempt_id>")
def check(module: str, attempt_id: UUID) -> tuple[Json, int]:
    arrived = now()  # Starting the workspace takes a while, which must not make it late.
    with open_course(arrived) as module_access:
        module_access.require_open(module)
    submission, note = program_files(module, request.args.get("program", ""))
    submit_attempt(attempt_id.hex, NewAttempt(module=module, submission=submission), arrived)
    return {"attempt": attempt_id.hex, "note": note}, 202


@routes.get("/attempts/<attempt_id>/events")
def events(module: str, attempt_id: str) -> Response:
    """The id is spelled as it is stored, and as every answer to the page gives it."""
    own_attempt(attempt_id)
    stream = stream_with_context(events_of(attempt_id))
    # The header asks a proxy to pass each event on as it comes.
    return Response(stream, mimetype="text/event-stream", headers={"X-Accel-Buffering": "no"})


@routes.post("/hints")
def hint(module: str) -> Json:
    with open_module(module, writes=True) as progress:
        progress.hints(open_next=True)
    return {}


@routes.put("/cells/<cell>")
def fill_in(module: str, cell: str) -> Json:
    text = _AnswerRequest.model_validate_json(request.get_data()).text
    with open_module(module, writes=True) as progress:
        marked = answer(progress, cell, text)
    verdict = macro("lesson", "verdict", progress.cells[cell], marked)
    return {"verdict": verdict, "is_right": bool(marked and marked.is_right)}


@routes.get("/solution")
def solution(module: str) -> str:
    with open_module(module) as progress:
        source = progress.solution(None, request.args.get("steps", type=int))
        view, runtime = progress.view(), progress.runtime
    return render_template("solution.html", module=view, source=source, runtime=runtime)
