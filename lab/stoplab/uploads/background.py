"""The work that no page waits for. The table of versions is the only record of what is to do."""

import logging
import time
from collections.abc import Callable
from typing import NoReturn

from sqlalchemy import select, update

from stoplab.store.database import Database
from stoplab.store.upload_tables import UploadedVersion, VersionState
from stoplab.uploads.verification import Findings
from stoplab_grader.errors import LabError

_LOOK_SECONDS = 2
_log = logging.getLogger(__name__)

Verify = Callable[[str, bytes, Callable[[], bool]], Findings]


def keep_doing(work: Callable[[], object]) -> NoReturn:
    """Call `work` every few seconds. A failure that lasts is logged once."""
    last_failure = ""
    while True:
        try:
            work()
            last_failure = ""
        except Exception as error:  # The disk may be full, or the database out of reach.
            if (failure := str(error.__cause__ or error)) != last_failure:
                _log.warning("Uploaded modules cannot be kept up to date: %s", failure)
            last_failure = failure
        time.sleep(_LOOK_SECONDS)


def verify_next(database: Database, verify: Verify | None) -> None:
    """Verify the version that has waited longest. A lab without Docker has no `verify`."""
    waiting = select(UploadedVersion).filter_by(state=VersionState.VERIFYING)
    with database.read() as session:
        if not (version := session.scalar(waiting.order_by(UploadedVersion.created_at).limit(1))):
            return
        archive, key = version.archive, {"module": version.module, "digest": version.digest}

    state, findings, was_replaced = VersionState.UNVERIFIED, None, False

    def is_wanted() -> bool:
        nonlocal was_replaced
        with database.read() as session:
            was_replaced = session.scalar(waiting.filter_by(**key)) is None
        return not was_replaced

    if verify:
        try:
            findings = verify(version.module, archive, is_wanted)
            state = VersionState.FAULTY if findings.faults else VersionState.SOUND
        except LabError as error:
            _log.warning("Module %s could not be verified: %s", version.module, error)
            state, findings = VersionState.INTERRUPTED, Findings.of(error.text)
    if not was_replaced:
        row = update(UploadedVersion).filter_by(**key, state=VersionState.VERIFYING)
        with database.begin() as session:
            session.execute(
                row.values(state=state, findings=findings and findings.model_dump_json())
            )
