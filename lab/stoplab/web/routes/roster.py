"""Who is in a class, and how they get in."""

import base64
import re

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.accounts import sign_ins
from stoplab.classroom.enrolment import DETAILS
from stoplab.classroom.members import lookalikes, members_of
from stoplab.classroom.roles import Right
from stoplab.classroom.roster_import import Effect, import_roster, plan_import
from stoplab.messages import _
from stoplab.roster.model import MAX_ROSTER_BYTES
from stoplab.roster.reading import read_roster
from stoplab.store.class_tables import Member
from stoplab.web.confirmation import decided
from stoplab.web.context import lab, language, teaching, wants_json
from stoplab.web.link_sheets import Sheet, go_to_sheet
from stoplab.web.pseudonyms import Names
from stoplab.web.responses import form_on
from stoplab.web.routes.members import SHARED
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

routes = Blueprint("roster", __name__, url_prefix="/classes/<class_id>")


@routes.get("/learners")
def page(class_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        names, linked = Names(t), sign_ins.people_with_links(t.session)
        members = [member for member in names.places if not member.left_at]
        leavers = [member for member in names.places if member.left_at]
        waiting = [member for member in members if not member.person.password_hash]
        shared = [member for member in waiting if t.is_shared(member.person)]
    pairs = lookalikes(names.places)
    if wants_json():
        return {
            "learners": [_facts(member, names) for member in members],
            "leavers": [_facts(member, names) for member in leavers],
            "lookalikes": [(joiner.id, other.id) for joiner, other in pairs],
        }
    return render_template(
        "class/learners.html",
        group=t.group,
        labels=names.labels,
        members=members,
        leavers=leavers,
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
    with teaching(class_id, Right.TEACH) as t:
        roster = read_roster(data := _sent())
        return render_template(
            "class/preview.html",
            group=t.group,
            entries=plan_import(t, roster, {}),
            notes=roster.notes,
            data=base64.urlsafe_b64encode(data).decode(),
        )


@routes.post("/roster")
@form_on(preview)
def save(class_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH):
        roster = read_roster(_sent())
    rows = (
        (re.fullmatch(r"row-([0-9]{1,6})", name), value) for name, value in request.form.items()
    )
    answers = {int(row[1]): value for row, value in rows if row}
    with teaching(class_id, Right.TEACH, writes=True) as t:
        entries = plan_import(t, roster, answers)
        if not wants_json() and not all(entry.is_settled for entry in entries):
            raise InputError(_("Nothing was imported yet. Answer each question below."))
        counts = import_roster(t, entries)
    text = _(
        "New learners: {new}. Updated: {updated}. Already there: {same}.",
        new=counts[Effect.NEW],
        updated=counts[Effect.UPDATED],
        same=counts[Effect.SAME],
    )
    if counts[Effect.RETURNS]:
        text = Text.join(text, _("Leavers who came back: {count}.", count=counts[Effect.RETURNS]))
    notes = [note.say(language()) for note in roster.notes]
    return decided(text, t.recorder.moves, url_for(".page", class_id=class_id), notes=notes)


@routes.post("/links")
@form_on(page)
def links(class_id: str) -> ResponseReturnValue:
    """For those who have no password yet. A link that may be on paper stays, without `replace`."""
    with teaching(class_id, Right.TEACH, writes=True) as t:
        linked = set() if "replace" in request.form else sign_ins.people_with_links(t.session)
        waiting = [m for m in members_of(t.session, class_id) if not m.person.password_hash]
        waiting = [member for member in waiting if member.person_id not in linked]
        if not waiting:
            raise InputError(
                _(
                    "Everyone in this class has a password or a link already. "
                    "If links were lost, replace them."
                )
            )
        if not (ours := [member for member in waiting if not t.is_shared(member.person)]):
            raise InputError(SHARED)
        made = Sheet()
        for member in ours:
            made.add(t.session, member.person_id)
        t.record(_("Personal links were made: {count}.", count=len(ours)))
    return go_to_sheet(url_for(".sheet", class_id=class_id, key=made.key))


@routes.get("/links/<key>")
def sheet(class_id: str, key: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH) as t:
        names = Names(t)
        people = [(member.person_id, names.labels[member.id]) for member in names.places]
        return Sheet(key).show(t.session, people, t.group.name, url_for(".page", class_id=class_id))


def _sent() -> bytes:
    """A file, pasted lines, or what the preview was made from."""
    if (file := request.files.get("file")) and file.filename:
        return file.stream.read(MAX_ROSTER_BYTES + 1)
    try:
        data = base64.urlsafe_b64decode(request.form.get("data", ""))
    except ValueError:
        data = b""
    if not (data := data or request.form.get("lines", "").encode()).strip():
        raise InputError(_("Choose a file, or paste the list."))
    return data


def _facts(member: Member, names: Names) -> dict[str, object]:
    facts = {name: getattr(member, name) for name in ("id", *DETAILS, "is_listed", "person_id")}
    person = member.person
    return facts | {
        "label": names.labels[member.id],
        "login": person.login,
        "own_name": person.name,
    }
