"""Checks, their cases, and what a case expects."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from stoplab_ai.scenario import Scenario
from stoplab_ai.text import Text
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

    @property
    def expected(self) -> Text:
        return Text.join(*(e.expected for e in self.expect), separator="\n")


Cases = Callable[[int], Iterable[Case]]


@dataclass(frozen=True)
class Check:
    id: str
    step: str
    points: int
    title: Text
    cases: Cases
    """Makes the cases for a seed, smallest first."""


def check(*, step: str, points: int, en: str, es: str) -> Callable[[Cases], Check]:
    """Turn a function that yields cases into a check. Its name, with hyphens, is the check's id."""
    return lambda cases: Check(cases.__name__.replace("_", "-"), step, points, Text(en, es), cases)
