"""Applies decisions about people to their workspaces. Call these outside any transaction."""

import logging
from collections.abc import Iterable

from sqlalchemy import select

from stoplab.accounts.sign_ins import lock_out
from stoplab.classroom import erasure
from stoplab.classroom.history import Recorder
from stoplab.classroom.module_access import has_lab
from stoplab.messages import _
from stoplab.store.tables import Merge, Person
from stoplab.web.context import lab, me
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError

_log = logging.getLogger(__name__)


def shut_down(person: str) -> None:
    """Stop a workspace. A failure is only logged: access has ended, and idle containers stop."""
    try:
        lab().terminals.shut_down(person)
    except LabError as error:
        _log.warning("The workspace of %s could not be stopped: %r", person, str(error))


def shut_down_unless_in_class(people: Iterable[str]) -> None:
    with lab().database.read() as db:
        found = db.scalars(select(Person).where(Person.id.in_(list(people)))).all()
        without = [person.id for person in found if not has_lab(db, person)]
    for person in without:
        shut_down(person)


def copy_files(merge: Merge, *, undo: bool = False) -> list[Text]:
    """Copy a merged account's files to the kept account, or undo that, and say what happened.

    The merged account keeps its own files, so a failure here loses nothing.
    """
    folder = f"merged-{merge.id[:6]}"
    shut_down(merge.retired_id)
    try:
        if merge.retired_id not in lab().workspaces.with_files():
            return []
        left_out = lab().workspaces.copy(merge.retired_id, merge.kept_id, folder, undo=undo)
    except (InputError, LabError) as error:
        text = _("The other account's files were not copied. Undo the merge, and try it again.")
        if undo:
            text = _("Ask them to delete the folder {folder} from their lab.", folder=folder)
        return [error.text, text]
    text = _("The other account's files are in the folder {folder} of their lab.", folder=folder)
    return [] if undo else [text, *left_out]


def erase(people: Iterable[str]) -> None:
    """Erase people. Their files go first, so that after a failure the erasure can be repeated."""
    for person in people:
        with lab().database.begin() as db:
            accounts = erasure.accounts_of(db, person)
            for account in db.scalars(select(Person).where(Person.id.in_(accounts))).all():
                lock_out(db, account)  # Otherwise an open page would restart their workspace.
        for account_id in accounts:
            lab().terminals.shut_down(account_id)
            lab().workspaces.delete(account_id)
        with lab().database.begin() as db:
            erasure.erase_accounts(Recorder(db, me()), accounts)
