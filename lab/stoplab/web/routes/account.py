"""A person's own account."""

import logging

from flask import Blueprint, Response, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from stoplab.accounts import people
from stoplab.accounts.people import Credentials
from stoplab.classroom import enrolment
from stoplab.classroom.explanation import explained_classes
from stoplab.messages import _
from stoplab.store.tables import OWNER, Person
from stoplab.web.context import lab, me
from stoplab.web.responses import done, download_personal_data, form_on
from stoplab.web.routes.auth import check_password, start_session
from stoplab_grader.errors import InputError

routes = Blueprint("account", __name__, url_prefix="/account")
_log = logging.getLogger(__name__)


@routes.get("")
def page() -> str:
    return render_template("account.html")


@routes.post("/name")
@form_on(page)
def rename() -> ResponseReturnValue:
    with lab().database.begin() as db:
        enrolment.rename(db, db.get_one(Person, me().id), request.form["name"])
    return done(_("Saved."), url_for(".page"))


@routes.post("/password")
@form_on(page)
def change_password() -> ResponseReturnValue:
    """Change the password. The owner needs no old one, because nobody could reset it for them."""
    if me().id != OWNER:
        proved = check_password(me().login or "", request.form["current"])
        if not proved or proved.id != me().id:
            raise InputError(_("That is not your current password. Nothing has changed."))
    credentials = Credentials.of(request.form["username"], request.form["password"])
    with lab().database.begin() as db:
        people.set_credentials(db, person := db.get_one(Person, me().id), credentials)
        start_session(db, person, stays=session.permanent)
    _log.info("Person %s changed their password.", person.id)
    return done(_("Saved. You have been signed out everywhere else."), url_for(".page"))


@routes.get("/marks")
def marks() -> str:
    course = lab().course()
    with lab().database.read() as db:
        return render_template("marks.html", classes=list(explained_classes(db, me().id, course)))


@routes.get("/data")
def data() -> Response:
    return download_personal_data("stoplab-data.zip", me().id)
