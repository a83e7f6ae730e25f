"""The API that a workspace's `lab` command calls, with that workspace's token."""

from contextlib import suppress
from queue import Empty
from typing import Any
from uuid import UUID

from flask import Blueprint, abort, request
from pydantic import BaseModel

from stoplab.api.runs import NewRun
from stoplab.api.schemas import AttemptStatus, NewAttempt, NewWork, Page, Starter
from stoplab.learning import history, runs
from stoplab.learning.progress import course_view
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.web.context import (
    lab,
    language,
    me,
    open_course,
    open_module,
    own_attempt,
    submit_attempt,
)
from stoplab_grader.runtime import Runtime

routes = Blueprint("api", __name__, url_prefix="/api")
_WAIT_SECONDS = 2
Json = dict[str, Any]


class _Query(BaseModel):
    runtime: Runtime | None = None
    part: str | None = None
    steps: int | None = None
    seed: int | None = None


@routes.get("/modules")
def modules() -> Json:
    with open_course() as module_access:
        return _json(course_view(module_access, language()))


@routes.get("/modules/<module>")
def one_module(module: str) -> Json:
    with open_module(module) as progress:
        return _json(progress.view())


@routes.post("/modules/<module>/start")
def start(module: str) -> Json:
    work = NewWork.model_validate_json(request.get_data())
    with open_module(module, writes=True) as progress:
        starter = progress.starter(work.runtime)
        progress.begin(work.runtime, afresh=work.afresh)
    return _json(Starter(files=starter))


@routes.get("/modules/<module>/coding")
def coding(module: str) -> Json:
    """Return the scenario that a coding agent meets in this module's folder."""
    with open_module(module) as progress:
        progress.require_open()
        return _json(progress.module.coding[progress.language])


@routes.post("/memory")
def reserve_memory() -> Json:
    """Say whether the server has the memory for this person to start opencode now."""
    return {"is_reserved": lab().workspaces.memory.reserve(me().id)}


@routes.get("/modules/<module>/lesson")
def lesson(module: str) -> Json:
    with open_module(module) as progress:
        return _json(Page(text=progress.lesson(_query().part)))


@routes.get("/modules/<module>/guide")
def guide(module: str) -> Json:
    if not me().teaches:
        abort(403, _("The teacher guide is for instructors."))
    return _json(Page(text=lab().course().module(module).guides[language()]))


@routes.get("/modules/<module>/solution")
def solution(module: str) -> Json:
    with open_module(module) as progress:
        return _json(Page(text=progress.solution(_query().runtime, _query().steps)))


@routes.post("/modules/<module>/hints")
def hint(module: str) -> Json:
    with open_module(module, writes=True) as progress:
        return _json(progress.hints(open_next=True))


@routes.get("/modules/<module>/history")
def past_attempts(module: str) -> Json:
    with open_module(module) as progress:
        return _json(history.history_of(progress))


@routes.get("/modules/<module>/history/<int:number>")
def past_files(module: str, number: int) -> Json:
    with open_module(module) as progress:
        return _json(history.files_of(progress, number))


@routes.get("/modules/<module>/case")
def case(module: str) -> Json:
    with open_module(module) as progress:
        progress.require_open()
        return _json(runs.case_to_replay(progress, request.args["id"], _query().seed))


@routes.put("/modules/<module>/run")
def note_run(module: str) -> Json:
    run = NewRun.model_validate_json(request.get_data())
    with open_module(module) as progress:
        progress.require_open()
        view = runs.judge_run(progress, run)
    with open_module(module, writes=True) as progress:
        runs.keep_run(progress, run, view)
    return _json(view.in_language(language()))


@routes.get("/modules/<module>/run")
def last_run(module: str) -> Json:
    with open_module(module) as progress:
        return _json(runs.last_run(progress))


@routes.put("/attempts/<uuid:attempt_id>")
def submit(attempt_id: UUID) -> tuple[Json, int]:
    new = NewAttempt.model_validate_json(request.get_data())
    return _json(submit_attempt(attempt_id.hex, new, now())), 202


@routes.get("/attempts/<uuid:attempt_id>")
def attempt(attempt_id: UUID) -> Json:
    """Return an attempt. With `?wait`, first wait briefly for its marking to move on."""
    with lab().notifier.listening(attempt_id.hex) as changes:
        view = own_attempt(attempt_id.hex)
        if view.status is AttemptStatus.WAITING and "wait" in request.args:
            with suppress(Empty):
                changes.get(timeout=_WAIT_SECONDS)
            view = own_attempt(attempt_id.hex)
    return _json(view)


def _query() -> _Query:
    return _Query.model_validate(request.args.to_dict())


def _json(model: BaseModel) -> Json:
    return model.model_dump(mode="json")
