"""The end of a class's year: copying it for the next, archiving it, and bringing it back."""

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.classroom import archiving, copying
from stoplab.classroom.members import members_of
from stoplab.classroom.roles import Right
from stoplab.messages import _
from stoplab.web import workspace_actions
from stoplab.web.confirmation import confirm
from stoplab.web.context import language, open_class
from stoplab.web.responses import done, form_on
from stoplab.web.routes.classes import settings
from stoplab_ai.text import Text

routes = Blueprint("archive", __name__, url_prefix="/classes/<class_id>")


@routes.post("/copy")
@form_on(settings)
def copy(class_id: str) -> ResponseReturnValue:
    form = request.form
    with open_class(class_id, Right.MANAGE, writes=True, even_archived=True) as class_session:
        weeks = copying.read_weeks(class_session, form.get("starts", ""), form.get("weeks", ""))
        new, details = copying.copy_class(class_session, form["name"], weeks)
        question = _("Copy {old} as {new}?", old=class_session.school_class.name, new=new.name)
        confirm(class_session, question, *details, always=True)
    text = _("{class_name} is ready. Now add its learners.", class_name=new.name)
    said = [detail.say(language()) for detail in details]
    return done(text, url_for("roster.page", class_id=new.id), id=new.id, details=said)


@routes.post("/archive")
@form_on(settings)
def archive(class_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.MANAGE, writes=True) as class_session:
        name, effects = class_session.school_class.name, archiving.archive(class_session)
        confirm(class_session, _("Archive {class_name}?", class_name=name), *effects, always=True)
        learners = [member.person_id for member in members_of(class_session.session, class_id)]
    workspace_actions.shut_down_unless_in_class(learners)
    text = _("{class_name} is archived.", class_name=name)
    said = [effect.say(language()) for effect in effects]
    return done(text, url_for("classes.page"), details=said)


@routes.post("/unarchive")
@form_on(settings)
def bring_back(class_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.MANAGE, writes=True, even_archived=True) as class_session:
        school_class = class_session.school_class
        effects = archiving.bring_back(class_session, request.form.get("name", school_class.name))
        question = _("Bring {class_name} back?", class_name=school_class.name)
        confirm(class_session, question, *effects, always=bool(effects))
    text = Text.join(_("The class {name} is back.", name=school_class.name), *effects)
    return done(text, url_for("gradebook.page", class_id=class_id))
