"""Wakes the threads of this process that wait for one attempt's result."""

import threading
from weakref import WeakValueDictionary


class Notifier:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._events: WeakValueDictionary[str, threading.Event] = WeakValueDictionary()

    def listen(self, attempt_id: str) -> threading.Event:
        """Call this before reading the attempt, so that no result can slip in between."""
        with self._lock:
            return self._events.setdefault(attempt_id, threading.Event())

    def notify(self, attempt_id: str) -> None:
        with self._lock:
            self._events.pop(attempt_id, threading.Event()).set()
