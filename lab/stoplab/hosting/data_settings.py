"""Remembers where a lab keeps its data and its backups, so that a plain `lab up` loses neither."""

import os
from collections.abc import Mapping
from contextlib import suppress

from stoplab.messages import _
from stoplab.settings import BACKUPS_NOTE, Settings
from stoplab_grader.errors import InputError

_DATA_SETTINGS = "data-settings"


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
