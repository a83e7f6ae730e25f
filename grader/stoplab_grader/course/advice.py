"""A teacher guide's advice for a mistake or a step, which the live page shows."""

import re
from functools import lru_cache

_ID = r"`([^`|\n]+)`"
_ROW = re.compile(rf"^ *\|(?P<ids>(?:[ ,]*{_ID})+) *\|(?P<advice>.+)\| *\r?$", re.MULTILINE)


@lru_cache(64)
def advice_in(guide: str) -> dict[str, str]:
    """Return the advice by id: the rest of each table row whose first cell is ids in backticks."""
    return {
        name: " ".join(map(str.strip, re.split(r"(?<!\\)\|", row["advice"]))).replace(r"\|", "|")
        for row in _ROW.finditer(guide)
        for name in re.findall(_ID, row["ids"])
    }
