"""Limits guessing. Only failed sign-ins count, so a class behind one address is not held up."""

from limits import RateLimitItem, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from stoplab.accounts.tokens import hash_of
from stoplab.messages import _
from stoplab_grader.errors import InputError

MINUTES = 5
WRONG_PASSWORDS = RateLimitItemPerMinute(10, MINUTES, "username")
WRONG_CODES = RateLimitItemPerMinute(500, MINUTES, "address")
NEW_ACCOUNTS = RateLimitItemPerMinute(300, MINUTES, "accounts")


class Throttle:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def allow(self, limit: RateLimitItem, key: str) -> None:
        """Raise `InputError` if the limit has been reached."""
        if not self._limiter.test(limit, hash_of(key)):
            text = _(
                "There have been too many tries. Wait {minutes} minutes, or ask your "
                "instructor for a personal link."
            )
            raise InputError(text.format(minutes=MINUTES))

    def count(self, limit: RateLimitItem, key: str) -> None:
        self.allow(limit, key)
        self._limiter.hit(limit, hash_of(key))

    def clear(self, limit: RateLimitItem, key: str) -> None:
        self._limiter.clear(limit, hash_of(key))
