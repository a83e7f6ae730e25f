"""Signing in and out, by a password, a personal link, a class code or a free sign-up."""

import logging
import re

from flask import Blueprint, abort, redirect, render_template, request, session
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from stoplab.accounts import people, sign_ins
from stoplab.accounts.passwords import is_password
from stoplab.accounts.people import Credentials
from stoplab.accounts.tokens import normalized_code
from stoplab.classroom import enrolment, merges
from stoplab.classroom.members import labels_of, members_and_leavers, memberships_of
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.class_tables import Class
from stoplab.store.tables import OWNER, Person, Role
from stoplab.web import throttle
from stoplab.web.access import SIGN_IN
from stoplab.web.browsers import this_browser
from stoplab.web.context import lab, visitor
from stoplab.web.responses import done, form_on
from stoplab.web.throttle import Allowance
from stoplab_grader.errors import InputError

routes = Blueprint("auth", __name__)
_log = logging.getLogger(__name__)
_NO_SUCH_CODE = _("No class has that code. Check it with your instructor.")


@routes.before_request
def note_browser() -> None:
    """A browser's place in the throttle counts from when it opens a form, not when it sends it."""
    this_browser()


@routes.get("/sign-in")
def page() -> str:
    with lab().database.read() as db:
        return render_template("sign_in.html", may_sign_up=people.anyone_may_sign_up(db))


@routes.post("/sign-in")
@form_on(page)
def sign_in() -> ResponseReturnValue:
    person = _by_password()
    with lab().database.begin() as db:
        start_session(db, person, stays="stay" in request.form)
    _log.info("Person %s signed in with their password.", person.id)
    wanted = request.args.get("next", "")
    return redirect(wanted if re.fullmatch(r"/(?!/)[\w/?=&%.-]*", wanted, re.A) else "/", 303)


@routes.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    token = session.get(SIGN_IN, "")
    session.clear()  # This comes first, so that it works even if the database cannot be written.
    with lab().database.begin() as db:
        sign_ins.sign_out(db, token)
    return done(_("You have signed out."), "/")


@routes.get("/join")
def join_page() -> str:
    with lab().database.read() as db:
        return render_template("join.html", may_sign_up=people.anyone_may_sign_up(db))


@routes.post("/join")
@form_on(join_page)
def join() -> ResponseReturnValue:
    browser = this_browser().first_seen
    if not lab().throttle.guess(browser, _may_join, Allowance(throttle.WRONG_CODES)):
        raise InputError(_NO_SUCH_CODE)
    if person := visitor():
        with lab().database.begin() as db:
            if school_class := _class_to_join(db):
                enrolment.join(db, school_class, db.get_one(Person, person.id))
    else:
        lab().throttle.count(browser, Allowance(throttle.NEW_ACCOUNTS))
        credentials = Credentials.of(request.form["username"], request.form["password"])
        name = request.form.get("name", "").strip() or credentials.username
        name = validation.line(name, _("Name"))
        with lab().database.begin() as db:
            school_class, person = _class_to_join(db), people.add(db, name, Role.LEARNER)
            people.set_credentials(db, person, credentials)
            person.signed_up_alone = school_class is None
            if school_class:
                enrolment.join(db, school_class, person)
            start_session(db, person, stays="stay" in request.form)
        _log.info("Person %s made their account, and signed in.", person.id)
    text = school_class and _("You are in {class_name}.", class_name=school_class.name)
    return done(text or _("Welcome."), "/")


@routes.get("/link/<token>")
def link_page(token: str) -> str:
    """Show a link's form without using it up, since mail and chat programs open links too."""
    with lab().database.read() as db:
        person = _linked(db, token)
        members = memberships_of(db, person.id)
        known = (name for member in members for name in (member.username, member.email) if name)
        labels = (labels_of(members_and_leavers(db, m.class_id))[m.id] for m in members)
        name, username = next(labels, person.name), person.login or next(known, "")
    return render_template("link.html", person=person, name=name, username=username)


