"""The titles of a module's cases, from `titles.toml`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from stoplab_ai.text import Language, Text
from stoplab_grader.course.toml_file import Wording, line_of, read_toml
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _

FILE = "titles.toml"


@dataclass(frozen=True)
class CaseTitles:
    by_pattern: Mapping[re.Pattern[str], Text] = field(default_factory=dict)

    def of(self, case: str) -> Text | None:
        """Return the title of the first pattern that matches this case's whole id."""
        for pattern, title in self.by_pattern.items():
            if found := pattern.fullmatch(case):
                return Text(*(found.expand(title.say(language)) for language in Language))
        return None


def parse(text: str) -> dict[re.Pattern[str], Text]:
    titles = read_toml(text, dict[re.Pattern[str], Wording])
    for pattern, title in titles.items():
        try:
            for template in (title.en, title.es):
                pattern.sub(template, "")
        except (re.error, IndexError) as error:
            fault = _(
                "After a backslash, a title must have the number of a group in round brackets in "
                "its key. Add that group, or take the backslash out."
            )
            raise MisuseError(fault, line=line_of(text, (pattern.pattern,))) from error
    return titles
