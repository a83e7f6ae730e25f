"""Finds the entities in a question: its numbers, names, dates, addresses and quoted text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from stoplab_ai.unscripted.synonyms import STOP_WORDS, term_of, terms
from stoplab_ai.words import fold, words

QUOTED = r"""\"[^"]+"|“[^”]+”|«[^»]+»|(?<!\w)'[^']+'(?!\w)|`[^`]+`"""
AND = re.compile(r"""["'”»]?(?:,| and | y | e | or | o )""")
_CAPITAL = r"[A-ZÀ-Þ](?:[^\W\d_]|[-'/_](?=[A-ZÀ-Þ]))*"
_ENTITY = re.compile(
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
_PREPOSITIONS = frozenset(("in", "en", "at", "for", "of", "de", "para", "near", *_DIRECTIONS))
_DETERMINERS = frozenset(("a", "an", "any", "my", "one", "our", "the", "this", "your"))
_ARTICLES = frozenset(("el", "la", "las", "los"))
_WITH_AN_ARTICLE = frozenset(
    ("alamos", "angeles", "cairo", "coruna", "habana", "haya", "palmas", "paz", "salvador", "vegas")
)
_TIMES = """
    tomorrow tonight yesterday next weekend monday tuesday wednesday thursday friday saturday sunday
    manana ayer lunes martes miercoles jueves viernes sabado domingo
"""
_TIME_WORDS = frozenset(_TIMES.split())
_WORD = re.compile(r"([^\W_]+)")


@dataclass(frozen=True)
class Entity:
    kind: str
    text: str
    labels: frozenset[str]
    """These are the terms of the words next to it, as in "order 42", "3 days" or "to Lima"."""

    @property
    def number(self) -> float:
        """Read the last mark as decimal, unless it repeats or is a comma before three digits."""
        marks, groups = re.findall("[.,]", self.text), re.split("[.,]", self.text)
        is_whole = (
            not marks or marks.count(marks[-1]) > 1 or (marks == [","] and len(groups[1]) == 3)
        )
        return float("".join(groups) if is_whole else f"{''.join(groups[:-1])}.{groups[-1]}")


class Entities:
    """The entities of one text. Each can be taken only once."""

    def __init__(self, text: str, known: Collection[str] = ()) -> None:
        """The `known` terms describe the tools, so they are never taken as values."""
        self.text, self.terms, self._known = text, terms(text), known
        text = _NUMBER_WORD.sub(lambda word: str(_NUMBER_WORDS[word[0]]), text)
        self.unused = [
            entity for match in _ENTITY.finditer(text) if (entity := self._entity(match))
        ]

    def take(self, kinds: Collection[str], label: str | None = None) -> Entity | None:
        """Take the first entity of these kinds. With a `label`, it must stand next to that word."""
        wanted = set(terms((label or "")[:100]))
        if label and len(label) > 1:
            wanted = {_DIRECTIONS[w] for w in words(label) if w in _DIRECTIONS} or wanted
        for entity in self.unused:
            if entity.kind in kinds and (label is None or wanted & entity.labels):
                self.unused.remove(entity)
                return entity
        return None

    def listed(self, things: Sequence[str]) -> list[str]:
        """Return the things that the text joins into a list, with a comma or a word like "and"."""
        pairs = (
            (one, other)
            for one, other in pairwise(things)
            if AND.match(self.text.partition(one)[2].partition(other)[0])
        )
        return list(dict.fromkeys(thing for pair in pairs for thing in pair))

    def count(self, *kinds: str) -> int:
        return sum(entity.kind in kinds for entity in self.unused)

    def _entity(self, match: re.Match[str]) -> Entity | None:
        kind, text = match.lastgroup or "", match[0]
        lead = match.string[max(0, match.start() - 40) : match.start()]
        if kind == "name" and (text == "I" or not re.search(r"[\w,:]\W? $", lead)):
            # Any word has a capital at the start of a sentence.
            first, _space, rest = text.partition(" ")
            after = match.string[match.end() :]
            name_endings = ("'s", ":", ",") if rest else ("'s", ":")
            is_a_name = after.startswith(name_endings) or not re.search(r"\w \w", after)
            is_a_name = is_a_name and self._is_a_value(first)
            if not (is_a_name or _opens_a_name("", fold(first), fold(rest.partition(" ")[0]))):
                text, lead = rest, f"{lead}{first} "
        if not text:
            return None
        before = words(lead)
        near = before[-2:] if before[-1:] and before[-1] in _LINKS else before[-1:]
        labels = {term_of(word) for word in near if word not in _NO_LABELS}
        labels |= {_DIRECTIONS[word] for word in before[-1:] if word in _DIRECTIONS}
        if kind == "number":
            labels |= {term_of(word) for word in words(match.string[match.end() :][:20])[:1]}
        return Entity(kind, text[1:-1] if kind == "quoted" else text, frozenset(labels))

    def _comma_for_entity(self, match: re.Match[str]) -> str:
        return "," if self._entity(match) or match.start() == 0 else match[0]

    @cached_property
    def topics(self) -> list[str]:
        """Return the runs of words that are not entities, stop words or the tools' own terms."""
        text = _ENTITY.sub(self._comma_for_entity, _NUMBER_WORD.sub(",", self.text))
        pieces = _WORD.split(text)
        kept = self._are_kept([fold(word) for word in pieces[1::2]], pieces[2::2])
        pieces[1::2] = [
            word if keep else "," for word, keep in zip(pieces[1::2], kept, strict=True)
        ]
        return [topic for part in re.split(r"[^\w -]", "".join(pieces)) if (topic := part.strip())]

    def take_topic_after(self, leads: Collection[str]) -> str | None:
        """Take the first topic that follows one of these words, as in "from new york"."""
        for topic in self.topics if leads else ():
            if re.search(rf"(?i)\b(?:{'|'.join(leads)}) (?:the )?{re.escape(topic)}", self.text):
                self.topics.remove(topic)
                return topic
        return None

    def _are_kept(self, said: Sequence[str], gaps: Sequence[str]) -> list[bool]:
        """Tell for each word whether it is a value, or a small word inside a name."""
        kept = [self._is_a_value(word) for word in said]
        lead = ""  # This word came before the present run of kept words.
        for index, word in enumerate(said):
            joins_next = gaps[index] == " " and index + 1 < len(said)
            following = said[index + 1] if joins_next else ""
            if index and kept[index - 1] and gaps[index - 1] == " ":
                if kept[index]:
                    kept[index] = word not in _TIME_WORDS
                elif lead in _PREPOSITIONS:  # As in "rio de janeiro" and "mexico city".
                    is_a_link = word in ("de", "del", "of") and following not in _TIME_WORDS
                    kept[index] = word == "city" or (is_a_link and joins_next and kept[index + 1])
            else:
                lead = said[index - 1] if index else ""
                if not kept[index] and joins_next:
                    is_a_city = (lead, word, following) == ("en", "ciudad", "de")
                    opens = kept[index + 1] and _opens_a_name(lead, word, following)
                    kept[index] = is_a_city or opens
        return kept

    def _is_a_value(self, word: str) -> bool:
        return fold(word) not in STOP_WORDS and term_of(fold(word)[:30]) not in self._known


def _opens_a_name(before: str, word: str, following: str) -> bool:
    """Return whether a stop word starts a name, as in "new york" but not "a new order"."""
    if word == "new":
        return bool(following) and before not in _DETERMINERS
    return word in _ARTICLES and (following in _WITH_AN_ARTICLE or before in ("in", "to", "from"))


@lru_cache(maxsize=1024)
def leads_of(parameter: str) -> tuple[str, ...]:
    """Return the words that come before a value of this parameter, such as "in" for a city."""
    directions = {_DIRECTIONS[word] for word in words(parameter) if word in _DIRECTIONS}
    if directions:
        return tuple(word for word, its in _DIRECTIONS.items() if its in directions)
    return ("in", "en") if "place" in terms(parameter) else ()
