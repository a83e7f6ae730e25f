"""Makes and compares the codes, tokens and secrets that let someone in."""

import hashlib
import hmac
import os
import secrets
from pathlib import Path

_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
"""Characters that look alike on paper, such as 1 and l, are left out."""


def random_code(groups: int) -> str:
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(groups))


def derived_code(secret: str, subject: str, groups: int) -> str:
    """Return a code that is always the same for a subject, and needs the secret to be guessed."""
    digest = hmac.digest(secret.encode(), subject.encode(errors="replace"), "sha256")
    number, base = int.from_bytes(digest), len(_LETTERS)
    return normalized_code("".join(_LETTERS[number // base**n % base] for n in range(4 * groups)))


def normalized_code(code: str) -> str:
    """Return a code in its stored form, whatever the letter case, spaces and dashes."""
    letters = "".join(filter(str.isalnum, code.lower()))
    return "-".join(letters[start : start + 4] for start in range(0, len(letters), 4))


def hash_of(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def are_equal(shown: str, known: str) -> bool:
    return hmac.compare_digest(hash_of(shown), hash_of(known))


def workspace_token(secret: str, person: str, resets: int = 0) -> str:
    """Return the person's id, a dot and a signature. It changes when their password is reset."""
    subject = f"workspace {person}" + (f" {resets}" if resets else "")
    signature = hmac.new(secret.encode(), subject.encode(errors="replace"), "sha256")
    return f"{person}.{signature.hexdigest()[:32]}"


def read_or_create_secret(file: Path) -> str:
    """Return the secret that signs cookies and workspace tokens. The first start creates it."""
    if not file.exists() or not file.read_text():
        write_secret(file, secrets.token_urlsafe(32))
    return file.read_text()


def write_secret(file: Path, secret: str, mode: int = 0o600) -> None:
    if file.exists() and file.read_text() == secret:
        return
    file.unlink(missing_ok=True)
    with open(file, "x", opener=lambda path, flags: os.open(path, flags, mode)) as opened:
        opened.write(secret)
