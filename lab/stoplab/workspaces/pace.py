"""A token bucket, which slows a program that prints or calls without end, and no other."""

from collections.abc import Callable
from time import monotonic


class Pace:
    def __init__(self, burst: float, rate: float, clock: Callable[[], float] = monotonic) -> None:
        """Allow `burst` units at once, and after that `rate` units a second."""
        self._burst, self._rate, self._clock = burst, rate, clock
        self._left, self._at = burst, clock()

    def delay_after(self, amount: float) -> float:
        """Count what was used, and return the seconds to wait before going on."""
        now = self._clock()
        self._left = min(self._burst, self._left + (now - self._at) * self._rate) - amount
        self._at = now
        return max(0, -self._left / self._rate)
