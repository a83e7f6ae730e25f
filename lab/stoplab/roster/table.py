"""Holds a roster of any format as rows of clean cells, and collects notes about them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from stoplab.messages import _
from stoplab.roster.model import MAX_COLUMNS, MAX_FILLED_ROWS, MAX_ROWS
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

# Copying from a web page brings these along. Joiners stay, since some scripts spell with them.
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# Exports write `="007"` or `'=A1` so that a spreadsheet does not see a number or a formula.
_GUARDED = re.compile(r"""="([^"]*)"|'([=+\-@].*)""")
_RULED_LINE = re.compile(r"[-=_:+|* ]*|```\w*")
_MOST_LISTED = 10
_LONGEST_QUOTE = 60


@dataclass(frozen=True)
class RosterRow:
    number: int
    cells: tuple[str, ...]

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class RosterTable:
    rows: Sequence[RosterRow]  # Empty rows are left out.
    separator: str = ""
    typed: bool = False  # A space follows the separators, as when a person types them.


@dataclass
class Findings:
    """Collects problems and notes to the end, so that a teacher can mend every row in one go."""

    problems: list[Text] = field(default_factory=list)
    notes: list[Text] = field(default_factory=list)
    passed_over: list[Text] = field(default_factory=list)

    def pass_over(self, row: RosterRow, reason: Text) -> None:
        self.passed_over.append(
            _(
                "Row {row} ({text}) was passed over: {reason}.",
                row=row.number,
                text=shortened(", ".join(row.filled)),
                reason=reason,
            )
        )


def clean(cell: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())
    guarded = _GUARDED.fullmatch(text)
    return (guarded[1] or guarded[2] or "").strip() if guarded else text


def rows_of(records: Iterable[tuple[int, Sequence[str]]]) -> list[RosterRow]:
    """Return the records that hold something. Raises `InputError` as soon as a limit is passed."""
    rows = []
    for number, cells in records:
        if number > MAX_ROWS:
            raise too_many_rows(MAX_ROWS)
        if any(cells):
            row = RosterRow(number, tuple(cell and clean(cell) for cell in cells[:MAX_COLUMNS]))
            if not _RULED_LINE.fullmatch("".join(row.cells)):
                rows.append(row)
        if len(rows) > MAX_FILLED_ROWS:
            raise too_many_rows(MAX_FILLED_ROWS)
    return rows


def too_many_rows(limit: int) -> InputError:
    return InputError(
        _(
            "The roster has more than {limit} rows. Copy the rows of one class to a new file.",
            limit=limit,
        )
    )


def letter_of(column: int) -> str:
    """Return a column's name in a spreadsheet, such as `A` or `AB`."""
    rounds, last = divmod(column, 26)
    return (letter_of(rounds - 1) if rounds else "") + chr(ord("A") + last)


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"


def some_of(values: Sequence[object]) -> str:
    listed = ", ".join(shortened(str(value)) for value in values[:_MOST_LISTED])
    return f"{listed}, …" if len(values) > _MOST_LISTED else listed


def at_most(texts: Sequence[Text]) -> list[Text]:
    left = len(texts) - _MOST_LISTED
    return [*texts[:_MOST_LISTED], _("And {count} more.", count=left)] if left > 1 else list(texts)
