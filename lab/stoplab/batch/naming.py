"""Reads who handed a file in from the name that Moodle or Canvas gave it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from stoplab.batch.entries import DirEntry

_MOODLE = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?", re.S
)
# An id has three digits or more. Otherwise a class of `task_1_2_NAME.py` would be one learner.
_CANVAS = re.compile(
    r"(?:(?P<name>[\w'-]+?)_)??(?:(?P<late>LATE|late)_)?(?P<id>[1-9]\d{2,}|anon_[A-Za-z0-9]{5})_"
    r"(?:(?P<upload>[1-9]\d{2,19})_(?P<file>.+)|(?P<page>(?:text|link)\.html))",
    re.S,
)
# Canvas adds this when the learner has uploaded a file of that name before.
_REPEAT = re.compile(r"(?<=.)-(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d+)(?=\.[^.]+$)")


@dataclass(frozen=True)
class Label:
    """What the school's system wrote into a file's name."""

    name: str
    id: str | None
    file: str  # The rest of the name, which is empty for one of Moodle's folders.
    alias: str | None = None  # The same without what looks like Canvas's `-1`.
    late: bool = False
    upload_id: int = 0  # It grows with each upload to Canvas.


def moodle_label(name: str) -> Label | None:
    if name.startswith("._") or not (found := _MOODLE.fullmatch(name)):
        return None
    return Label(found["name"], found["id"], found["file"] or "")


def _canvas_label(name: str) -> Label | None:
    if not (found := _CANVAS.fullmatch(name)):
        return None
    file = found["file"] or found["page"]
    plain = _REPEAT.sub("", file)
    return Label(
        name=found["name"] or found["id"],
        id=found["id"],
        file=file,
        alias=plain if plain != file else None,
        late=bool(found["late"]),
        upload_id=int(found["upload"] or 0),
    )


def label_of(entry: DirEntry) -> Label | None:
    """Return the entry's label, if it has one. Canvas labels only files."""
    return moodle_label(entry.name) or (None if entry.is_dir() else _canvas_label(entry.name))


def are_of_several_learners(entries: Iterable[DirEntry]) -> bool:
    return len({(label.name, label.id) for label in map(label_of, entries) if label}) > 1
