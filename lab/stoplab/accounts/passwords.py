"""Hashing is slow on purpose, so do it outside a transaction."""

import threading
import unicodedata
from functools import cache

from werkzeug.security import check_password_hash, generate_password_hash

from stoplab.messages import _
from stoplab_grader.errors import InputError

SHORTEST, LONGEST = 8, 200
_METHOD = "scrypt:32768:8:1"
_TURNS = threading.Semaphore(2)
"""Each hash takes 32 MiB, and a whole class signs in at once."""


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(
            _(
                "A password needs from {shortest} to {longest} characters. A few words will do.",
                shortest=SHORTEST,
                longest=LONGEST,
            )
        )
    with _TURNS:
        return generate_password_hash(unicodedata.normalize("NFKC", password), _METHOD)


def is_password(password: str, hashed: str | None) -> bool:
    """Takes as long for a person who does not exist."""
    against = hashed or _nobodys()
    with _TURNS:
        matches = check_password_hash(against, unicodedata.normalize("NFKC", password[:LONGEST]))
    return matches and hashed is not None


@cache
def _nobodys() -> str:
    return hash_password("of nobody at all")
