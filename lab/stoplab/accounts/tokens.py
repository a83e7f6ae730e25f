"""Secrets that stand for a person."""

import hashlib
import hmac
import os
import secrets
from pathlib import Path

_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
"""None that looks like another on paper."""


def random_code(groups: int) -> str:
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(groups))


def derived_code(secret: str, subject: str, groups: int) -> str:
    """The same for the same subject. Without the secret, it is as random as `random_code`."""
    number = int.from_bytes(
        hmac.digest(secret.encode(), subject.encode(errors="replace"), "sha256")
    )
    base = len(_LETTERS)
    return normalized_code("".join(_LETTERS[number // base**n % base] for n in range(4 * groups)))


def normalized_code(code: str) -> str:
    """A code in its stored form, whatever the letter case, spaces and dashes."""
    letters = "".join(filter(str.isalnum, code.lower()))
    return "-".join(letters[start : start + 4] for start in range(0, len(letters), 4))


def hash_of(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def are_equal(shown: str, known: str) -> bool:
    return hmac.compare_digest(hash_of(shown), hash_of(known))


def workspace_token(secret: str, person: str, resets: int = 0) -> str:
    """It begins with the person's id and a dot. Each reset of their password gives another."""
    subject = f"workspace {person}" + (f" {resets}" if resets else "")
    signature = hmac.new(secret.encode(), subject.encode(errors="replace"), "sha256")
    return f"{person}.{signature.hexdigest()[:32]}"


def read_or_create_secret(file: Path) -> str:
    """Made at the first start. It signs cookies and workspaces' tokens."""
    if not file.exists() or not file.read_text():
        write_secret(file, secrets.token_urlsafe(32))
    return file.read_text()


def write_secret(file: Path, secret: str, mode: int = 0o600) -> None:
    if file.exists() and file.read_text() == secret:
        return
    file.unlink(missing_ok=True)
    with open(file, "x", opener=lambda path, flags: os.open(path, flags, mode)) as opened:
        opened.write(secret)
