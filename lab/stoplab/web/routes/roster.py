"""A class's list of learners: showing it, importing it, and making personal links."""

import base64
import re

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.accounts import sign_ins
from stoplab.classroom.enrolment import DETAILS, divide_names, in_need_of_links
from stoplab.classroom.members import (
    labels_of,
    lookalikes,
    members_and_leavers,
    undivided,
)
from stoplab.classroom.roles import Right
from stoplab.classroom.roster_import import Effect, import_roster, plan_import
from stoplab.messages import _
from stoplab.roster.model import MAX_ROSTER_BYTES
from stoplab.roster.reading import read_roster
from stoplab.roster.surnames import suggested_parts
from stoplab.store.class_tables import Member
from stoplab.web.confirmation import decided
from stoplab.web.context import lab, language, open_class, wants_json
from stoplab.web.link_sheets import LinkSheet
from stoplab.web.pseudonyms import Pseudonyms
from stoplab.web.responses import done, form_on
from stoplab_ai.text import Language, Text
from stoplab_grader.errors import InputError

routes = Blueprint("roster", __name__, url_prefix="/classes/<class_id>")


@routes.get("/learners")
def page(class_id: str) -> ResponseReturnValue:
    with open_class(class_id) as class_session:
        everyone = members_and_leavers(class_session.session, class_id)
        linked = sign_ins.people_with_links(class_session.session)
        members = [member for member in everyone if not member.left_at]
        leavers = [member for member in everyone if member.left_at]
        waiting = [member for member in members if not member.person.password_hash]
        shared = [member for member in waiting if class_session.is_shared(member.person)]
    labels, pairs = labels_of(everyone), lookalikes(everyone)
    if wants_json():
        return {
            "learners": [_facts(member, labels[member.id]) for member in members],
            "leavers": [_facts(member, labels[member.id]) for member in leavers],
            "lookalikes": [(joiner.id, other.id) for joiner, other in pairs],
        }
    return render_template(
        "class/learners.html",
        labels=labels,
        members=members,
        leavers=leavers,
        undivided=undivided(members),
        lookalikes=pairs,
        waiting=[member for member in waiting if member not in shared],
        shared=shared,
        linked=linked,
        address=lab().settings.address,
        is_private=lab().settings.public_url is None,
    )


@routes.post("/roster/preview")
@form_on(page)
def preview(class_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH) as class_session:
        roster = read_roster(data := _sent())
        entries = plan_import(class_session, roster, {})
        sent = base64.urlsafe_b64encode(data).decode()
        return render_template("class/preview.html", entries=entries, notes=roster.notes, data=sent)


@routes.post("/roster")
@form_on(preview)
def save(class_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH):
        roster = read_roster(_sent())
    rows = (re.fullmatch(r"row-([0-9]{1,6})", name) for name in request.form)
    answers = {int(row[1]): request.form[row[0]] for row in rows if row}
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        entries = plan_import(class_session, roster, answers)
        if not wants_json() and not all(entry.is_settled for entry in entries):
            raise InputError(_("Nothing was imported yet. Answer each question below."))
        counts = import_roster(class_session, entries)
    text = _("New learners: {new}. Updated: {updated}. Already there: {same}.")
    text = text.format(**{effect.value: counts[effect] for effect in Effect})
    if counts[Effect.RETURNS]:
        text = Text.join(text, _("Leavers who came back: {count}.", count=counts[Effect.RETURNS]))
    notes = [note.say(language()) for note in roster.notes]
    return decided(class_session, text, url_for(".page", class_id=class_id), notes=notes)


@routes.get("/roster/surnames")
def surnames(class_id: str) -> str:
    with open_class(class_id, Right.TEACH) as class_session:
        pseudonyms = Pseudonyms(class_session)
    members = undivided(pseudonyms.members)
    spoken = Language(class_session.school_class.language)
    is_first = request.args.get("first") == "surname"
    guesses = [(m, suggested_parts(m.name, spoken, is_surname_first=is_first)) for m in members]
    return render_template(
        "class/surnames.html", suggestions=guesses, is_surname_first=is_first, pseudonyms=pseudonyms
    )


@routes.post("/roster/surnames")
@form_on(surnames)
def save_surnames(class_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        count = divide_names(class_session, request.form)
    return done(_("Names divided: {count}.", count=count), url_for(".page", class_id=class_id))


@routes.post("/links")
@form_on(page)
def links(class_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        members = in_need_of_links(class_session, replace="replace" in request.form)
        made = LinkSheet()
        for member in members:
            made.add(class_session.session, member.person_id)
        class_session.record(_("Personal links were made: {count}.", count=len(members)))
    return made.go_to(".sheet", class_id=class_id)


@routes.get("/links/<key>")
def sheet(class_id: str, key: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH) as class_session:
        everyone = members_and_leavers(class_session.session, class_id)
        labels, back = labels_of(everyone), url_for(".page", class_id=class_id)
        people = [(member.person_id, labels[member.id]) for member in everyone]
        heading = class_session.school_class.name
        return LinkSheet(key).show(class_session.session, people, heading, back)


def _sent() -> bytes:
    """Return the roster from the uploaded file, the preview's hidden field or the pasted lines."""
    if (file := request.files.get("file")) and file.filename:
        if request.form.get("lines", "").strip():
            text = _(
                "You gave both a file and pasted lines. Import one first, and then the other. "
                "Nothing has been imported."
            )
            raise InputError(text)
        return file.stream.read(MAX_ROSTER_BYTES + 1)
    try:
        data = base64.urlsafe_b64decode(request.form.get("data", ""))
    except ValueError:
        data = b""
    if not (data := data or request.form.get("lines", "").encode()).strip():
        raise InputError(_("Choose a file, or paste the list."))
    return data


def _facts(member: Member, label: str) -> dict[str, object]:
    facts = {name: getattr(member, name) for name in ("id", *DETAILS, "is_listed", "person_id")}
    return facts | {"label": label, "login": member.person.login, "own_name": member.person.name}