@routes.post("/link/<token>")
@form_on(link_page)
def use_link(token: str) -> ResponseReturnValue:
    with lab().database.read() as db:
        person = _linked(db, token)
    credentials = None
    if person.id != OWNER:
        # A refused username leaves the link unused, and each try costs a hash.
        uses = Allowance(throttle.PER_LINK, normalized_code(token), person.id)
        lab().throttle.count(this_browser().first_seen, uses)
        credentials = Credentials.of(request.form["username"], request.form["password"])
    with lab().database.begin() as db:
        person = _linked(db, token)
        sign_ins.delete_link(db, token)
        if credentials:
            people.set_credentials(db, person, credentials)
        is_alone = person.id == OWNER and not lab().settings.public_url
        start_session(db, person, stays=is_alone or "stay" in request.form)
    _log.info("Person %s signed in with a link, which is now used.", person.id)
    return redirect("/", 303)


@routes.post("/link/<token>/add")
@form_on(link_page)
def add_class(token: str) -> ResponseReturnValue:
    """Add the link's class to an account. That needs its password, whoever is signed in here."""
    with lab().database.read() as db:
        _linked(db, token)
    own_id = _by_password("account").id
    with lab().database.begin() as db:
        unused, own = _linked(db, token), db.get_one(Person, own_id)
        sign_ins.delete_link(db, token)
        merges.add_class(db, unused, own)
        start_session(db, own, stays=False)
    _log.info("Person %s signed in, and used the link of person %s.", own.id, unused.id)
    return done(_("The class has been added to your account."), "/")


def start_session(db: Session, person: Person, *, stays: bool) -> None:
    """Sign the person in. Unless they ask to stay, the cookie ends when the browser closes."""
    sign_ins.sign_out(db, session.get(SIGN_IN, ""))
    if session.get("person") != person.id:  # The same person's other tabs go on working.
        session.clear()
    session["person"] = person.id
    lasts = sign_ins.OWN_COMPUTER if stays else sign_ins.SHARED_COMPUTER
    session[SIGN_IN], session.permanent = sign_ins.sign_in(db, person.id, lasts), stays
    this_browser().remember(person)


def check_password(username: str, password: str) -> Person | None:
    """Return the person whose password it is, or None. Raises `InputError` if it gets no turn."""

    def find() -> Person | None:
        with lab().database.read() as db:
            return people.find_by_username(db, username)

    def check() -> Person | None:
        person = find()  # The password may have changed during the wait.
        return person if is_password(password, person.password_hash if person else None) else None

    person, browser, signed_in = find(), this_browser(), visitor()
    who, hashed = (person.id, person.password_hash) if person else (None, None)
    key = f"{validation.folded(username)} {hashed}"  # A new password starts afresh.
    is_known = bool(person and (browser.knows(person) or (signed_in and signed_in.id == who)))
    # Browsers that they have used have an allowance of their own, which no other can use up.
    allowances = [
        Allowance(throttle.PER_BROWSER, f"{browser.first_seen} {key}", who),
        Allowance(throttle.PER_USERNAME, f"{is_known} {key}", who),
        *([] if is_known else [Allowance(throttle.ALL_USERNAMES)]),
    ]
    return lab().throttle.guess(browser.first_seen, check, *allowances)


def _linked(db: Session, token: str) -> Person:
    if not (person := sign_ins.find_by_link(db, token)):
        text = _(
            "This link has been used, has expired or is mistyped. Sign in with your password, or "
            "ask your instructor for a new link. The owner gets one with `lab link`."
        )
        abort(404, text)
    return person


def _by_password(field: str = "username") -> Person:
    if not (person := check_password(request.form[field], request.form["password"])):
        text = _(
            "That username and that password do not go together. If you have forgotten "
            "them, ask your instructor for a personal link."
        )
        raise InputError(text)
    if person.is_retired:
        text = _(
            "Your instructor has merged this account into your other one. Sign in with that. "
            "If you have no other, tell your instructor, who can undo it."
        )
        raise InputError(text)
    return person


def _class_to_join(db: Session) -> Class | None:
    """Return the class with the code that was typed, or None for a free sign-up."""
    code = request.form.get("code", "").strip()
    if not code and _may_sign_up(db):
        return None
    if not (school_class := enrolment.class_with_code(db, code)):
        raise InputError(_NO_SUCH_CODE)
    if school_class.archived_at:
        raise InputError(
            _("That class has ended, so nobody can join it. Ask your instructor for the new code.")
        )
    return school_class


def _may_join() -> bool:
    code = request.form.get("code", "").strip()
    with lab().database.read() as db:
        return bool(enrolment.class_with_code(db, code)) if code else _may_sign_up(db)


def _may_sign_up(db: Session) -> bool:
    return not visitor() and people.anyone_may_sign_up(db)
