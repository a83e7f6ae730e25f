"""Shares a machine's processors among the attempts that are being marked.

Many attempts may be under way, but only one for each processor computes at a time. One whose
program sleeps lets another have its turn. Work goes in order of arrival, except that what is less
urgent counts as having come later. So first failures and short work go first, and yet nothing
waits for ever.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from time import monotonic

LONG_SECONDS = 6
"""After so long on a processor, any work falls further behind with each second that it takes."""
_LATER_FOR_EACH_SECOND = 10


class Work(IntEnum):
    """What a processor is wanted for. That counts as having come so many seconds later."""

    FIRST_FAILURE = 0
    REMAINING_CASES = 10
    SPARE_SANDBOX = 25
    LONG = 45


class Processors:
    def __init__(self, count: int) -> None:
        self.free = count
        self.waiting: list[Share] = []
        self.changed = threading.Condition()

    @contextmanager
    def share(self, work: Work = Work.FIRST_FAILURE) -> Iterator["Share"]:
        share = Share(self, work)
        try:
            yield share
        finally:
            share.give_back()


class Share:
    """One attempt's claim on the processors. Only that attempt's thread may use it."""

    def __init__(self, processors: Processors, work: Work = Work.FIRST_FAILURE) -> None:
        self._processors, self._arrived = processors, monotonic()
        self._work = work
        self._seconds = 0.0
        self._taken_at: float | None = None

    @property
    def rank(self) -> float:
        """The time at which it counts as having come."""
        free = 0 if self._work is Work.LONG else LONG_SECONDS
        return self._arrived + self._work + _LATER_FOR_EACH_SECOND * max(0, self._seconds - free)

    @property
    def is_paused(self) -> bool:
        """Whether it is long work that waits for others. Any thread may ask."""
        return self._work is Work.LONG and self in self._processors.waiting

    def defer(self, work: Work) -> None:
        """Count as that kind of work from now on, unless it is less urgent already."""
        self._work = max(self._work, work)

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
