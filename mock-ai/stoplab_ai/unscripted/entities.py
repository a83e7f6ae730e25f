"""The values that a question holds: numbers, names, quoted text and the like."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from stoplab_ai.unscripted.synonyms import EMPTY, idea_of, ideas
from stoplab_ai.words import fold, words

QUOTED = r"""\"[^"]+"|“[^”]+”|«[^»]+»|(?<!\w)'[^']+'(?!\w)|`[^`]+`"""
AND = re.compile(r"""["'”»]?(?:,| and | y | e | or | o )""")
_CAPITAL = r"[A-ZÀ-Þ](?:[^\W\d_]|[-'/_](?=[A-ZÀ-Þ]))*"
_CLUE = re.compile(
    rf"""(?P<quoted>{QUOTED})
    |(?P<url>https?://[^\s,]*[\w/])
    |(?P<email>\b[\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+)
    |(?P<date>\b\d{{4}}-\d\d-\d\d\b)
    |(?P<time>\b\d\d?:\d\d\b)
    |(?P<code>\b[A-Za-z]{{1,12}}[-_]?\d[\w-]*|(?<![\w/.])[\w/-]{{1,80}}\.[a-z]{{2,4}}\b)
    |(?P<number>(?:(?<!\w)-)?\d{{1,15}}(?:[.,]\d{{1,15}}){{0,4}})
    |(?P<name>\b{_CAPITAL}(?:\ (?:de\ |del\ )?{_CAPITAL})*)""",
    re.VERBOSE,
)
_NUMBERS = "one two three four five six seven eight nine ten uno dos tres cuatro cinco seis siete"
_NUMBER_WORDS = {word: n % 10 + 1 for n, word in enumerate(f"{_NUMBERS} ocho nueve diez".split())}
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_NUMBER_WORDS)})\b")
_LINKS = ("of", "de", "del", "is", "es", "called", "named", "llamado", "number", "numero")
_NO_LABELS = ("where", "donde", "vive")
_DIRECTIONS = {
    **dict.fromkeys(("from", "desde", "origin", "source"), "from"),
    **dict.fromkeys(("to", "into", "a", "al", "hasta", "destination", "target"), "to"),
}


@dataclass(frozen=True)
class Clue:
    kind: str
    text: str
    labels: frozenset[str]
    """The ideas of the words next to it, as in "order 42", "3 days" or "to Lima"."""

    @property
    def number(self) -> float:
        """A last mark is the decimal one, unless it repeats or is a comma before three digits."""
        marks, groups = re.findall("[.,]", self.text), re.split("[.,]", self.text)
        is_whole = (
            not marks or marks.count(marks[-1]) > 1 or (marks == [","] and len(groups[1]) == 3)
        )
        return float("".join(groups) if is_whole else f"{''.join(groups[:-1])}.{groups[-1]}")


class Clues:
    """Each clue is handed out once."""

    def __init__(self, text: str, known: Collection[str] = ()) -> None:
        """`known` holds the ideas that belong to the tools, and so are no values."""
        self.text, self.ideas, self._known = text, ideas(text), known
        text = _NUMBER_WORD.sub(lambda word: str(_NUMBER_WORDS[word[0]]), text)
        self.left = [clue for match in _CLUE.finditer(text) if (clue := self._clue(match))]

    def take(self, kinds: Collection[str], label: str | None = None) -> Clue | None:
        """The first clue of these kinds. With a `label`, only one that stands next to it."""
        wanted = set(ideas((label or "")[:100]))
        if label and len(label) > 1:
            wanted = {_DIRECTIONS[w] for w in words(label) if w in _DIRECTIONS} or wanted
        for clue in self.left:
            if clue.kind in kinds and (label is None or wanted & clue.labels):
                self.left.remove(clue)
                return clue
        return None

    def listed(self, things: Sequence[str]) -> list[str]:
        """Those that a comma or an "and" joins to a neighbour among them."""
        pairs = (
            (one, other)
            for one, other in pairwise(things)
            if AND.match(self.text.partition(one)[2].partition(other)[0])
        )
        return list(dict.fromkeys(thing for pair in pairs for thing in pair))

    def count(self, *kinds: str) -> int:
        return sum(clue.kind in kinds for clue in self.left)

    def _clue(self, match: re.Match[str]) -> Clue | None:
        kind, text = match.lastgroup or "", match[0]
        lead = match.string[max(0, match.start() - 40) : match.start()]
        if kind == "name" and (text == "I" or not re.search(r"[\w,:]\W? $", lead)):
            # Any word has a capital at the start of a sentence.
            first, _space, rest = text.partition(" ")
            rest_of_it = match.string[match.end() :]
            is_a_name = rest_of_it.startswith(("'s", ":", *[","] * bool(rest))) or not re.search(
                r"\w \w", rest_of_it
            )
            if not (is_a_name and self._is_a_value(first)):
                text, lead = rest, f"{lead}{first} "
        before = words(lead)
        near = before[-2:] if before[-1:] and before[-1] in _LINKS else before[-1:]
        labels = {idea_of(word) for word in near if word not in _NO_LABELS}
        labels |= {_DIRECTIONS[word] for word in before[-1:] if word in _DIRECTIONS}
        if kind == "number":
            labels |= {idea_of(word) for word in words(match.string[match.end() :][:20])[:1]}
        return (
            Clue(kind, text[1:-1] if kind == "quoted" else text, frozenset(labels))
            if text
            else None
        )

    def _unless_a_clue(self, match: re.Match[str]) -> str:
        return "," if self._clue(match) or match.start() == 0 else match[0]

    @cached_property
    def topics(self) -> list[str]:
        """The runs of words that are neither clues, nor empty, nor the tools' own."""
        text = _CLUE.sub(self._unless_a_clue, _NUMBER_WORD.sub(",", self.text))
        kept = re.sub(r"[^\W_]+", lambda word: word[0] if self._is_a_value(word[0]) else ",", text)
        return [topic for part in re.split(r"[^\w -]", kept) if (topic := part.strip())]

    def _is_a_value(self, word: str) -> bool:
        return fold(word) not in EMPTY and idea_of(fold(word)[:30]) not in self._known
