"""What instructors do with a module itself: read its teacher guide, and publish it."""

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.classroom.module_access import may_publish, publish
from stoplab.messages import _
from stoplab.web.context import lab, language, me
from stoplab.web.markup import title_and_rest
from stoplab.web.responses import done

routes = Blueprint("modules", __name__, url_prefix="/modules/<module>")


@routes.get("/guide")
def guide(module: str) -> str:
    found = lab().course().find(module) or abort(404)
    title, rest = title_and_rest(found.guides[language()])
    return render_template(
        "text.html",
        title=title or _("Teacher guide"),
        text=rest,
        module=module,
        written_in=found.language_for(language()),
    )


@routes.post("/publish")
def set_public(module: str) -> ResponseReturnValue:
    course, is_public = lab().course(), "undo" not in request.form
    with lab().database.begin() as db:
        if not may_publish(db, me(), module):
            text = _(
                "A module can be published by the owner, its author, or whoever has assigned it."
            )
            abort(403, text)
        publish(db, course, module, is_public=is_public)
    text = _("This module is private: a learner can read it only once it has opened for them.")
    text = _("This module is published: anyone can read it.") if is_public else text
    return done(text, url_for("course.lesson", module=module))
