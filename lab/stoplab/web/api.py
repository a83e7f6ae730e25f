"""The API that a workspace's `lab` command calls, with that workspace's token."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from flask import Blueprint, abort, g, request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException

from stoplab.messages import _
from stoplab.store import attempts, people
from stoplab.store.database import Database
from stoplab.store.tables import Attempt
from stoplab.study import Study, current_module
from stoplab.views import CourseView, NewAttempt, NewRun, NewWork, Page
from stoplab.web.language import wanted_language
from stoplab_grader.course import Course
from stoplab_grader.errors import InputError
from stoplab_grader.runtime import Runtime

Json = dict[str, Any]


class _Query(BaseModel):
    runtime: Runtime | None = None
    part: str | None = None
    steps: int | None = None
    seed: int | None = None


def blueprint(
    course: Callable[[], Course], database: Database, enqueue: Callable[[Attempt], None]
) -> Blueprint:
    api = Blueprint("api", __name__)

    @contextmanager
    def studying(module: str) -> Iterator[Study]:
        with database.begin() as session:
            yield Study(session, g.person, course().module(module), wanted_language())

    @api.before_request
    def authenticate() -> None:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        with database.begin() as session:
            g.person = people.person_with_token(session, token)
        if g.person is None:
            text = _("The lab does not know this workspace's token. Run `lab up` again.")
            abort(401, text.say(wanted_language()))

    @api.get("/modules")
    def modules() -> Json:
        whole, language = course(), wanted_language()
        with database.begin() as session:
            view = CourseView(
                modules=tuple(Study(session, g.person, m, language).view() for m in whole.modules),
                current=current_module(session, g.person),
                pages={name: page.say(language) for name, page in whole.pages.items()},
                broken={name: reason.say(language) for name, reason in whole.broken.items()},
            )
            return _json(view)

    @api.post("/modules/<module>/start")
    def start(module: str) -> Json:
        work = NewWork.model_validate_json(request.get_data())
        with studying(module) as study:
            starter = study.module.program(work.runtime, study.language, 0)
            study.begin(work.runtime, afresh=work.afresh)
            return _json(Page(text=starter))

    @api.get("/modules/<module>/lesson")
    def lesson(module: str) -> Json:
        with studying(module) as study:
            return _json(Page(text=study.lesson(_query().part)))

    @api.get("/modules/<module>/guide")
    def guide(module: str) -> Json:
        return _json(Page(text=course().module(module).guides[wanted_language()]))

    @api.get("/modules/<module>/solution")
    def solution(module: str) -> Json:
        with studying(module) as study:
            runtime = _query().runtime or study.runtime
            return _json(Page(text=study.module.program(runtime, study.language, _query().steps)))

    @api.post("/modules/<module>/hints")
    def hint(module: str) -> Json:
        with studying(module) as study:
            return _json(study.open_hint())

    @api.get("/modules/<module>/case")
    def case(module: str) -> Json:
        with studying(module) as study:
            return _json(study.case(request.args["id"], _query().seed))

    @api.put("/modules/<module>/run")
    def note_run(module: str) -> Json:
        run = NewRun.model_validate_json(request.get_data())
        with studying(module) as study:
            return _json(study.note_run(run))

    @api.get("/modules/<module>/run")
    def last_run(module: str) -> Json:
        with studying(module) as study:
            return _json(study.last_run())

    @api.put("/attempts/<uuid:attempt_id>")
    def submit(attempt_id: UUID) -> tuple[Json, int]:
        new = NewAttempt.model_validate_json(request.get_data())
        with studying(new.module) as study:
            seed = secrets.randbelow(10**9)
            attempt = _own(
                attempts.store(study.session, attempt_id.hex, g.person, new, study.language, seed)
            )
            study.begin(new.submission.runtime)
        enqueue(attempt)
        return _json(attempts.view_of(attempt)), 202

    @api.get("/attempts/<uuid:attempt_id>")
    def attempt(attempt_id: UUID) -> Json:
        with database.begin() as session:
            return _json(attempts.view_of(_own(session.get(Attempt, attempt_id.hex))))

    @api.errorhandler(InputError)
    def unusable(error: InputError) -> tuple[Json, int]:
        return {"error": error.text.say(wanted_language())}, 400

    @api.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> tuple[Json, int]:
        first = error.errors()[0]
        return {"error": f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"}, 400

    @api.errorhandler(HTTPException)
    def refused(error: HTTPException) -> tuple[Json, int]:
        return {"error": error.description}, error.code or 500

    return api


def _own(attempt: Attempt | None) -> Attempt:
    if attempt is None or attempt.person_id != g.person:
        abort(404, _("There is no such attempt.").say(wanted_language()))
    return attempt


def _query() -> _Query:
    return _Query.model_validate(request.args.to_dict())


def _json(model: BaseModel) -> Json:
    return model.model_dump(mode="json")
