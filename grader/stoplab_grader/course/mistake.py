"""A mistake: a known wrong program, the behaviour that shows it, and its explanation."""

import re
from pathlib import Path

from pydantic import Field

from stoplab_ai.frozen import Frozen
from stoplab_grader.course.toml_file import Wording, read_toml
from stoplab_grader.runtime import Runtime

MISTAKES = "mistakes.toml"


class Edit(Frozen):
    """One wrong program: the solution as far as `step`, with `old` replaced by `new`."""

    old: str
    new: str
    step: str | None = None
    runtime: Runtime = Runtime.PYTHON


class Mistake(Frozen):
    id: str
    message: Wording
    rule: str | None = None
    fails: dict[re.Pattern[str], re.Pattern[str]] = Field(default_factory=dict)
    """What the message claims: for each pattern of case ids, the sign with which one fails."""
    passes: tuple[re.Pattern[str], ...] = ()
    """Cases that a program with this mistake passes, and one that only looks like it fails."""
    edits: tuple[Edit, ...] = ()


class _Mistakes(Frozen):
    mistakes: tuple[Mistake, ...] = ()


def parse_mistakes(text: str) -> tuple[Mistake, ...]:
    return read_toml(text, _Mistakes).mistakes


COMMON = parse_mistakes(
    Path(__file__).with_name("common_mistakes.toml").read_text(encoding="utf-8")
)
"""The mistakes that can be made in any module."""
