"""Shares the server's spare memory among people who start opencode at the same moment."""

import threading
import time
from collections.abc import Callable

from stoplab.guest.memory import OPENCODE_BYTES, spare_on_the_machine

_GROWING_SECONDS = 60


class Reservations:
    """An opencode that has just started has not yet taken its memory, so that is set aside."""

    def __init__(
        self,
        spare: Callable[[], float] = spare_on_the_machine,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._spare, self._clock, self._lock = spare, clock, threading.Lock()
        self._made_at: dict[str, float] = {}

    def reserve(self, person: str) -> bool:
        """Return whether there is room for this person's opencode. Nobody holds two shares."""
        with self._lock:
            now = self._clock()
            self._made_at = {
                other: made_at
                for other, made_at in self._made_at.items()
                if other != person and now - made_at < _GROWING_SECONDS
            }
            if self._spare() >= OPENCODE_BYTES * (len(self._made_at) + 1):
                self._made_at[person] = now
            return person in self._made_at
