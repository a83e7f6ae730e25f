"""An instructor's pages for uploading, verifying, reading and downloading modules."""

from pathlib import Path

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from stoplab.bundle import course_folder, template_files
from stoplab.messages import _
from stoplab.store.upload_tables import Upload, UploadedVersion, VersionState
from stoplab.uploads import archive, versions
from stoplab.uploads.verification import Findings
from stoplab.web.context import lab, language, me
from stoplab.web.lesson_preview import preview_of
from stoplab.web.responses import done, download, form_on, require_typed
from stoplab_ai.text import Language
from stoplab_grader.errors import InputError

routes = Blueprint("uploads", __name__, url_prefix="/uploads")


@routes.get("")
def page() -> str:
    modules, approved = lab().course().modules, lab().settings.approved.resolve()
    with lab().database.read() as db:
        uploads = versions.all_uploads(db)
        return render_template(
            "uploads/list.html",
            own=[one for one in uploads if one.uploader_id == me().id],
            others=[one for one in uploads if one.uploader_id != me().id],
            modules=[m for m in modules if not m.folder.is_relative_to(approved)],
        )


@routes.get("/_template")
@form_on(page)
def template() -> Response:
    name = archive.as_module_name(request.args.get("name", ""))
    with lab().database.read() as db:
        versions.require_free(db, name, course_folders())
    languages = list(Language) if "both" in request.args else [language()]
    return _zip(name, archive.packed(name, template_files(languages)))


@routes.post("")
@form_on(page)
def add_module() -> ResponseReturnValue:
    folder, files = _sent_module()
    typed = request.form.get("name", "").strip()
    name = archive.as_module_name(typed or folder)
    if not (typed or name[:1].isalpha()):
        raise InputError(
            _("The zip gives the module no usable name. Type one that starts with a letter.")
        )
    with lab().database.begin() as db:
        upload = db.get(Upload, name)
        if not upload or upload.uploader_id != me().id:
            upload = versions.add_module(db, me(), name, course_folders())
        return _add_version(upload, files)


@routes.get("/<module>")
def module_page(module: str) -> str:
    course = lab().course()
    with lab().database.read() as db:
        newest = (upload := upload_called(db, module)).versions[0]
        return render_template(
            "uploads/module.html",
            upload=upload,
            newest=newest,
            findings=newest.findings and Findings.model_validate_json(newest.findings),
            queued=versions.verified_before(db, newest),
            may_change=versions.may_change(me(), upload),
            is_published=versions.is_published(db, module),
            is_shadowed=(lab().settings.course / module).exists(),
            broken=course.broken.get(module),
            zone=lab().backups.zone(),
        )


@routes.post("/<module>")
@form_on(module_page)
def add_version(module: str) -> ResponseReturnValue:
    with lab().database.read() as db:
        _own_upload(db, module)
    _folder, files = _sent_module()
    with lab().database.begin() as db:
        return _add_version(_own_upload(db, module), files)


@routes.post("/<module>/verify")
@form_on(module_page)
def verify_again(module: str) -> ResponseReturnValue:
    with lab().database.begin() as db:
        versions.verify_again(_own_upload(db, module))
    return done(_("It will be verified again."), url_for(".module_page", module=module))


@routes.post("/<module>/delete")
@form_on(module_page)
def delete(module: str) -> ResponseReturnValue:
    with lab().database.begin() as db:
        upload = _own_upload(db, module)
        require_typed(request.form["confirm"], module)
        versions.remove(db, upload)
    return done(_("The module {name} is deleted.", name=module), url_for(".page"))


@routes.get("/<module>/lesson")
def lesson(module: str) -> str:
    with lab().database.read() as db:
        files = archive.unpacked(asked_version(upload_called(db, module)).archive)
    preview = preview_of(files, language(), request.args.get("runtime"))
    return render_template("uploads/lesson.html", module=module, preview=preview)


@routes.get("/<module>/download")
def download_module(module: str) -> Response:
    with lab().database.read() as db:
        if (upload := db.get(Upload, module)) and "served" not in request.args:
            return _zip(module, asked_version(upload).archive)
    served = lab().course().find(module) or abort(404)
    return _zip(module, archive.packed(module, archive.files_on_disk(served.folder)))


def course_folders() -> list[Path]:
    return [course_folder(), lab().settings.course]


def upload_called(db: Session, module: str) -> Upload:
    return db.get(Upload, module) or abort(404)


def asked_version(upload: Upload) -> UploadedVersion:
    """Return the version in `?version=`, or else the newest."""
    digest = request.args.get("version", upload.versions[0].digest)
    return next((one for one in upload.versions if one.digest == digest), None) or abort(404)


def _own_upload(db: Session, module: str) -> Upload:
    if not versions.may_change(me(), upload := upload_called(db, module)):
        abort(403, _("Only this module's author and the lab's owner can change it."))
    return upload


def _sent_module() -> tuple[str, archive.Files]:
    if not (file := request.files.get("zip")) or not file.filename:
        raise InputError(_("Choose the zip of your module's folder."))
    return archive.read_module(file.filename, file.read())


def _add_version(upload: Upload, files: archive.Files) -> ResponseReturnValue:
    before = upload.versions[0].digest if upload.versions else None
    version = versions.add_version(upload, files, can_verify=not lab().settings.unconfined)
    text = _("Your files have arrived.")
    if version.status is VersionState.APPROVED:
        text = _("These are the files that are being served already.")
    elif version.digest == before:
        text = _("These are the same files as last time. If you changed any, make the zip again.")
    return done(text, url_for(".module_page", module=upload.id), digest=version.digest)


def _zip(module: str, content: bytes) -> Response:
    return download(f"{module}.zip", lambda file: file.write(content))
