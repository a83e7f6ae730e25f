"""Limits guessing, in a way that locks nobody out.

A school shares one address and its computers, so a guesser cannot be told from their victim. So a
limit that is reached does not close: it gives turns at a fixed rate. The next turn goes to the
browser that has gone longest without a wrong try. A script gains nothing by dropping its cookies,
because a new browser comes last.
"""

import logging
import math
import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from stoplab.accounts.tokens import hash_of
from stoplab.messages import _
from stoplab_grader.errors import InputError

_MAX_BROWSERS = 50_000
_log = logging.getLogger(__name__)
T = TypeVar("T")


class Limit(NamedTuple):
    name: str
    burst: int
    """This many tries need no wait."""
    seconds: float
    """One more is allowed each time that this passes."""
    waiting: int
    """This many tries may wait for their turn, each in a thread. The rest are refused."""


# Nobody waits for more than half a minute, and one browser alone cannot make another wait.
PER_BROWSER = Limit("Wrong passwords from one browser", 10, 30, waiting=0)
PER_USERNAME = Limit("Wrong passwords", 20, 15, waiting=2)
ALL_USERNAMES = Limit("Wrong passwords in the whole lab", 300, 2, waiting=15)
WRONG_CODES = Limit("Wrong class codes", 500, 1, waiting=30)
NEW_ACCOUNTS = Limit("New accounts", 300, 1, waiting=30)
PER_LINK = Limit("Uses of one link", 20, 30, waiting=0)


class Allowance(NamedTuple):
    """The tries that a limit allows for one key, such as a username."""

    limit: Limit
    key: str = ""
    person: str | None = None
    """The id that the log names. It never has the key, which may be a mistyped password."""


@dataclass(eq=False)
class _Try:
    browser: int


@dataclass
class _Bucket:
    changed: threading.Condition
    full_at: float = -math.inf
    """When the whole burst will be allowed again."""
    waiting: list[_Try] = field(default_factory=list)
    is_logged: bool = False


class Throttle:
    """A `browser` is the time in nanoseconds at which the lab first saw it."""

    def __init__(self) -> None:
        self._clock, self._tidied_at = time.monotonic, -math.inf
        self._lock = threading.Lock()
        self._buckets: dict[tuple[Limit, str], _Bucket] = defaultdict(
            lambda: _Bucket(threading.Condition(self._lock))
        )
        self._last_wrong: OrderedDict[int, int] = OrderedDict()

    def guess(self, browser: int, check: Callable[[], T], *allowances: Allowance) -> T:
        """Wait for a turn, and return what `check` returns. It counts only if that is false.

        It is counted first and given back afterwards, so that guesses sent at once all count.
        Raises `InputError`, without calling `check`, if it gets no turn.
        """
        taken: list[tuple[Limit, _Bucket]] = []
        try:
            with self._lock:
                self._forget_old()
                for allowance in allowances:
                    taken.append((allowance.limit, self._take(browser, allowance)))
            if not (found := check()):
                taken.clear()
                with self._lock:
                    self._last_wrong[browser] = time.time_ns()
                    self._last_wrong.move_to_end(browser)
            return found
        finally:
            with self._lock:
                for limit, bucket in taken:
                    bucket.full_at -= limit.seconds
                    bucket.changed.notify_all()

    def count(self, browser: int, allowance: Allowance) -> None:
        """Wait for a turn at something that always counts, or raise `InputError`."""
        self.guess(browser, lambda: None, allowance)

    def _take(self, browser: int, allowance: Allowance) -> _Bucket:
        limit = allowance.limit
        bucket = self._buckets[limit, hash_of(allowance.key)]
        bucket.waiting.append(own := _Try(browser))
        bucket.changed.notify_all()  # It may take the place of one that waits.
        try:
            while True:
                bucket.waiting.sort(key=lambda one: self._last_wrong.get(one.browser, one.browser))
                now, place = self._clock(), bucket.waiting.index(own)
                delay = bucket.full_at - now - (limit.burst - 1) * limit.seconds
                if delay <= 0 and place == 0:
                    bucket.full_at = max(bucket.full_at, now) + limit.seconds
                    return bucket
                if delay > 0 and not bucket.is_logged:
                    bucket.is_logged = True
                    whose = f" (person {allowance.person})" if allowance.person else ""
                    _log.warning("%s%s are being limited.", limit.name, whose)
                if delay > 0 and place >= limit.waiting:
                    text = _(
                        "There have been too many tries. Try again in half a minute, in this same "
                        "browser, or ask your instructor for a personal link."
                    )
                    raise InputError(text)
                bucket.changed.wait(max(delay, 0.05))
        finally:
            bucket.waiting.remove(own)
            bucket.changed.notify_all()

    def _forget_old(self) -> None:
        while len(self._last_wrong) > _MAX_BROWSERS:
            self._last_wrong.popitem(last=False)
        if (now := self._clock()) - self._tidied_at > 60:
            self._tidied_at = now
            for key, bucket in list(self._buckets.items()):
                if bucket.full_at < now and not bucket.waiting:
                    del self._buckets[key]
