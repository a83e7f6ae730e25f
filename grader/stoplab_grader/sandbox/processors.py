"""Shares a machine's processors among the attempts that are being marked.

Many attempts may be under way, but only one for each processor computes at a time. One whose
program sleeps lets another have its turn. Attempts go in order of arrival, except that one counts
as having come later once it has found a failure, and later still if it is long work. So first
failures and short work go first, and yet nothing waits for ever. Starting a spare sandbox counts
as long work, so it is done in the gaps between attempts.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

LONG_SECONDS = 6
"""An attempt that has had a processor for this long counts as long work."""
LATER_SECONDS = 15
_LATER_FOR_EACH_SECOND = 5


class Processors:
    def __init__(self, count: int) -> None:
        self.free = count
        self.waiting: list[Share] = []
        self.changed = threading.Condition()

    @contextmanager
    def share(self) -> Iterator["Share"]:
        share = Share(self)
        try:
            yield share
        finally:
            share.give_back()


class Share:
    """One attempt's claim on the processors. Only that attempt's thread may use it."""

    def __init__(self, processors: Processors) -> None:
        self._processors, self._arrived = processors, monotonic()
        self.is_long = self.has_failed = False
        self._seconds = 0.0
        self._taken_at: float | None = None

    @property
    def rank(self) -> float:
        """The time at which it counts as having come."""
        if self.is_long or self._seconds > LONG_SECONDS:
            return self._arrived + 2 * LATER_SECONDS + _LATER_FOR_EACH_SECOND * self._seconds
        return self._arrived + LATER_SECONDS * self.has_failed

    def take(self, *, wait: bool = True) -> bool:
        """Get or keep a processor, unless others come first. Return whether it has one."""
        processors = self._processors

        def is_next() -> bool:
            return sum(other.rank < self.rank for other in processors.waiting) < processors.free

        with processors.changed:
            self._release()
            if not is_next():
                processors.changed.notify_all()
                if not wait:
                    return False
                processors.waiting.append(self)
                try:
                    processors.changed.wait_for(is_next)
                finally:
                    processors.waiting.remove(self)
            processors.free, self._taken_at = processors.free - 1, monotonic()
            return True

    def give_back(self) -> None:
        with self._processors.changed:
            if self._release():
                self._processors.changed.notify_all()

    def _release(self) -> bool:
        if self._taken_at is None:
            return False
        self._seconds += monotonic() - self._taken_at
        self._processors.free, self._taken_at = self._processors.free + 1, None
        return True


UNSHARED = Processors(sys.maxsize)
"""For a command that limits by itself how much it runs at once."""
