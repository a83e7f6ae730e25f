"""Checks, their cases, and what a case expects."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from stoplab_ai.scenario import Scenario
from stoplab_ai.text import Language, Text
from stoplab_grader.command import Command
from stoplab_grader.errors import MisuseError
from stoplab_grader.trace import Trace


@dataclass(frozen=True)
class Failure:
    """How a run differed from what was expected."""

    actual: Text
    sign: str
    """A short code for what happened, the same for every seed and language. It names mistakes."""
    advice: Text | None = None
    line: str | None = None
    """The printed line to mark in the picture of the run, if the grader would mark a later one."""
    rule: str | None = None
    """The id of the rule that was broken. By default it is the expectation's, or the check's."""
    heading: Text | None = None
    """Stands in for the check's title, if the run failed in a way that any check would notice."""

    def __post_init__(self) -> None:
        texts = (self.actual, self.advice or self.actual)
        if not (all(isinstance(text, Text) for text in texts) and isinstance(self.sign, str)):
            raise TypeError('write Failure(Text("English", "Spanish"), "a short sign")')


@dataclass(frozen=True)
class Expectation:
    expected: Text
    judge: Callable[[Trace], Failure | None]
    rule: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.expected, Text) and callable(self.judge)):
            raise TypeError('write Expectation(Text("English", "Spanish"), judge)')

    def failure_in(self, trace: Trace) -> Failure | None:
        found: object = self.judge(trace)
        if not isinstance(found, Failure | None):
            raise MisuseError(self.judge, "a judge returns a Failure, or None when all is well")
        if found and not (found.rule or found.heading):
            return replace(found, rule=self.rule)
        return found

    def marks(self, rule: str) -> Self:
        """Return this expectation as one that marks the rule with this id."""
        return replace(self, rule=rule)

    def in_run(self, number: int) -> Self:
        """Return this expectation for the run of a case's nth command, and not of its last."""
        return replace(self, judge=lambda trace: self.judge(trace.runs[:number][-1]))


@dataclass(frozen=True)
class Case:
    """A scenario and what is expected from it. Cases with one id share their scenario and run."""

    id: str
    scenario: Scenario
    expect: tuple[Expectation, ...]
    variables: Mapping[str, str] = field(default_factory=dict)
    """Environment variables for the program, such as `TASK` and `MAX_STEPS`."""
    commands: tuple[Command, ...] = ()
    """These run in turn, over one folder and one world, in place of one run of the program."""

    def __post_init__(self) -> None:
        listed = self.expect if isinstance(self.expect, tuple | list) else [None]
        if not all(isinstance(expectation, Expectation) for expectation in listed):
            raise TypeError("a Case expects a tuple of expectations, such as (calls_the_model(),)")
        if not isinstance(self.scenario, Scenario):
            raise TypeError("a Case needs a Scenario, such as Scenario(rules=script(...))")
        if not all(isinstance(value, str) for value in self.variables.values()):
            raise TypeError("each of a Case's variables is text: use str() or .say(language)")
        if not all(isinstance(command, Command) for command in self.commands):
            raise TypeError(
                'each of a Case\'s commands is a Command, such as Command(program="ls")'
            )

    @property
    def expected(self) -> Text:
        return Text.join(*(e.expected for e in self.expect), separator="\n")

    def marks(self, rule: str) -> Self:
        """Return this case with a rule for each of its expectations that has none yet."""
        return replace(self, expect=tuple(each.marks(each.rule or rule) for each in self.expect))


@dataclass(frozen=True)
class Check:
    id: str
    step: str
    points: int
    title: Text
    function: Callable[..., Iterable[Case]]
    """It takes a seed and, if it has a second parameter, the learner's language."""
    rules: tuple[str, ...] = ()
    """The ids of the rules that it marks. A failure that names no rule has broken the first."""
    is_gate: bool = False
    """If the gate fails, the other checks are skipped. A crash or a limit does not fail it."""

    def cases(self, seed: int, language: Language) -> list[Case]:
        """Return the cases, smallest first. Seed and language change their words, never a mark."""
        made = self.function(seed, language) if self.is_bilingual else self.function(seed)
        cases: list[Any] = list(made) if isinstance(made, Iterable) else [made]
        if not all(isinstance(case, Case) for case in cases):
            raise MisuseError(
                self.function, "a check gives each of its cases with: yield Case(...)"
            )
        return cases

    @cached_property
    def size(self) -> int:
        """How many cases it has."""
        return len(self.cases(0, Language.EN))

    @property
    def is_bilingual(self) -> bool:
        return len(inspect.signature(self.function).parameters) > 1


def check(
    *, step: str, points: int, en: str, es: str, rules: Sequence[str] = ()
) -> Callable[[Callable[..., Any]], Check]:
    """Turn a function that yields cases into a check. Its name, with hyphens, is the check's id."""
    ids = (rules,) if isinstance(rules, str) else tuple(rules)
    title = Text(en, es)
    return lambda cases: Check(cases.__name__.replace("_", "-"), step, points, title, cases, ids)
