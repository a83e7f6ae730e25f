"""Remembers how a school's lab was started, so that a plain `lab up` takes nothing from it."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace

from stoplab.messages import _
from stoplab.settings import BACKUPS_NOTE, PublicUrl, Serving, Settings
from stoplab_grader.errors import InputError

_URL, _SERVING, _DATA_SETTINGS = "url", "serving.json", "data-settings"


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


def remember_backups(settings: Settings) -> None:
    if settings.backups == settings.data / "backups":
        (settings.data / BACKUPS_NOTE).unlink(missing_ok=True)
    else:
        settings.data.mkdir(parents=True, exist_ok=True)
        (settings.data / BACKUPS_NOTE).write_bytes(os.fsencode(settings.backups))


def require_same_data(settings: Settings, environment: Mapping[str, str]) -> None:
    """Raise `InputError` if a school's start lacks a setting that said where its data is."""
    note = settings.default_data / _DATA_SETTINGS
    for name in note.read_text().split() if os.path.isfile(note) else ():
        if name not in environment:
            text = _(
                "This school was last started with {name}, and without it the lab would not find "
                "its data. Give it again. To do without it on purpose, run: {name}= lab up"
            )
            raise InputError(text.format(name=name))


def remember_data_settings(settings: Settings, environment: Mapping[str, str]) -> None:
    """Only their names are kept, since the address of a database holds its password."""
    names = [n for n in ("LAB_DATA", "LAB_DATABASE_URL", "LAB_COURSE") if environment.get(n)]
    note = settings.default_data / _DATA_SETTINGS
    with suppress(OSError):  # A service's user may have no home.
        if settings.public_url and names:
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(" ".join(names))
        else:
            note.unlink()


def _last_serving(settings: Settings) -> Serving:
    """An address that was stored without this file was served by the school's own proxy."""
    file = settings.data / _SERVING
    return Serving(**json.loads(file.read_text())) if file.exists() else Serving(proxy="own")
