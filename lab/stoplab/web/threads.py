"""What the pages that show comments share."""

from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy.exc import OperationalError

from stoplab.classroom import comments
from stoplab.web.context import lab


def note_shown(threads: Iterable[comments.Thread], *, to_staff: bool) -> None:
    """Note that the other side's comments have been shown. A full disk must not stop the page."""
    if unread := [one for thread in threads for one in thread.unread(by_staff=to_staff)]:
        with suppress(OperationalError), lab().database.begin() as session:
            comments.note_read(session, unread)
