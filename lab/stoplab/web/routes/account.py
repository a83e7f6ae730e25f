"""A person's own account."""

from flask import Blueprint, Response, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from stoplab.accounts import people
from stoplab.accounts.passwords import is_password
from stoplab.accounts.people import Credentials
from stoplab.classroom import enrolment
from stoplab.classroom.explanation import comments_on, explain
from stoplab.classroom.gradebook import columns_of, mark_in
from stoplab.classroom.personal_data import write_data
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.class_tables import Class, Member
from stoplab.store.tables import OWNER, Person
from stoplab.web.context import lab, me, throttle
from stoplab.web.responses import done, download, form_on
from stoplab.web.routes.auth import let_in
from stoplab.web.throttle import WRONG_PASSWORDS
from stoplab_grader.errors import InputError

routes = Blueprint("account", __name__, url_prefix="/account")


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
    """Nobody can reset the owner's, so theirs is set without the old one."""
    if me().id != OWNER:
        throttle().count(WRONG_PASSWORDS, me().login or "")
        if not is_password(request.form["current"], me().password_hash):
            raise InputError(_("That is not your current password. Nothing has changed."))
    credentials = Credentials.of(request.form["username"], request.form["password"])
    with lab().database.begin() as db:
        people.set_credentials(db, person := db.get_one(Person, me().id), credentials)
        let_in(db, person, stays=session.permanent)
    return done(_("Saved. You have been signed out everywhere else."), url_for(".page"))


@routes.get("/marks")
def marks() -> str:
    """Each of their marks with its reasons, also in classes that they have left."""
    course, listed = lab().course(), []
    with lab().database.read() as db:
        query = select(Class, Member).join(Member).where(Member.person_id == me().id)
        for group, member in db.execute(query.order_by(Class.created_at)).all():
            for column in columns_of(db, group.id, course):
                mark, comments = mark_in(db, column, member), comments_on(db, column, member)
                if mark.points is not None or mark.terms.has_opened(member.left_at or now()):
                    listed.append(
                        (group, column, mark, explain(column, mark, group.zone), comments)
                    )
    return render_template("marks.html", marks=listed)


@routes.get("/data")
def data() -> Response:
    parts = lab()
    return download(
        "stoplab-data.zip",
        lambda file: write_data(file, parts.database, parts.workspaces, me().id),
    )
