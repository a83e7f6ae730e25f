"""Generators of the values and sequences that a rule spans, so that cases need not list them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import cycle, islice
from random import Random
from typing import TypeVar

from stoplab_ai.tools.world import ToolFault

T = TypeVar("T")

_USUAL_STATUSES = (400, 401, 403, 404, 409, 422, 429, 500, 502, 503, 504)
_SYLLABLES = ("ba", "ko", "lu", "mi", "na", "pe", "si", "tu", "vo", "za")
_ODD_GAPS = ("  ", "\n", "\t", "   \n\n ")


def statuses(first: int, last: int, *, but: Collection[int] = ()) -> list[int]:
    """Return the usual HTTP statuses of a range, then its two ends and one that nobody lists."""
    usual = (status for status in _USUAL_STATUSES if first <= status <= last)
    found = dict.fromkeys([*usual, first, (2 * first + last) // 3, last])
    return [status for status in found if status not in but]


def long_text(seed: int, characters: int) -> str:
    """Return numbered nonsense of about this length, in which no part repeats."""
    random = Random(seed)
    words = ("".join(random.choices(_SYLLABLES, k=3)) + str(n) for n in range(characters // 7 + 1))
    return " ".join(words)[: characters - 1].capitalize() + "."


def oddly_spaced(text: str) -> str:
    """Return a text with double spaces, tabs and line breaks between its words and around them."""
    words = zip(cycle(_ODD_GAPS), text.split(), strict=False)
    return "".join(gap + word for gap, word in words) + " "


def near_misses(value: str) -> dict[str, str]:
    """Return, by name, the texts that a careless comparison takes for this one."""
    return {
        "other-case": value.swapcase(),
        "padded": f" {value} ",
        "its-start": value[:-1],
        "its-end": value[1:],
        "more-before": f"x{value}",
        "more-after": f"{value}x",
    }


def call_patterns(calls: Sequence[T], longest: int = 12) -> dict[str, list[list[T]]]:
    """Return, by name, the ways in which a model makes these calls. Each inner list is a reply."""
    first = calls[0]
    return {
        "again": [[first], [first]],
        "twice-at-once": [[first, first]],
        "all-at-once": [list(calls)],
        "long-run": [[call] for call in islice(cycle(calls), longest)],
    }


def each_request_fails(*requests: str, **fault: object) -> Iterator[tuple[str, ToolFault]]:
    """Yield a name and a fault for each of a run's requests, which are written as `GET /refunds`.

    `fault` has the fields of a `ToolFault`. By default, the request fails once with status 500.
    """
    before: Counter[str] = Counter()
    for request in requests:
        method, path = request.split()
        fields = {"times": 1, **({} if "cut" in fault else {"status": 500}), **fault}
        place = {"method": method, "path": path, "after": before[request]}
        before[request] += 1
        name = f"{method.lower()}{path.replace('/', '-')}-{before[request]}-fails"
        yield name, ToolFault.model_validate(fields | place)
