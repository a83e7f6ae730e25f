"""Starts the lab's automatic backups: one before an upgrade, and the nightly ones."""

import logging
from contextlib import closing, suppress
from datetime import datetime

from dbos import DBOS, ScheduleInput

from stoplab.backup.folder import Backups
from stoplab.backup.manifest import Occasion
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab.store.database import Database, connect, open_database
from stoplab.store.upgrade import known_revisions, revision_in
from stoplab.workspaces.service import Workspaces
from stoplab_ai.text import Text
from stoplab_grader import __version__
from stoplab_grader.errors import LabError

BACKUPS = "backups"
_LOOK = "0 */10 * * * *"
"""The schedule only looks whether a backup is due, as the night moves with the classes' zones."""
_log = logging.getLogger(__name__)


def back_up_and_upgrade(settings: Settings, workspaces: Workspaces) -> None:
    """Bring the database up to date, after a backup that the release which wrote it can restore.

    Raises `LabError`, with the database unchanged, if it needs migrating and no backup can be made.
    """
    note, known, last_release = settings.data / "release", known_revisions(), None
    with suppress(OSError, UnicodeError):
        last_release = note.read_text().strip()
    with closing(Database(connect(settings.database))) as database:
        with database.engine.connect() as connection:
            revision = revision_in(connection)
        if revision in known and (revision, last_release) != (known[0], __version__):
            _log.info("Release %s is new here, so a backup is made first.", __version__)
            try:
                Backups(settings, database, workspaces).make(Occasion.BEFORE_UPGRADE, last_release)
            except LabError as error:
                if revision != known[0]:  # Otherwise the old release can still open the database.
                    text = _("So the database was not upgraded. Start the lab again afterwards.")
                    raise LabError(Text.join(error.text, text)) from error
    open_database(settings.database).close()
    if revision not in (None, known[0]):
        _log.info("The database was upgraded from revision %s to %s.", revision, known[0])
    if last_release != __version__:
        with suppress(OSError):  # The lab must start on a full disk too.
            note.write_text(__version__)


class BackupSchedule:
    """Create it before DBOS is launched, and have DBOS listen to the queue `BACKUPS`."""

    def __init__(self, backups: Backups) -> None:
        self._backups = backups

        @DBOS.workflow(name="back-up")
        def back_up(_time: datetime | None, is_starting: bool) -> None:
            DBOS.run_step(None, self._look, is_starting)

        self._workflow = back_up

    def start(self) -> None:
        """Catch up now, in the background, and look again on a schedule."""
        self._backups.remove_leftovers()
        DBOS.register_queue(BACKUPS, worker_concurrency=1, polling_interval_sec=3)
        schedule = ScheduleInput(
            schedule_name="back-up",
            workflow_fn=self._workflow,
            schedule=_LOOK,
            context=False,
            queue_name=BACKUPS,
        )
        DBOS.apply_schedules([schedule])
        if self._backups.is_due(is_starting=True):
            DBOS.enqueue_workflow(BACKUPS, self._workflow, None, True)

    def _look(self, is_starting: bool) -> None:
        ended = ["SUCCESS", "ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
        old = DBOS.list_workflows(queue_name=BACKUPS, status=ended, load_input=False, limit=1000)
        DBOS.delete_workflows([one.workflow_id for one in old])
        self._backups.make_if_due(is_starting=is_starting)
