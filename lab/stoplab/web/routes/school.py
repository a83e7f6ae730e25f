"""What only the owner does: instructors, the free sign-up, and any account."""

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from stoplab.accounts import people, sign_ins
from stoplab.classroom import staffing
from stoplab.classroom.erasure import STAYS_IN_BACKUPS, what_goes_with_account
from stoplab.classroom.history import Recorder
from stoplab.classroom.members import people_in_no_class
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.tables import OWNER, Person, Role
from stoplab.web import workspace_actions
from stoplab.web.context import lab, language, me, wants_json
from stoplab.web.link_sheets import LinkSheet
from stoplab.web.responses import done, download_personal_data, form_on, require_typed
from stoplab_ai.text import Text

routes = Blueprint("school", __name__, url_prefix="/school")


@routes.get("")
def page() -> str:
    with lab().database.read() as db:
        listed = people_in_no_class(db)
        return render_template(
            "school.html",
            instructors=[person for person in listed if person.teaches],
            learners=[person for person in listed if not person.teaches],
            may_sign_up=people.anyone_may_sign_up(db),
        )


@routes.post("/sign-up")
def switch_sign_up() -> ResponseReturnValue:
    with lab().database.begin() as db:
        people.let_anyone_sign_up(db, allowed="allowed" in request.form)
    return done(_("Saved."), url_for(".page"))


@routes.post("/instructors")
@form_on(page)
def add_instructor() -> ResponseReturnValue:
    with lab().database.begin() as db:
        person = people.add(db, validation.line(request.form["name"], _("Name")), Role.INSTRUCTOR)
        (made := LinkSheet()).add(db, person.id)
    return made.go_to(".sheet", person_id=person.id)


@routes.post("/link")
def own_link() -> ResponseReturnValue:
    with lab().database.begin() as db:
        return {"link": lab().settings.address + sign_ins.new_link(db, OWNER)}


@routes.get("/people/<person_id>")
def person_page(person_id: str) -> ResponseReturnValue:
    with lab().database.read() as db:
        what_goes = what_goes_with_account(db, person := _person(db, person_id))
    if wants_json():
        return {"name": person.name, "what_goes": what_goes.say(language())}
    return render_template("person.html", person=person, what_goes=what_goes)


@routes.post("/people/<person_id>/reset")
def reset(person_id: str) -> ResponseReturnValue:
    with lab().database.begin() as db:
        sign_ins.lock_out(db, person := _person(db, person_id))
        (made := LinkSheet()).add(db, person.id)
    workspace_actions.shut_down(person.id)
    return made.go_to(".sheet", person_id=person.id)


@routes.get("/people/<person_id>/links/<key>")
def sheet(person_id: str, key: str) -> ResponseReturnValue:
    with lab().database.read() as db:
        person = _person(db, person_id)
        return LinkSheet(key).show(db, [(person.id, person.name)], "", url_for(".page"))


@routes.get("/people/<person_id>/data")
def data(person_id: str) -> Response:
    with lab().database.read() as db:
        person = _person(db, person_id)
    return download_personal_data(f"{person.name}.zip", person.id)


@routes.post("/people/<person_id>/delete")
@form_on(person_page)
def delete_person(person_id: str) -> ResponseReturnValue:
    with lab().database.begin() as db:
        require_typed(request.form["confirm"], (person := _person(db, person_id)).name)
        staffing.release_classes(Recorder(db, me()), person)
    workspace_actions.erase([person_id])
    lab().database.truncate_log()
    text = Text.join(_("The account is erased, with all its data."), STAYS_IN_BACKUPS)
    return done(text, url_for(".page"))


def _person(db: Session, person_id: str) -> Person:
    if person_id == OWNER or not (person := db.get(Person, person_id)) or person.is_retired:
        abort(404)
    return person
