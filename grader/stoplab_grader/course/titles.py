"""The titles of a module's cases, from `titles.toml`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from stoplab_ai.text import Text

FILE = "titles.toml"


@dataclass(frozen=True)
class CaseTitles:
    by_pattern: Mapping[re.Pattern[str], Text] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> "CaseTitles":
        titles = TypeAdapter(dict[re.Pattern[str], Text]).validate_python(tomllib.loads(text))
        for pattern, title in titles.items():
            for template in (title.en, title.es):
                pattern.sub(template, "")  # Raises if it names a group that the pattern lacks.
        return cls(titles)

    def of(self, case: str) -> Text | None:
        """Return the title of the first pattern that matches this case's whole id."""
        for pattern, title in self.by_pattern.items():
            if found := pattern.fullmatch(case):
                return Text(found.expand(title.en), found.expand(title.es))
        return None
