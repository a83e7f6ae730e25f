"""A class as a whole: its history, settings and staff, and erasing it."""

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from stoplab.accounts.people import shown_name
from stoplab.classroom import copying, erasure, staffing, totals
from stoplab.classroom.class_session import ClassSession, create_class
from stoplab.classroom.history import history, history_of, without_list_order
from stoplab.classroom.members import labels_of, members_and_leavers, members_of
from stoplab.classroom.roles import Right, StaffRole, classes_of, has_ended, staff_of, teachers_of
from stoplab.classroom.times import for_field, zone_label, zones
from stoplab.messages import _
from stoplab.store.class_tables import Class
from stoplab.store.tables import OWNER
from stoplab.web import workspace_actions
from stoplab.web.context import lab, language, me, open_class, wants_json
from stoplab.web.pseudonyms import Pseudonyms
from stoplab.web.responses import done, form_on, require_typed
from stoplab_ai.text import Language

routes = Blueprint("classes", __name__, url_prefix="/classes")


@routes.get("")
def page() -> ResponseReturnValue:
    with lab().database.read() as db:
        classes = classes_of(db, me(), even_archived=True)
        listed = [_facts(db, one) | {"learners": len(members_of(db, one.id))} for one in classes]
    if wants_json():
        return {"classes": listed}
    return render_template("class/list.html", classes=listed, zones=zones())


@routes.post("")
@form_on(page)
def create() -> ResponseReturnValue:
    form = request.form
    with lab().database.begin() as db:
        is_for_another = form.get("instructor") and me().id == OWNER
        teacher = staffing.instructor_called(db, form["instructor"]) if is_for_another else me()
        school_class = create_class(db, teacher, form["name"], form["zone"], language())
        facts = _facts(db, school_class)
    text = _("{class_name} is ready. Now add its learners.", class_name=school_class.name)
    return done(text, url_for("roster.page", class_id=school_class.id), **facts)


@routes.get("/<class_id>/history")
def changes(class_id: str) -> ResponseReturnValue:
    with open_class(class_id) as class_session:
        pseudonyms, only = Pseudonyms(class_session), request.args.get("learner")
        db, zone = class_session.session, class_session.school_class.zone
        lines = history_of(db, class_session.member(only)) if only else history(db, class_id)
    if not wants_json():
        lines = lines if pseudonyms.shows_names else without_list_order(lines)
        return render_template("class/history.html", pseudonyms=pseudonyms, lines=lines)
    listed = [
        {"when": for_field(line.change.created_at, zone), "class": line.school_class.name}
        | {"by": line.by.say(language()), "what": line.what.say(language())}
        | {"learner": line.member and pseudonyms.names.get(line.member.id, line.member.name)}
        | {name: getattr(line.change, name) for name in ("private", "before", "after")}
        for line in lines
    ]
    return {"history": listed}


@routes.get("/<class_id>/settings")
def settings(class_id: str) -> ResponseReturnValue:
    with open_class(class_id) as class_session:
        db, zone = class_session.session, class_session.school_class.zone
        staff = [
            {"id": one.person_id, "name": shown_name(one.person).say(language())}
            | {"login": one.person.login, "role": one.role, "has_ended": has_ended(one)}
            | {"until": for_field(one.until, zone) or None}
            | {"in_words": staffing.role_in_words(one, zone).say(language())}
            for one in staff_of(db, class_id)
        ]
        what_goes = erasure.what_goes_with_class(db, class_id)
        own = list(labels_of(erasure.own_learners(db, class_id)).values())
        if wants_json():
            return {"staff": staff, "what_goes": what_goes.say(language()), "own_learners": own}
        return render_template(
            "class/settings.html",
            zones=zones(),
            staff=staff,
            instructors=staffing.instructors(db),
            what_goes=what_goes,
            own_learners=own,
            first_date=copying.first_date(class_session),
        )


@routes.post("/<class_id>/settings")
@form_on(settings)
def change(class_id: str) -> ResponseReturnValue:
    form = request.form
    with open_class(class_id, Right.MANAGE, writes=True) as class_session:
        spoken = form.get("language", class_session.school_class.language)
        chosen = Language(spoken) if spoken in set(Language) else abort(400)
        boxes = {box: box in form for box in ("only_assigned", "has_code")}
        class_session.change(form["name"], form["zone"], chosen, **boxes)
        _change_total_rule(class_session)
        facts = _facts(class_session.session, class_session.school_class)
    return done(_("Saved."), url_for(".settings", class_id=class_id), **facts)


@routes.post("/<class_id>/staff")
@form_on(settings)
def set_role(class_id: str) -> ResponseReturnValue:
    """Give an instructor a role, or take theirs away if the form names none."""
    with open_class(class_id, Right.MANAGE, writes=True, even_archived=True) as class_session:
        person, role = staffing.instructor_called(class_session.session, request.form["who"]), None
        if chosen := request.form.get("role"):
            role = StaffRole(chosen) if chosen in set(StaffRole) else abort(400)
        text = staffing.set_role(class_session, person, role, request.form.get("until", ""))
    is_out = person.id == me().id and not role
    return done(text, url_for(".page") if is_out else url_for(".settings", class_id=class_id))


@routes.post("/<class_id>/hand-over")
@form_on(settings)
def hand_over(class_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.MANAGE, writes=True, even_archived=True) as class_session:
        person = staffing.instructor_called(class_session.session, request.form["to"])
        text = staffing.hand_over(class_session, person)
    return done(text, url_for(".page"))


@routes.post("/<class_id>/delete")
@form_on(settings)
def erase(class_id: str) -> ResponseReturnValue:
    """Erase a class and its unused accounts. With `with_learners`, erase its used ones too."""
    with open_class(class_id, Right.MANAGE) as class_session:
        require_typed(request.form["confirm"], class_session.school_class.name)
        everyone = [m.person_id for m in members_and_leavers(class_session.session, class_id)]
        own = erasure.own_learners(class_session.session, class_id)
    going = [m for m in own if "with_learners" in request.form or m.person.login is None]
    workspace_actions.erase(member.person_id for member in going)
    with lab().database.begin() as db:
        erasure.erase_class(db, class_id)
    workspace_actions.shut_down_unless_in_class(everyone)
    lab().database.truncate_log()
    text = _("The class is erased. Accounts erased with it: {erased}. Accounts kept: {kept}.")
    return done(text.format(erased=len(going), kept=len(everyone) - len(going)), url_for(".page"))


def _change_total_rule(class_session: ClassSession) -> None:
    school_class = class_session.school_class
    old = totals.TotalRule.of(school_class)
    if (new := totals.read_rule(request.form, old)) != old:
        text = _("Totals have a new rule. Before: {old} Now: {new}")
        class_session.record(text.format(old=old.in_words, new=new.in_words))
        school_class.out_of, school_class.missing = new.out_of, new.missing


def _facts(db: Session, school_class: Class) -> dict[str, object]:
    names = ("id", "name", "zone", "language", "code", "only_assigned", "out_of", "missing")
    return {name: getattr(school_class, name) for name in names} | {
        "teachers": [shown_name(one).say(language()) for one in teachers_of(db, school_class.id)],
        "is_archived": school_class.archived_at is not None,
        "archived_on": for_field(school_class.archived_at, school_class.zone)[:10] or None,
        "zone_label": zone_label(school_class.zone),
        "join": school_class.code and f"{lab().settings.address}/join?code={school_class.code}",
    }
