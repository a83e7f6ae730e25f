"""The requests of a lesson page with an open lab: files, cells, hints and checks."""

import json
from typing import Annotated, Any, Literal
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
from pydantic import Field

from stoplab.api.schemas import NewAttempt, NewWork
from stoplab.learning.answers import answer
from stoplab.store.base import now
from stoplab.web.attempt_events import events_of
from stoplab.web.context import (
    lab,
    language,
    me,
    open_course,
    open_module,
    own_attempt,
    submit_attempt,
)
from stoplab.web.lesson_panels import panels_of
from stoplab.web.markup import macro
from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Text
from stoplab_grader.submission.model import Submission

routes = Blueprint("workspace", __name__, url_prefix="/modules/<module>")
Json = dict[str, Any]


class _SaveRequest(Frozen):
    path: Annotated[str, Field(max_length=500)]
    text: str
    base: str
    keep: Literal["mine", "theirs"] | None = None


class _AnswerRequest(Frozen):
    text: str


@routes.post("/start")
def start(module: str) -> ResponseReturnValue:
    runtime = NewWork.model_validate({"runtime": request.form["runtime"]}).runtime
    with open_module(module) as progress:
        progress.require_open()
        starter = progress.module.program(runtime, language(), 0)
    result = lab().workspaces.ask(me().id, "start", path=f"{module}/{runtime.entry}", text=starter)
    with open_module(module, writes=True) as progress:
        progress.begin(runtime, afresh=bool(result["written"]))
    return redirect(url_for("course.lesson", module=module), 303)


@routes.get("/files")
def look(module: str) -> Json:
    seen = lab().workspaces.ask(me().id, "look", module=module, path=request.args["path"][:500])
    return seen | {"fault": seen["fault"] and Text(**seen["fault"]).say(language())}


@routes.put("/files")
def save(module: str) -> Json:
    saving = _SaveRequest.model_validate_json(request.get_data())
    return lab().workspaces.ask(me().id, "save", **saving.model_dump())


@routes.get("/progress")
def panels(module: str) -> Json:
    with open_module(module) as progress:
        return vars(panels_of(progress, request.args))


@routes.put("/attempts/<uuid:attempt_id>")
def check(module: str, attempt_id: UUID) -> tuple[Json, int]:
    arrived = now()  # Starting the workspace takes a while, which must not make it late.
    with open_course(arrived) as module_access:
        module_access.require_open(module)
    others = sorted(set(module_access.course.ids) - {module})
    found = lab().workspaces.ask(
        me().id, "submission", module=module, others=others, language=language()
    )
    submission = Submission.model_validate_json(json.dumps(found["submission"]))
    submit_attempt(attempt_id.hex, NewAttempt(module=module, submission=submission), arrived)
    return {"attempt": attempt_id.hex, "note": found["note"]}, 202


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
    question = progress.module.lessons[language()].cells[cell]
    return {"verdict": macro("lesson", "verdict", question, marked)}


@routes.get("/solution")
def solution(module: str) -> str:
    with open_module(module) as progress:
        source = progress.solution(None, request.args.get("steps", type=int))
        view, runtime = progress.view(), progress.runtime
    return render_template("solution.html", module=view, source=source, runtime=runtime)
