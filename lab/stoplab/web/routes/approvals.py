"""The owner reads an uploaded module, and decides whether the server may run its code."""

import logging

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.classroom import staffing
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.tables import OWNER
from stoplab.uploads import versions
from stoplab.uploads.archive import unpacked
from stoplab.uploads.comparison import compared
from stoplab.uploads.serving import serve_approved
from stoplab.web.context import lab, visitor
from stoplab.web.responses import done, form_on
from stoplab.web.routes.uploads import asked_version, course_folders, upload_called
from stoplab_ai.text import Text

routes = Blueprint("approvals", __name__, url_prefix="/school/uploads")
_log = logging.getLogger(__name__)


@routes.get("")
def page() -> str:
    with lab().database.read() as db:
        uploads = sorted(
            versions.all_uploads(db), key=lambda u: not u.versions[0].status.awaits_owner
        )
        return render_template("uploads/approvals.html", uploads=uploads)


@routes.get("/<module>")
def review(module: str) -> str:
    with lab().database.read() as db:
        version = asked_version(upload := upload_called(db, module))
        earlier, files = versions.last_approved(upload), unpacked(version.archive)
        return render_template(
            "uploads/review.html",
            upload=upload,
            version=version,
            earlier=earlier if earlier is not version else None,
            files=compared(unpacked(earlier.archive) if earlier else files, files),
            classes=versions.classes_that_use(db, module),
            instructors=staffing.instructors(db),
            zone=lab().backups.zone(),
        )


@routes.post("/<module>/approve")
@form_on(review)
def approve(module: str) -> ResponseReturnValue:
    with lab().database.begin() as db:
        versions.approve(upload_called(db, module), request.form["digest"], course_folders())
    return _decided(module, "approved", _("This version is approved, and the lab serves it."))


@routes.post("/<module>/decline")
@form_on(review)
def decline(module: str) -> ResponseReturnValue:
    with lab().database.begin() as db:
        versions.decline(upload_called(db, module), request.form["digest"], _reason())
    return _decided(module, "declined", _("This version is declined. Its author can see why."))


@routes.post("/<module>/withdraw")
@form_on(review)
def withdraw(module: str) -> ResponseReturnValue:
    with lab().database.begin() as db:
        versions.withdraw(db, upload_called(db, module), request.form["digest"], _reason())
    return _decided(module, "withdrawn", _("The module is withdrawn. No mark has changed."))


@routes.post("/<module>/hand-over")
@form_on(review)
def hand_over(module: str) -> ResponseReturnValue:
    with lab().database.begin() as db:
        upload = upload_called(db, module)
        upload.uploader = staffing.instructor_called(db, request.form["who"])
    return done(_("Saved."), url_for(".review", module=module))


@routes.app_template_global()
def uploads_awaiting() -> list[str]:
    """Return the modules to tell the owner of, on the pages that have room for that."""
    person = visitor()
    if not (person and person.id == OWNER and request.path in ("/", "/classes", "/school")):
        return []
    with lab().database.read() as db:
        return list(versions.awaiting_owner(db))


def _reason() -> str:
    return validation.line(request.form["reason"], _("Reason"), 1000)


def _decided(module: str, decision: str, message: Text) -> ResponseReturnValue:
    _log.info("Version %s of module %s was %s.", request.form["digest"], module, decision)
    serve_approved(lab().database, lab().settings.approved)
    return done(message, url_for("uploads.module_page", module=module))
