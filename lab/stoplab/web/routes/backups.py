"""The owner's backups: making and downloading them, restoring one, and bringing back a part."""

import logging
import shutil
import tempfile
from datetime import datetime
from typing import IO

from flask import Blueprint, Response, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from stoplab.backup import choices, restoring, retention
from stoplab.backup.bringing_back import BringingBack
from stoplab.backup.folder import Stored
from stoplab.backup.manifest import Occasion
from stoplab.backup.room import require_room
from stoplab.classroom.erasure import WEEKS_IN_BACKUPS
from stoplab.classroom.times import with_zone
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.upgrade import known_revisions
from stoplab.uploads.serving import serve_approved
from stoplab.web.context import lab, language, wants_json
from stoplab.web.responses import done, download, form_on
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError

routes = Blueprint("backups", __name__, url_prefix="/school")
_OCCASIONS = {
    Occasion.NIGHTLY: _("Nightly"),
    Occasion.BEFORE_UPGRADE: _("Before an upgrade"),
    Occasion.ON_REQUEST: _("On request"),
    Occasion.DOWNLOAD: _("Downloaded"),
}
_log = logging.getLogger(__name__)


@routes.get("/backups")
def page() -> ResponseReturnValue:
    backups = lab().backups
    listed, own = backups.listed(), backups.own()
    if wants_json():
        newest = next((one.made for one in listed if _is_restorable(one)), datetime.min)
        return {
            "folder": lab().settings.backups_on_host,
            "backups": list(map(_facts, listed)),
            "unreadable": backups.unreadable_since(newest),
        }
    with lab().database.read() as db:
        is_empty = restoring.is_empty(db)
    return render_template(
        "backups.html",
        state=backups.health(),
        listed=listed,
        own=own,
        may_restore=is_empty and any(map(_is_restorable, listed)),
        zone=backups.zone(),
        folder=lab().settings.backups_on_host,
        occasions=_OCCASIONS,
        night=f"{retention.NIGHT:%H:%M}",
        days=retention.DAYS,
        weeks=WEEKS_IN_BACKUPS,
    )


@routes.post("/backups")
def make() -> ResponseReturnValue:
    try:
        stored = lab().backups.make(Occasion.ON_REQUEST)
    except LabError:
        if wants_json():
            raise
        return redirect(url_for(".page"), 303)  # That page shows the failure.
    text = _("The backup {name} is made and checked.", name=stored.name)
    return done(text, url_for(".page"), **_facts(stored))


@routes.get("/backups/<name>")
def fetch(name: str) -> Response:
    response = send_file(lab().settings.backups / _stored(name).name, as_attachment=True)
    response.headers["Cache-Control"] = "no-store"
    return response


@routes.get("/backups/<name>/bring-back")
def contents(name: str) -> str:
    stored = _stored(name)
    with (
        (lab().settings.backups / stored.name).open("rb") as file,
        lab().backups.opened(file) as backup,
        backup.read() as source,
    ):
        people, classes = choices.people_in(source), choices.classes_in(source)
    return render_template(
        "bring_back.html", stored=stored, zone=lab().backups.zone(), people=people, classes=classes
    )


@routes.post("/backups/<name>/bring-back")
@form_on(contents)
def bring_back(name: str) -> ResponseReturnValue:
    with (lab().settings.backups / _stored(name).name).open("rb") as file:
        return _bring_back(file, request.form)


@routes.get("/backup")
def back_up() -> Response:
    return download(f"{lab().settings.name}-{now():%Y-%m-%d}.zip", lab().backups.write)


@routes.put("/backup")
def restore() -> ResponseReturnValue:
    """Restore the backup that is sent, or only the `learner` or `class` that the query names."""
    parts = lab()
    require_room(parts.settings.data, request.content_length or 0)
    request.max_content_length = shutil.disk_usage(parts.settings.data).free
    with tempfile.TemporaryFile(dir=parts.settings.data) as file:
        shutil.copyfileobj(request.stream, file)
        if request.args.keys() & {"learner", "class"}:
            return _bring_back(file, request.args)
        with parts.backups.opened(file) as backup:
            restoring.restore(backup, parts.database, parts.workspaces)
    serve_approved(parts.database, parts.settings.approved)
    parts.enqueue()
    _log.info("The backup that was made at %s UTC was restored.", backup.manifest.made)
    text = _("The backup has been restored.")
    if not parts.settings.public_url and len(parts.workspaces.with_files()) > 1:
        advice = _("Only this computer can reach the lab. To open it again, use `lab up --url`.")
        text = Text.join(text, advice)
    return done(text, url_for(".page"), notes=_said([t.in_words for t in backup.manifest.troubles]))


def _bring_back(file: IO[bytes], wanted: MultiDict[str, str]) -> ResponseReturnValue:
    parts = lab()
    if ("learner" in wanted) == ("class" in wanted):
        raise InputError(_("Choose either one learner or one class."))
    with parts.backups.opened(file) as backup, backup.read() as source:
        bringing = BringingBack(backup, source, parts.database, parts.workspaces)
        if "learner" in wanted:
            bringing.learner(wanted["learner"])
        else:
            bringing.school_class(wanted["class"])
    parts.enqueue()
    notes, changes = bringing.notes, bringing.mark_changes
    if changes:
        notes.append(_("Marks that moved: {count}.", count=len(changes)))
    notes = notes or [_("The lab already has all of that, so nothing was changed.")]
    if not wants_json():  # A class's learners would not fit in the cookie that carries a message.
        return render_template("brought_back.html", notes=notes)
    moves = [(one.learner, one.in_words().say(language())) for one in changes]
    return {"message": "\n".join(_said(notes)), "moves": moves}


def _stored(name: str) -> Stored:
    return next((one for one in lab().backups.listed() if one.name == name), None) or abort(404)


def _is_restorable(stored: Stored) -> bool:
    """Return whether it holds a school of this lab's name, in a form that this release opens."""
    manifest = stored.manifest
    is_ours = manifest.lab == lab().settings.name and manifest.holds_a_school
    return is_ours and manifest.revision in known_revisions()


def _facts(stored: Stored) -> dict[str, object]:
    when = with_zone(stored.made, lab().backups.zone())
    about = Text.join(when, stored.manifest.contents, separator=". ").say(language())
    facts = {"name": stored.name, "bytes": stored.size, "occasion": stored.manifest.occasion}
    facts |= {"about": about, "is_restorable": _is_restorable(stored)}
    return facts | {"troubles": _said(stored.troubles)}


def _said(texts: list[Text]) -> list[str]:
    return [text.say(language()) for text in texts]
