"""Makes a plan for the unscripted model, from the things that a prompt lists."""

import re

from stoplab_ai.words import fold

_ASKS_FOR_PLAN = re.compile(r"\b(plan|planific\w*|planea\w*|json|lista?|steps|pasos)\b")
_SENTENCE_END = re.compile(r"[.?!;](?:\s|$)|\n(?![ \t]*[-*•])")
_BULLET = re.compile(r"\n[ \t]*[-*•][ \t]*")
_SEPARATOR = re.compile(r",(?:\s?(?:and|y|e)\b)?|\s(?:and|y|e|&)\s", re.IGNORECASE)
_PRICE_OF = re.compile(
    r"\b(?:(?:prices?|costs?) (?:of|for)|(?:precios?|costes?|costos?) del?|cuestan?|valen?"
    r"|how much (?:is|are|do|does)|how much|buy|comprar?)\b",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(r"\b(?:of|for|about|to|on|de|del|para|sobre|por)\s", re.IGNORECASE)
_ARTICLES = re.compile(
    r"^(?:(?:of|the|a|an|some|del|de|el|la|los|las|un|una|unos|unas)\s)+", re.IGNORECASE
)
_AFTERTHOUGHT = re.compile(
    r"\s(?:as|in|with|using|from|at|costs?|please|como|en|con|usando|por favor)\b.*|\s?\(.*",
    re.IGNORECASE,
)
_INSTRUCTION = re.compile(
    r"\b(?:json|array|answer|reply|respond\w*|return|give|output|only|nothing|strings?|steps?|per"
    r"|please|plan|make|list|contesta|devuelve\w*|dame|solo|nada|cadenas?|pasos?|favor|haz|lista)\b"
)
_MAX_WORDS = 5


def plan_for(prompt: str) -> list[str]:
    """Return the things that the prompt wants a plan for, in order, or none if it wants no plan."""
    if not _ASKS_FOR_PLAN.search(fold(prompt)):
        return []
    sentences = [" ".join(_BULLET.sub(", ", s).split()) for s in _SENTENCE_END.split(prompt)]
    priced = [_things(sentence) for sentence in sentences if _PRICE_OF.search(sentence)]
    others = [_things(sentence) for sentence in sentences]
    return max(priced, key=len, default=[]) or max(others, key=len, default=[])


def _things(sentence: str) -> list[str]:
    """Return the items of the list with which a sentence ends."""
    before, _, after = sentence.partition(":")
    if listed := _items(after):
        return listed
    if asked := _PRICE_OF.search(before):
        return _items(before[asked.end() :])
    lead_ins = list(_LEAD_IN.finditer(_SEPARATOR.split(before)[0]))
    return _items(before[lead_ins[-1].end() :]) if lead_ins else []


def _items(text: str) -> list[str]:
    items = []
    for part in _SEPARATOR.split(text):
        item = _AFTERTHOUGHT.sub("", _PRICE_OF.split(part)[-1].strip())
        item = _ARTICLES.sub("", item).strip(" \"'`[]{}¿¡:")
        if _INSTRUCTION.search(fold(item)) or len(item.split()) > _MAX_WORDS:
            break
        if item:
            items.append(item)
    return items
