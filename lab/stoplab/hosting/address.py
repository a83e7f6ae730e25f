"""Remembers how the lab is served and where it is backed up, so that a plain `lab up` keeps both."""

import json
import os
from dataclasses import asdict, replace

from stoplab.settings import BACKUPS_NOTE, Https, PublicUrl, Settings

_URL, _HTTPS = "url", "https.json"


def with_address(settings: Settings, given: str | None = None) -> Settings:
    """Take the address from `--url`, or else from `LAB_PUBLIC_URL`, or else from last time.

    While the address stays the same, so do its proxy and its certificate, unless they are set.
    """
    file = settings.data / _URL
    last = PublicUrl.parse(file.read_text()) if os.path.isfile(file) else None
    url = (settings.public_url or last) if given is None else PublicUrl.parse(given)
    if url and url == last and url.is_https:
        chosen = {name: value for name, value in asdict(settings.https).items() if value}
        if settings.https.certificate:
            chosen["key"] = settings.https.key
        settings = replace(settings, https=replace(_last_https(settings), **chosen))
    return settings.served_at(url)


def remember_address(settings: Settings) -> None:
    if settings.public_url:
        settings.data.mkdir(parents=True, exist_ok=True)
        (settings.data / _HTTPS).write_text(json.dumps(asdict(settings.https)))
        (settings.data / _URL).write_text(settings.public_url.origin)
    else:
        for name in (_URL, _HTTPS):
            (settings.data / name).unlink(missing_ok=True)


def remember_backups(settings: Settings) -> None:
    if settings.backups == settings.data / "backups":
        (settings.data / BACKUPS_NOTE).unlink(missing_ok=True)
    else:
        settings.data.mkdir(parents=True, exist_ok=True)
        (settings.data / BACKUPS_NOTE).write_bytes(os.fsencode(settings.backups))


def _last_https(settings: Settings) -> Https:
    """An address that was stored without this file was served by the school's own proxy."""
    file = settings.data / _HTTPS
    return Https(**json.loads(file.read_text())) if file.exists() else Https(proxy="own")
