"""Remembers `lab up --url`, so that learners can still reach the lab after a restart."""

import os

from stoplab.settings import PublicUrl, Settings

_FILE = "url"


def with_address(settings: Settings, given: str | None = None) -> Settings:
    """Take the address from `--url`, or else from `LAB_PUBLIC_URL`, or else from last time."""
    file = settings.data / _FILE
    if given is None and not settings.public_url and os.path.isfile(file):
        given = file.read_text()
    return settings.served_at(settings.public_url if given is None else PublicUrl.parse(given))


def remember_address(settings: Settings) -> None:
    if settings.public_url:
        (settings.data / _FILE).write_text(settings.public_url.origin)
    else:
        (settings.data / _FILE).unlink(missing_ok=True)
