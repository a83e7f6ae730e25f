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
from stoplab_grader.messages import _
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
            raise MisuseError(_('Write it as: Failure(Text("What happened"), "a short sign")'))


@dataclass(frozen=True)
class Expectation:
    expected: Text
    judge: Callable[[Trace], Failure | None]
    rule: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.expected, Text) and callable(self.judge)):
            raise MisuseError(_('Write it as: Expectation(Text("What should happen"), judge)'))

    def failure_in(self, trace: Trace) -> Failure | None:
        found: object = self.judge(trace)
        if not isinstance(found, Failure | None):
            text = _("This function must return a Failure, or None when all is well. Make it so.")
            raise MisuseError(text, self.judge)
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
        if not isinstance(self.id, str):
            raise MisuseError(_('A case starts with its id. Put one first, such as "empty".'))
        if not isinstance(self.expect, tuple | list):
            raise MisuseError(_("A Case takes a tuple of expectations: write (calls_the_model(),)"))
        if any(isinstance(expectation, str | None) for expectation in self.expect):
            raise MisuseError(
                _(
                    'A bare text or a print(…) is no expectation. Write prints("…"), with an s, '
                    'for what the program must print, and replies=["…"] for what the model says.'
                )
            )
        if not all(isinstance(expectation, Expectation) for expectation in self.expect):
            raise MisuseError(
                _(
                    "One of this case's expectations is something else. Call each with its "
                    "brackets, as in calls_the_model(), and name all other values, as in replies=."
                )
            )
        if not isinstance(self.scenario, Scenario):
            raise MisuseError(_("A Case needs a Scenario: write Scenario(rules=script(…))"))
        if not all(isinstance(value, str) for value in self.variables.values()):
            raise MisuseError(_("A Case's variables must be strings. Use str() or .say(language)."))
        if not all(isinstance(command, Command) for command in self.commands):
            raise MisuseError(_('Write each command as a Command, such as Command(program="ls").'))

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
    language: Language | None = None
    """The module's language, if it has only one. The cases are then always made in it."""
    unknown: tuple[str, ...] = ()
    """The arguments of its decorator that mean nothing, for the loader to report."""

    def cases(self, seed: int, language: Language) -> list[Case]:
        """Return the cases, smallest first. Seed and language change their words, never a mark."""
        arguments = (seed, self.language or language) if self.is_bilingual else (seed,)
        try:
            inspect.signature(self.function).bind(*arguments)
        except TypeError as error:
            text = _("A check has two parameters. Write: def {name}(seed, language):")
            raise MisuseError(text.format(name=self.function.__name__), self.function) from error
        made = self.function(*arguments)
        cases: list[Any] = list(made) if isinstance(made, Iterable) else [made]
        if not all(isinstance(case, Case) for case in cases):
            text = _(
                "This check must hand over each of its cases with `yield`, and nothing else. "
                "Write, for example: yield CaseBuilder(language).case(…)"
            )
            raise MisuseError(text, self.function)
        return cases

    @cached_property
    def size(self) -> int:
        """How many cases it has."""
        return len(self.cases(0, Language.EN))

    @property
    def is_bilingual(self) -> bool:
        return len(inspect.signature(self.function).parameters) > 1


def check(
    *unnamed: object,
    step: str = "",
    points: int = -1,
    en: str = "",
    es: str = "",
    title: str = "",
    rules: Sequence[str] = (),
    **unknown: object,
) -> Callable[[Callable[..., Any]], Check]:
    """Turn a function that yields cases into a check. Its name, with hyphens, is the check's id.

    The loader reports what is missing or unknown, so that one run shows the slips of every check.
    """
    ids = (rules,) if isinstance(rules, str) else rules
    texts = (en, es, title, *ids) if isinstance(ids, Iterable) else (ids,)
    if unnamed or not all(isinstance(text, str) for text in texts):
        text = _('Write it in this form: @check(step="…", points=1, rules=["…"], en="Its title")')
        raise MisuseError(text)

    def decorate(cases: Callable[..., Any]) -> Check:
        if not hasattr(cases, "__name__"):
            raise MisuseError(_("Each @check needs a function of its own. Add one below this."))
        name, words = cases.__name__.replace("_", "-"), Text(en or title, es)
        return Check(name, step, points, words, cases, tuple(ids), unknown=tuple(unknown))

    return decorate
