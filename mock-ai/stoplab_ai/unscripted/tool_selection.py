"""Decides which tools a question needs, and in which order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from stoplab_ai.conversation import Tool
from stoplab_ai.unscripted.arguments import ArgumentBuilder
from stoplab_ai.unscripted.entities import QUOTED, Entities
from stoplab_ai.unscripted.json_schema import SchemaView
from stoplab_ai.unscripted.synonyms import VAGUE, terms
from stoplab_ai.words import has_any, words

_MAX_SELECTIONS = 6
_MAX_DESCRIPTION = 400
_REFERS_BACK = ("it", "its", "that", "their", "them", "there", "alli", "esa", "ese", "eso", "su")
_ARITHMETIC = set(terms("add subtract multiply divide calculate"))
_BREAK = re.compile(
    rf"(?:{QUOTED})|(?P<hard>[.?!;]\s|\n|\b(?:then|luego|después)\b)|(?P<soft>,\s|\s(?:and|y)\s)"
)


class Offer:
    """A tool on offer, with the terms of its name, its description and its parameters."""

    def __init__(self, tool: Tool) -> None:
        self.tool = tool
        self.named = set(terms(tool.name))
        self.described = self.named | set(terms(tool.description[:_MAX_DESCRIPTION]))

    @cached_property
    def needs(self) -> dict[str, SchemaView]:
        schema = SchemaView(self.tool.parameters, self.tool.parameters)
        return {name: inner for name, inner in schema.properties.items() if name in schema.required}

    @cached_property
    def known(self) -> set[str]:
        names = list(self.tool.parameters.get("properties", {}))[:20]
        return self.described | set(terms(" ".join(names)[:_MAX_DESCRIPTION]))

    def fit(self, asked: Sequence[str]) -> float:
        """Score the tool. A term in its name counts most if asked for, and against it if not."""
        score = sum(
            (3 if term in self.named else 1 if term in self.described else 0.5)
            * (0.25 if term in VAGUE else 1)
            for term in self.known.intersection(asked)
        )
        return score - 0.01 * len(self.named.difference(asked)) if score >= 0.7 else 0

    def gives(self, parameter: str) -> bool:
        wanted = set(terms(parameter[:100]))
        takes_it = any(set(terms(name[:100])) == wanted for name in self.needs)
        return bool(wanted - {"id"}) and wanted - {"id"} <= self.described and not takes_it


@dataclass(frozen=True)
class Selection:
    tool: Tool
    entities: Entities
    """The tools of one clause share these, so a value goes to the first tool that can use it."""
    chained: bool
    """The tool is meant to work on the result of the one before it."""


def select_tools(question: str, tools: Sequence[Tool], *, must_call: bool) -> list[Selection]:
    offers = [Offer(tool) for tool in tools]
    clauses = _clauses(question, offers)
    if not clauses and must_call and offers:
        clauses = [(question, offers[0])]
    selections = []
    for index, (text, best) in enumerate(clauses[:_MAX_SELECTIONS]):
        chain = _chain(text, best, offers, follows=index > 0)
        entities = Entities(text, set().union(*(offer.known for offer in chain)))
        refers_back = has_any(words(text), _REFERS_BACK)
        selections += [Selection(o.tool, entities, refers_back or o is not chain[0]) for o in chain]
    return selections[:_MAX_SELECTIONS]


def best_tool(question: str, tools: Sequence[Tool]) -> Tool:
    offers = [Offer(tool) for tool in tools]
    return (_best(question, offers) or offers[0]).tool


def _best(text: str, offers: Sequence[Offer]) -> Offer | None:
    asked = terms(re.sub(QUOTED, "", text))
    return max((o for o in offers if o.fit(asked)), key=lambda o: o.fit(asked), default=None)


def _clauses(question: str, offers: Sequence[Offer]) -> list[tuple[str, Offer]]:
    """Split the question into clauses with a tool each. One that names none joins its neighbour."""
    breaks = [found for found in _BREAK.finditer(question) if found.lastgroup][:30]
    starts: list[tuple[int, Offer]] = []
    is_hard = False
    for before, after in zip([None, *breaks], [*breaks, None], strict=True):
        start = before.end() if before else 0
        is_hard |= bool(before and before.lastgroup == "hard")
        text = question[start : after.start() if after else None]
        best = _best(text, offers)
        if best and not starts:
            starts.append((0, best))
        elif best and (is_hard or best is not starts[-1][1]) and _asks_anew(text, best, starts):
            starts.append((start, best))
        is_hard &= not text.strip()
    ends = [*(start for start, _offer in starts[1:]), len(question)]
    return [(question[start:end], offer) for (start, offer), end in zip(starts, ends, strict=False)]


def _asks_anew(text: str, offer: Offer, starts: Sequence[tuple[int, Offer]]) -> bool:
    """Return whether a later clause is a new request: it names a new tool or has its own value."""
    is_new = all(offer is not earlier for _start, earlier in starts)
    asked = terms(text)
    return offer.fit(asked) > 1.5 and (is_new or bool(Entities(text, offer.known).unused))


def _chain(text: str, best: Offer, offers: Sequence[Offer], *, follows: bool) -> list[Offer]:
    """Return a clause's tool, with a second tool if one must supply what the other needs."""
    asked = terms(re.sub(QUOTED, "", text))
    unexplained = set(asked) - best.known - VAGUE
    if "calculate" in asked and best.named & set(asked) & _ARITHMETIC:  # One sum needs one tool.
        return [best]
    others = [offer for offer in offers if offer is not best]
    named = [offer for offer in others if offer.named & unexplained]
    if second := max(named, key=lambda offer: offer.fit(asked), default=None):
        # In "the weather in the capital of Peru", what is named last is needed first.
        pair = sorted(
            (best, second),
            key=lambda offer: -next((n for n, i in enumerate(asked) if i in offer.named), 0),
        )
        first_needs_it = any(pair[1].gives(name) for name in pair[0].needs)
        return pair[::-1] if first_needs_it else pair
    for name, schema in best.needs.items() if not follows else ():
        givers = [offer for offer in others if offer.gives(name)]
        giver = max(givers, key=lambda offer: offer.fit(terms(name[:100])), default=None)
        if giver and _is_missing(name, schema, Entities(text, best.known)):
            return [giver, best]
    return [best]


def _is_missing(name: str, schema: SchemaView, entities: Entities) -> bool:
    """Return whether the question lacks this value or only describes it, as in "Ana's city"."""
    values = " ".join([*entities.topics, *(e.text for e in entities.unused if e.kind == "name")])
    spoken_of = set(terms(name[:100])) <= set(entities.terms) - set(terms(values))
    if ArgumentBuilder(entities).stated(schema, name, labelled=spoken_of) is not None:
        return False
    return spoken_of or schema.type != "string" or "id" in terms(name[:100]) or not entities.topics
