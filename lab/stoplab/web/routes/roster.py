"""Who is in a class, and how they get in."""

import base64
from collections import Counter

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.accounts import sign_ins
from stoplab.classroom.enrolment import Effect, import_roster, plan_import
from stoplab.classroom.gradebook import members_of
from stoplab.messages import _
from stoplab.roster.listed import MAX_ROSTER_BYTES
from stoplab.roster.reading import read_roster
from stoplab.store.class_tables import Member
from stoplab.web.context import lab, language, teaching, wants_json
from stoplab.web.links import show_links
from stoplab.web.outcomes import done, form_on
from stoplab_grader.errors import InputError

routes = Blueprint("roster", __name__, url_prefix="/classes/<class_id>")


@routes.get("/learners")
def page(class_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        members, linked = members_of(t.session, class_id), sign_ins.with_links(t.session)
    if wants_json():
        return {"learners": [_facts(member) for member in members]}
    address = lab().settings.address
    is_private = lab().settings.public_url is None
    return render_template(
        "class/learners.html",
        group=t.group,
        members=members,
        linked=linked,
        address=address,
        is_private=is_private,
    )


@routes.post("/roster/preview")
@form_on(page)
def preview(class_id: str) -> str:
    with teaching(class_id) as t:
        roster = read_roster(data := _sent())
        entries = plan_import(t, roster)
    return render_template(
        "class/preview.html",
        group=t.group,
        entries=entries,
        notes=roster.notes,
        data=base64.urlsafe_b64encode(data).decode(),
    )


@routes.post("/roster")
@form_on(page)
def save(class_id: str) -> ResponseReturnValue:
    with teaching(class_id):
        roster = read_roster(_sent())
    with teaching(class_id, writes=True) as t:
        counts = Counter(import_roster(t, roster))
    text = _(
        "New learners: {new}. Updated: {updated}. Already there: {same}.",
        **{effect.value: counts[effect] for effect in Effect},
    )
    notes = [note.say(language()) for note in roster.notes]
    return done(text, url_for(".page", class_id=class_id), notes=notes)


@routes.post("/links")
@form_on(page)
def links(class_id: str) -> ResponseReturnValue:
    """For those who have no password yet. A link that may be on paper stays, without `replace`."""
    with teaching(class_id, writes=True) as t:
        waiting = [m for m in members_of(t.session, class_id) if not m.person.password_hash]
        if "replace" not in request.form:
            linked = sign_ins.with_links(t.session)
            waiting = [member for member in waiting if member.person_id not in linked]
        made = [(m.name, sign_ins.new_link(t.session, m.person_id)) for m in waiting]
    if not made:
        raise InputError(
            _(
                "Everyone in this class has a password or a link already. "
                "If links were lost, replace them."
            )
        )
    return show_links(made, t.group.name, url_for(".page", class_id=class_id))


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


def _facts(member: Member) -> dict[str, object]:
    facts = {
        name: getattr(member, name) for name in ("id", "name", "email", "username", "id_number")
    }
    return facts | {"login": member.person.login}
