"""The cells of a lesson, which a learner fills in.

{{price = 110 ; 110 cents}}       typed, with the answers that are right
{{outcome ? done ; *stuck}}       a choice, with a star on the right one
{{in-your-words ~ the mock}}      free, and then shown beside the author's own
{{guess}}                         free

A wrong answer may have its reason after it: `done :: Nothing was bought`. In a typed cell,
`else :: reason` is for every wrong answer that is not listed.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from markdown_it.rules_inline import StateInline

from stoplab_ai.text import Text
from stoplab_ai.words import fold
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _

MAX_ANSWER_CHARACTERS = 500
_ANY_OTHER = "else"
_CELL = re.compile(r"\{\{([a-z][a-z0-9-]{0,39})(?:\s+([=?~])\s+(.+?))?\}\}(?!\})", re.DOTALL)


class CellError(MisuseError):
    def __init__(self, text: Text, source: str) -> None:
        super().__init__(text)
        self.source = source
        """The text from the cell's braces on, by which its line can be found."""


@dataclass(frozen=True)
class Cell:
    id: str
    source: str
    choices: tuple[str, ...] = ()
    right: tuple[str, ...] = ()
    """The right answers. A free cell has none."""
    sample: str = ""
    reasons: Mapping[str, str] = field(default_factory=dict)
    """Why each foreseen wrong answer is wrong."""

    @property
    def shown(self) -> str:
        """The answer to show where the cell cannot be filled in."""
        return self.right[0] if self.right else self.sample

    @property
    def shape(self) -> object:
        """What must be the same in both languages, so that a stored answer suits either."""
        marked = [choice in self.right for choice in self.choices]
        return self.id, marked, bool(self.right), len(self.reasons)

    def reason_against(self, answer: str) -> str | None:
        """Return why an answer is wrong, if the author has said."""
        if self.choices:
            by_index = {str(index): choice for index, choice in enumerate(self.choices)}
            return self.reasons.get(by_index.get(answer, ""))
        reasons = {_normalised(wrong): reason for wrong, reason in self.reasons.items()}
        return reasons.get(_normalised(answer)) or reasons.get(_ANY_OTHER)


def is_right(answer: str, versions: Iterable[Cell]) -> bool | None:
    """Judge an answer by a cell in any language. A choice is answered by its index, from 0."""
    accepted = {
        str(cell.choices.index(right)) if cell.choices else _normalised(right)
        for cell in versions
        for right in cell.right
    }
    return _normalised(answer) in accepted if accepted else None


def cell_rule(state: StateInline, silent: bool) -> bool:
    """Parse a cell for markdown-it. Raises `CellError` if the cell is written wrongly."""
    if not state.src.startswith("{{", state.pos):
        return False
    found = _CELL.match(state.src, state.pos, state.posMax)
    if not found:
        text = _(
            "These braces make no cell. Write one as {{price = 110}}, with spaces around = or ?, "
            "and a name of small letters without accents, digits and hyphens. To show braces, put "
            "them between backticks."
        )
        raise CellError(text, state.src[state.pos :])
    if not silent:
        state.push("cell", "", 0).meta = {"cell": _cell(found)}
    state.pos = found.end()
    return True


def _cell(found: re.Match[str]) -> Cell:
    name, kind, rest = found[1], found[2], " ".join((found[3] or "").split())
    answers = [part.strip().partition(" :: ") for part in rest.split(" ; ")]
    parts = [answer for answer, _mark, _reason in answers]
    reasons = {answer: reason for answer, _mark, reason in answers if reason}
    if kind == "?":
        right = tuple(part[1:] for part in parts if part.startswith("*"))
        if len(parts) < 2:
            text = _(
                "The cell `{name}` needs two choices or more. Separate them by a ; with a space on "
                "each side, and put * before the one that is right."
            )
            raise CellError(text.format(name=name), found[0])
        if len(right) != 1:
            text = _("The cell `{name}` needs exactly one right choice. Put * before that one.")
            raise CellError(text.format(name=name), found[0])
        choices = tuple(part.removeprefix("*") for part in parts)
        return Cell(name, found[0], choices, right, reasons=reasons)
    if kind == "=":
        if not (right := tuple(part for part in parts if part not in reasons)):
            text = _("The cell `{name}` has no right answer. Add one, with no :: after it.")
            raise CellError(text.format(name=name), found[0])
        return Cell(name, found[0], right=right, reasons=reasons)
    return Cell(name, found[0], sample=rest)


def _normalised(text: str) -> str:
    """Return an answer without letter case, accents, spacing, quotes or a final full stop."""
    text = re.sub(r"(?<=\d),(?=\d)", ".", fold(text))  # A decimal comma becomes a point.
    return re.sub(r"[\s`'\"“”«»]|\.\s*$", "", text)
