"""A fault in an author's files: where it is, what is wrong, and how to mend it."""

import difflib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from stoplab_ai.text import Text
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _
from stoplab_grader.submission.text import decode

MOST_RETRIES = 20
"""How often a file is parsed again without what is wrong in it, to find its next fault."""


@dataclass(frozen=True)
class Fault:
    file: Path
    line: int | None
    """None if the fault is the whole file's."""
    text: Text

    @classmethod
    def at(cls, file: Path, marker: str | re.Pattern[str], text: Text) -> "Fault":
        """Return a fault that points at the first line of `file` that holds `marker`."""
        lines = text_of(file).split("\n") if file.is_file() else []
        pattern = re.escape(marker) if isinstance(marker, str) else marker
        found = (number for number, line in enumerate(lines, 1) if re.search(pattern, line))
        return cls(file, next(found, None), text)

    @classmethod
    def in_function(cls, function: object, folder: Path, text: Text) -> "Fault":
        """Return a fault that points at one of the author's functions."""
        error = MisuseError(text, function)
        return cls(error.file or folder / "checks.py", error.line, text)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else str(self.file)


def text_of(file: Path) -> str:
    """Return a file's text, whatever its encoding and its line ends."""
    data = file.read_bytes()
    return re.sub(r"\r\n?", "\n", decode(data)[0] if encoding_fault(file) else _utf8(data))


def encoding_fault(file: Path) -> Fault | None:
    data = file.read_bytes()
    try:
        _utf8(data)
    except UnicodeDecodeError as error:
        text = _("The file is not saved as UTF-8: choose that under Save As in your editor.")
        return Fault(file, data[: error.start].count(b"\n") + 1, text)
    return None


def _utf8(data: bytes) -> str:
    return data.decode().removeprefix("\ufeff")


def closest(name: str, known: Iterable[str]) -> str | None:
    """Return the name that a misspelt one probably stands for."""
    by_case = {each.lower(): each for each in known}
    close = difflib.get_close_matches(name.lower(), by_case, 1, 0.7)
    return by_case[close[0]] if close else None


def choose_from(name: str, known: Iterable[str]) -> Text:
    """Say what to write in place of a name that does not exist."""
    names = list(dict.fromkeys(known))
    if close := closest(name, names):
        return _("Did you mean `{name}`?", name=close)
    return _("Use one of these: {names}.", names=", ".join(names)) if names else _("Delete it.")


def add_or_choose(name: str, known: Collection[str]) -> Text:
    """Say the same of a name that the author may also have forgotten to add."""
    if closest(name, known):
        return choose_from(name, known)
    return _("Add it there, or use one of these: {names}.", names=", ".join(known))


def unknown_step(name: str, steps: Collection[str]) -> Text:
    return _(
        "`steps` in module.toml has no step `{name}`. {choice}",
        name=name,
        choice=add_or_choose(name, steps),
    )


def raise_all(errors: Iterable[Exception]) -> None:
    """Raise these errors together, if there are any, so that one run shows them all."""
    if found := list(errors):
        raise ExceptionGroup("faults", found)
