"""Tells whether a learner's files have changed, and how. The page and `lab history` share it."""

import difflib
import hashlib
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Literal, NamedTuple

from stoplab_grader.submission.files import is_started

_MAX_LINES = 3000  # Comparing takes time that grows with the square of the length.


class Line(NamedTuple):
    sign: Literal["+", "-", " ", "@"]
    """Added, removed, unchanged, or the start of another part of the file."""
    number: int
    """Its place in the newer file, or for a removed line in the older one."""
    text: str


def version_of(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()[:20]


def own_files(entry: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return a program's files, main file first, without the program in the other language."""
    return {entry: files[entry]} | {n: c for n, c in files.items() if not is_started(n)}


def changes(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> dict[str, list[Line]]:
    """Return the changed lines of each file that differs. One that cannot be compared has none."""
    differing = (name for name in {**new, **old} if old.get(name) != new.get(name))
    return {name: list(_lines(old.get(name, b""), new.get(name, b""))) for name in differing}


def _lines(old: bytes, new: bytes) -> Iterator[Line]:
    before, after = (each.decode("utf-8-sig", "replace").splitlines() for each in (old, new))
    if b"\0" in old + new or max(len(before), len(after)) > _MAX_LINES:
        return
    for index, group in enumerate(
        difflib.SequenceMatcher(None, before, after).get_grouped_opcodes()
    ):
        if index:
            yield Line("@", 0, "")
        for kind, old_start, old_end, start, end in group:
            if kind != "equal":
                removed = islice(enumerate(before, 1), old_start, old_end)
                yield from (Line("-", number, text) for number, text in removed)
            for number, text in islice(enumerate(after, 1), start, end):
                yield Line(" " if kind == "equal" else "+", number, text)
