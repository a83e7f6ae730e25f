"""Finds out whether attempts can be marked, and logs when that changes."""

import logging
import os
import shutil
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import httpx
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from stoplab.messages import _
from stoplab.store.database import Database
from stoplab.store.tables import Person
from stoplab_ai.text import Text
from stoplab_grader.limits import MIB

_LEAST_FREE_BYTES = 16 * MIB
_FRESH_SECONDS, _WATCH_SECONDS = 1, 30
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    trouble: Text | None = None
    """Why nothing can be marked. Anyone may read this, so it gives no details."""
    graders: Mapping[str, Text | None] = field(default_factory=dict)
    """Each grader's address, with its trouble if it has any."""

    @property
    def in_full(self) -> Text | None:
        reasons = dict.fromkeys(filter(None, self.graders.values()))
        return self.trouble and Text.join(self.trouble, *reasons)


class Health:
    def __init__(
        self,
        storage: Callable[[], Text | None] = lambda: None,
        queue: Callable[[], Text | None] = lambda: None,
        graders: Callable[[], Mapping[str, Text | None]] = dict,
        ai_answers: Callable[[], bool] = lambda: True,
    ) -> None:
        """The first three return the trouble with a part that marking needs, or None."""
        self.ai_answers = ai_answers
        self._storage, self._queue, self._graders = storage, queue, graders
        self._lock, self._read_at = threading.Lock(), -float("inf")
        self._last = Reading()
        self.lasting: Text | None = None
        """A trouble that two looks in a row have found. Reading this never waits."""

    def look(self) -> Reading:
        """However many ask, the graders are asked once a second at most."""
        with self._lock:
            if time.monotonic() - self._read_at > _FRESH_SECONDS:
                graders, trouble = self._graders(), self._storage()
                if graders and all(graders.values()):
                    trouble = trouble or _("No grader can run programs.")
                self._last = Reading(trouble or self._queue(), graders)
                self._read_at = time.monotonic()
            return self._last

    def watch(self) -> NoReturn:
        earlier = None
        while True:
            earlier = self.note(earlier, self.look().in_full)
            time.sleep(_WATCH_SECONDS)

    def note(self, earlier: Text | None, trouble: Text | None) -> Text | None:
        """A single bad look is not news, since the grader may be starting beside the lab."""
        lasting = trouble if earlier else None
        if lasting and not self.lasting:
            _log.error("Marking does not work. %s", lasting.en)
        elif self.lasting and not lasting:
            _log.info("Marking works again")
        self.lasting = lasting
        return trouble


def storage_trouble(database: Database, data: Path) -> Text | None:
    """It writes nothing, so that it need not wait its turn behind a long restore."""
    try:
        with database.read() as session:
            session.scalar(select(Person.id).limit(1))
    except SQLAlchemyError:
        return _("The database cannot be read.")
    if not os.access(data, os.W_OK) or shutil.disk_usage(data).free < _LEAST_FREE_BYTES:
        return _("The disk is full, or cannot be written to.")
    return None


def answers(url: str) -> bool:
    try:
        return httpx.get(f"{url}/health", trust_env=False).is_success
    except httpx.HTTPError:
        return False
