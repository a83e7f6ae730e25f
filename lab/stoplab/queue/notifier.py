"""Tells the threads of this process that wait for an attempt how its marking has moved on."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from queue import SimpleQueue

from stoplab.api.schemas import Waiting


class Notifier:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listeners: dict[SimpleQueue[Waiting | None], str] = {}
        self._known: Mapping[str, Waiting] = {}

    @contextmanager
    def listening(self, attempt_id: str) -> Iterator[SimpleQueue[Waiting | None]]:
        """Yield the attempt's new states, and None once it no longer waits.

        Enter this before reading the attempt, so that no change can slip in between.
        """
        changes = SimpleQueue[Waiting | None]()
        with self._lock:
            self._listeners[changes] = attempt_id
        try:
            yield changes
        finally:
            with self._lock:
                del self._listeners[changes]

    def publish(self, waiting: Mapping[str, Waiting]) -> None:
        """Take the state of every waiting attempt, and pass on what has changed."""
        with self._lock:
            for changes, attempt_id in self._listeners.items():
                if (state := waiting.get(attempt_id)) != self._known.get(attempt_id):
                    changes.put(state)
            self._known = waiting
