"""Works out the edit that a `replace` needs, from the file's text as the agent showed it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from stoplab_ai.coding.intents import Replace


@dataclass(frozen=True)
class Edit:
    """`new` takes the place of `text[start:end]`."""

    path: str
    text: str
    start: int
    end: int
    new: str
    whole: bool = True
    """`text` is all of the file."""

    @property
    def edited(self) -> str:
        return self.text[: self.start] + self.new + self.text[self.end :]

    def passages(self, whole_lines: bool = False) -> tuple[str, str]:
        """Return the old and the new text, with enough around them that the old is there once."""
        # Some agents do not show whether the file ends with a line break, so none is relied on.
        text, start, end, new = _chomp(self.text), self.start, self.end, self.new
        if end > len(text):
            if not new and text[:start].endswith("\n"):
                start = len(_chomp(text[:start]))
            start, end, new = min(start, len(text)), len(text), _chomp(new)
        first, last, reach = start, end, 0
        while whole_lines or not (_is_once(self.text, text[first:last]) or reach > 2 * len(text)):
            first = text.rfind("\n", 0, max(0, start - reach)) + 1
            last = text.find("\n", end + reach)
            last = len(text) if last < 0 else max(end, len(_chomp(text[: last + 1])))
            whole_lines, reach = False, reach * 2 + 1
        return text[first:last], text[first:start] + new + text[end:last]


def edit_for(intent: Replace, text: str, whole: bool = True) -> Edit | None:
    """Return the edit for the first `old` that the text holds other than as a part of `new`."""
    plain, new = _plain(text), _lf(intent.new)
    for old in map(_lf, intent.old):
        done = list(_places(plain, new)) if old in new else []
        for start in _places(plain, old):
            before = bisect_left(done, start + 1)
            if before and done[before - 1] + len(new) >= start + len(old):
                continue
            crlf = [found.start() - n for n, found in enumerate(re.finditer("\r\n", text))]
            start, end = (at + bisect_left(crlf, at) for at in (start, start + len(old)))
            new = new.replace("\n", "\r\n") if crlf else new
            return Edit(intent.replace, text, start, end, new, whole)
    return None


def is_done(intent: Replace, text: str) -> bool:
    return _lf(intent.new) in _plain(text)


def _places(text: str, part: str) -> Iterator[int]:
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + len(part))


def _is_once(text: str, part: str) -> bool:
    return text.find(part, text.find(part) + 1) < 0


def _lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _plain(text: str) -> str:
    """Return the text with one kind of line break, and with one at its end."""
    return _lf(text).removesuffix("\n") + "\n"


def _chomp(text: str) -> str:
    return text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")
