"""What instructors and the owner do with an uploaded module. None of it runs the module's code."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session, selectinload

from stoplab.classroom.module_access import PUBLISHED
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.class_tables import Assignment, Class
from stoplab.store.tables import OWNER, Person, Switch
from stoplab.store.upload_tables import Upload, UploadedVersion, VersionState
from stoplab.uploads.archive import Files, digest_of, packed
from stoplab_grader.course.loader import check_name
from stoplab_grader.errors import InputError

MAX_UPLOADS = 100


def all_uploads(session: Session) -> Sequence[Upload]:
    query = select(Upload).options(selectinload(Upload.versions)).order_by(Upload.id)
    return session.scalars(query).all()


def awaiting_owner(session: Session) -> Sequence[str]:
    """Return the modules that have a version for the owner to decide on."""
    states = [state for state in VersionState if state.awaits_owner]
    query = select(UploadedVersion.module).where(UploadedVersion.state.in_(states))
    return session.scalars(query.distinct().order_by(UploadedVersion.module)).all()


def verified_before(session: Session, version: UploadedVersion) -> int:
    """Return how many versions are ahead of this one in the queue for verification."""
    waiting = select(func.count()).where(UploadedVersion.state == VersionState.VERIFYING)
    return session.scalar(waiting.where(UploadedVersion.created_at < version.created_at)) or 0


def last_approved(upload: Upload) -> UploadedVersion | None:
    approved = {one.approved_at: one for one in upload.versions if one.approved_at}
    return approved[max(approved)] if approved else None


def classes_that_use(session: Session, module: str) -> Sequence[str]:
    query = select(Class.name).join(Assignment).filter_by(module=module)
    return session.scalars(query.distinct().order_by(Class.name)).all()


def is_published(session: Session, module: str) -> bool:
    return session.get(Switch, PUBLISHED + module) is not None


def may_change(person: Person, upload: Upload) -> bool:
    return person.id in (OWNER, upload.uploader_id)


def require_free(session: Session, name: str, taken: Iterable[Path]) -> None:
    """Raise `InputError` unless a new module may have this name. `taken` are courses' folders."""
    check_name(name)
    if session.get(Upload, name) or _is_in(taken, name):
        text = _("This lab already has a module called {name}. Type another name for yours.")
        raise InputError(text.format(name=name))


def add_module(session: Session, person: Person, name: str, taken: Iterable[Path]) -> Upload:
    require_free(session, name, taken)
    if (
        len(session.scalars(select(Upload.id).filter_by(uploader_id=person.id)).all())
        >= MAX_UPLOADS
    ):
        text = _("You have uploaded {limit} modules, which is the limit. Delete one first.")
        raise InputError(text.format(limit=MAX_UPLOADS))
    _make_private(session, name)  # An earlier module of this name may have been published.
    session.add(upload := Upload(id=name, uploader_id=person.id))
    return upload


def add_version(upload: Upload, files: Files, *, can_verify: bool) -> UploadedVersion:
    """Make these files the newest version. They take the place of any that was never approved."""
    digest = digest_of(files)
    upload.versions = [v for v in upload.versions if v.approved_at or v.digest == digest]
    for other in upload.versions:
        if other.approved_at and other.status not in (
            VersionState.APPROVED,
            VersionState.WITHDRAWN,
        ):
            other.state = VersionState.REPLACED  # It had been uploaded again, and waits no more.
    version = next((one for one in upload.versions if one.digest == digest), None)
    if version is None:
        version = UploadedVersion(digest=digest, archive=packed(upload.id, files))
        upload.versions.insert(0, version)
    version.created_at = now()
    if version.state != VersionState.APPROVED:
        version.state = VersionState.VERIFYING if can_verify else VersionState.UNVERIFIED
        version.reason = version.findings = None
    return version


def verify_again(upload: Upload) -> None:
    if not (newest := upload.versions[0]).status.may_be_verified_again:
        raise InputError(_("This version needs no further verification."))
    newest.state, newest.findings = VersionState.VERIFYING, None


def approve(upload: Upload, digest: str, taken: Iterable[Path]) -> None:
    version = _shown(upload, digest)
    if version is upload.served:
        return
    if not version.status.may_be_approved:
        raise InputError(_("This version cannot be approved until it has passed its verification."))
    if not last_approved(upload) and _is_in(taken, upload.id):
        text = _("Another module has been given the name {name}. Upload this one under a new name.")
        raise InputError(text.format(name=upload.id))
    if served := upload.served:
        served.state = VersionState.REPLACED
    version.state, version.approved_at, version.reason = VersionState.APPROVED, now(), None


def decline(upload: Upload, digest: str, reason: str) -> None:
    if not (version := _shown(upload, digest)).status.awaits_owner:
        raise InputError(_("This version is not waiting for your decision any more."))
    version.state, version.reason = VersionState.DECLINED, reason


def withdraw(session: Session, upload: Upload, digest: str, reason: str) -> None:
    if (version := _shown(upload, digest)) is not upload.served:
        raise InputError(_("This version is not being served, so it cannot be withdrawn."))
    version.state, version.reason = VersionState.WITHDRAWN, reason
    _make_private(session, upload.id)


def remove(session: Session, upload: Upload) -> None:
    if upload.served:
        raise InputError(_("This module is being served. The owner must withdraw it first."))
    session.delete(upload)


def _shown(upload: Upload, digest: str) -> UploadedVersion:
    """A decision holds only for the files that the owner was shown."""
    for version in upload.versions:
        if version.digest == digest:
            return version
    raise InputError(
        _("A newer version has replaced the one that you read, so nothing was decided. Read it.")
    )


def _is_in(folders: Iterable[Path], name: str) -> bool:
    return any(os.path.lexists(folder / name) for folder in folders)


def _make_private(session: Session, module: str) -> None:
    session.execute(delete(Switch).filter_by(name=PUBLISHED + module))
