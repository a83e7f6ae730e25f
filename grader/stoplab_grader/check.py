"""Checks, their cases, and what a case expects."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from stoplab_ai.scenario import Scenario
from stoplab_ai.text import Language, Text
from stoplab_grader.trace import Trace


@dataclass(frozen=True)
class Failure:
    """How a run differed from what was expected."""

    actual: Text
    sign: str
    """The same in a few characters that no seed or language changes. Mistakes are told by it."""
    advice: Text | None = None


@dataclass(frozen=True)
class Expectation:
    expected: Text
    judge: Callable[[Trace], Failure | None]


@dataclass(frozen=True)
class Case:
    """A scenario and what is expected from it. Cases with one id share their scenario and run."""

    id: str
    scenario: Scenario
    expect: tuple[Expectation, ...]
    variables: Mapping[str, str] = field(default_factory=dict)
    """More of the program's environment, such as `TASK` and its limits."""

    @property
    def expected(self) -> Text:
        return Text.join(*(e.expected for e in self.expect), separator="\n")


Cases = Callable[..., Iterable[Case]]
"""Takes a seed and, if it has a second parameter, the learner's language."""


@dataclass(frozen=True)
class Check:
    id: str
    step: str
    points: int
    title: Text
    function: Cases

    def cases(self, seed: int, language: Language) -> list[Case]:
        """Smallest first. The seed and the language change their words, and never a mark."""
        return list(self.function(seed, language) if self.is_bilingual else self.function(seed))

    @property
    def is_bilingual(self) -> bool:
        return len(inspect.signature(self.function).parameters) > 1


def check(*, step: str, points: int, en: str, es: str) -> Callable[[Cases], Check]:
    """Turn a function that yields cases into a check. Its name, with hyphens, is the check's id."""
    return lambda cases: Check(cases.__name__.replace("_", "-"), step, points, Text(en, es), cases)
