"""Lays a version's files out for the owner to read, with what changed since the approved one."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from enum import StrEnum
from typing import NamedTuple

from stoplab.uploads.archive import Files

_MOST_LINES_COMPARED = 3000  # Comparing can take a time that grows with the square of this.


class Change(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    SAME = "same"


class Line(NamedTuple):
    change: Change
    number: int
    text: str


class ComparedFile(NamedTuple):
    path: str
    change: Change
    lines: list[Line]

    @property
    def runs_on_server(self) -> bool:
        """Whether it is Python beside the checks. The solution only ever runs in a sandbox."""
        return self.path.endswith(".py") and not self.path.startswith("solution/")


def compared(old: Files, new: Files) -> list[ComparedFile]:
    """Return every file of either version, whole. Changed ones come first, and code among them."""
    files = []
    for path in old.keys() | new.keys():
        change = Change.SAME if old.get(path) == new.get(path) else Change.CHANGED
        change = Change.ADDED if path not in old else Change.REMOVED if path not in new else change
        before, after = _lines_of(old.get(path, b"")), _lines_of(new.get(path, b""))
        files.append(ComparedFile(path, change, list(_compared_lines(before, after))))
    return sorted(files, key=lambda f: (f.change is Change.SAME, not f.runs_on_server, f.path))


def _lines_of(content: bytes) -> list[str]:
    """Split where Python does, and spell out each character that could hide or reorder code."""
    lines = (line.decode() for line in content.removeprefix(b"\xef\xbb\xbf").splitlines())
    return [re.sub(r"[^\t -~]", _visible, line) for line in lines]


def _visible(found: re.Match[str]) -> str:
    return found[0] if found[0].isprintable() else f"⟦U+{ord(found[0]):04X}⟧"


def _compared_lines(old: list[str], new: list[str]) -> Iterator[Line]:
    steps = [("equal" if old == new else "replace", 0, len(old), 0, len(new))]
    if old != new and max(len(old), len(new)) <= _MOST_LINES_COMPARED:
        steps = list(SequenceMatcher(None, old, new).get_opcodes())
    for kind, old_start, old_end, new_start, new_end in steps:
        if kind != "equal":
            yield from (Line(Change.REMOVED, n + 1, old[n]) for n in range(old_start, old_end))
        change = Change.SAME if kind == "equal" else Change.ADDED
        yield from (Line(change, n + 1, new[n]) for n in range(new_start, new_end))
