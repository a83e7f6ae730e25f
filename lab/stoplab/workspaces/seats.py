"""Decides which learners' workspaces may run, when a server has room for only so many."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stoplab.messages import _
from stoplab_grader.errors import InputError

AWAY_SECONDS = 300
"""A learner whose page is open keeps their seat until they have done nothing for this long."""


class Seats:
    def __init__(self, count: int, clock: Callable[[], float]) -> None:
        self._count, self._clock = count, clock
        self._lock = threading.RLock()
        self._used_at: dict[str, float] = {}
        self._holds = Counter[str]()

    def __contains__(self, person: str) -> bool:
        return person in self._used_at

    def take(self, person: str) -> str | None:
        """Seat a person, and return whoever gave way. Raises `InputError` if nobody can."""
        with self._lock:
            idlest = None
            if person not in self and len(self._used_at) >= self._count:
                self.remove(idlest := self._idlest())
            self.add(person)
            return idlest

    def add(self, person: str) -> None:
        """Seat a person even if there is no room."""
        with self._lock:
            self._used_at[person] = self._clock()

    def remove(self, person: str) -> None:
        with self._lock:
            self._used_at.pop(person, None)

    def note_use(self, person: str) -> None:
        with self._lock:
            if person in self:
                self.add(person)

    @contextmanager
    def held(self, person: str) -> Iterator[None]:
        with self._lock:
            self._holds[person] += 1
        try:
            yield
        finally:
            with self._lock:
                self._holds[person] -= 1

    def idle_for(self, seconds: float) -> list[str]:
        with self._lock:
            return [one for one, at in self._used_at.items() if self._clock() - at > seconds]

    def _idlest(self) -> str:
        """Return the longest idle of those who have left, or else of those who seem to be away."""
        left = [person for person in self._used_at if not self._holds[person]]
        if candidates := left or self.idle_for(AWAY_SECONDS):
            return min(candidates, key=self._used_at.__getitem__)
        text = _(
            "All {count} labs of this server are in use. Try again in a few minutes. "
            "Whoever runs it can raise LAB_MAX_WORKSPACES."
        )
        raise InputError(text.format(count=self._count))
