"""Remembers how the lab is served, so that learners can still reach it after a restart."""

import json
import os
from dataclasses import asdict, replace

from stoplab.settings import PublicUrl, Serving, Settings

_URL, _SERVING = "url", "serving.json"


def with_address(settings: Settings, given: str | None = None) -> Settings:
    """Take the address from `--url`, or else from `LAB_PUBLIC_URL`, or else from last time.

    While the address stays the same, so does the way in which it is served, unless that is set.
    """
    file = settings.data / _URL
    last = PublicUrl.parse(file.read_text()) if os.path.isfile(file) else None
    url = (settings.public_url or last) if given is None else PublicUrl.parse(given)
    if url and url == last:
        chosen = {name: value for name, value in asdict(settings.serving).items() if value}
        if settings.serving.certificate:
            chosen["key"] = settings.serving.key
        settings = replace(settings, serving=replace(_last_serving(settings), **chosen))
    return settings.served_at(url)


def remember_address(settings: Settings) -> None:
    if settings.public_url:
        settings.data.mkdir(parents=True, exist_ok=True)
        (settings.data / _SERVING).write_text(json.dumps(asdict(settings.serving)))
        (settings.data / _URL).write_text(settings.public_url.origin)
    else:
        for name in (_URL, _SERVING):
            (settings.data / name).unlink(missing_ok=True)


def _last_serving(settings: Settings) -> Serving:
    """An address that was stored without this file was served by the school's own proxy."""
    file = settings.data / _SERVING
    return Serving(**json.loads(file.read_text())) if file.exists() else Serving(proxy="own")
