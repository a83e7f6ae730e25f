"""Hashes and checks passwords. Both are slow on purpose, so do them outside a transaction."""

import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from werkzeug.security import check_password_hash, generate_password_hash

from stoplab.messages import _
from stoplab_grader.errors import InputError

SHORTEST, LONGEST = 8, 200
_METHOD = "scrypt:32768:8:1"
_AT_ONCE = threading.Semaphore(2)
"""Only two hashes run at once, since each takes 32 MiB and a whole class signs in together."""
_PLACES = threading.Semaphore(400)
"""Each that waits holds one of the server's threads, and the pages need the rest."""


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        text = _("A password needs from {shortest} to {longest} characters. A few words will do.")
        raise InputError(text.format(shortest=SHORTEST, longest=LONGEST))
    with _turn():
        return generate_password_hash(unicodedata.normalize("NFKC", password), _METHOD)


def is_password(password: str, hashed: str | None) -> bool:
    """Check a password. With no hash it takes just as long, so the time gives no account away."""
    against = hashed or _dummy_hash()
    with _turn():
        matches = check_password_hash(against, unicodedata.normalize("NFKC", password[:LONGEST]))
    return matches and hashed is not None


@contextmanager
def _turn() -> Iterator[None]:
    if not _PLACES.acquire(blocking=False):
        raise InputError(_("Very many people are signing in. Try again in half a minute."))
    try:
        with _AT_ONCE:
            yield
    finally:
        _PLACES.release()


@cache
def _dummy_hash() -> str:
    return hash_password("of nobody at all")
