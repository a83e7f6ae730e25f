"""A module: one lesson, and one program that grows step by step."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from pydantic import Field, field_validator

from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Language, Text
from stoplab_grader.checks.check import Case, Check
from stoplab_grader.checks.gauges import Gauges
from stoplab_grader.course.lesson import Document
from stoplab_grader.course.mistake import COMMON, Mistake
from stoplab_grader.course.solution import Region, translate
from stoplab_grader.course.titles import CaseTitles
from stoplab_grader.errors import InputError
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime

FORMAT = 2


class Manifest(Frozen):
    """The contents of `module.toml`."""

    format: int
    position: int
    minutes: int = Field(gt=0)
    title: Text
    goal: Text
    steps: tuple[str, ...] = Field(min_length=1)
    given: tuple[str, ...] = ()
    """The steps whose code the lesson hands over whole."""
    gauges: Gauges = Gauges()
    javascript_names: dict[str, str] = Field(default_factory=dict)
    """What a learner who works in JavaScript reads in place of each of these names."""

    @field_validator("format")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if not 1 <= version <= FORMAT:
            raise ValueError(f"this Stoplab reads up to format {FORMAT}; later needs an upgrade")
        return version


class Gap(TypedDict):
    """A place in a learner's file that a lesson's code can fill."""

    lines: list[str]
    next: str
    """The line that follows, for as long as nothing has been written there."""


@dataclass(frozen=True)
class Module:
    folder: Path
    version: str
    manifest: Manifest
    checks: tuple[Check, ...]
    lessons: Mapping[Language, Document]
    hints: Mapping[Language, Document]
    guides: Mapping[Language, str]
    solutions: Mapping[Runtime, Region]
    spanish_phrases: Mapping[str, str]
    mistakes: tuple[Mistake, ...]
    signatures: Mapping[str, list[str]]
    case_titles: CaseTitles

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def steps(self) -> tuple[str, ...]:
        return self.manifest.steps

    @property
    def max_score(self) -> int:
        return sum(check.points for check in self.checks)

    def rules(self, language: Language) -> dict[str, str]:
        """Return the sentence of each rule, by its id."""
        return {rule.id: rule.text for rule in self.lessons[language].stated if rule.id}

    def message_of(self, mistake: str) -> Text | None:
        """Return the message of the mistake with this id, if it is still known."""
        return next((m.message for m in (*self.mistakes, *COMMON) if m.id == mistake), None)

    def program(self, runtime: Runtime, language: Language, steps: int | None = None) -> str:
        """Return the solution as far as this many steps: 0 gives the starter, and None all."""
        if runtime not in self.solutions:
            raise InputError(
                _(
                    "{module} has no starter or solution in {runtime}. It has: {others}.",
                    module=self.id,
                    runtime=runtime,
                    others=", ".join(self.solutions),
                )
            )
        source = self.solutions[runtime].source(self.steps[:steps])
        return translate(source, self.spanish_phrases if language is Language.ES else {})

    def gap(self, runtime: Runtime, step: str) -> list[Gap]:
        """Return a step's last gap, in English and in Spanish."""
        regions = self.solutions[runtime].regions()
        if not (gaps := ["\n".join(r.before) for r in regions if r.step == step and r.before]):
            return []
        source = self.program(runtime, Language.EN, self.steps.index(step))
        after = source.partition(gaps[-1])[2].strip().partition("\n")[0]
        return [
            Gap(lines=translate(gaps[-1], phrases).splitlines(), next=translate(after, phrases))
            for phrases in ({}, self.spanish_phrases)
        ]

    def cases_named(self, name: str, seed: int, language: Language) -> list[tuple[Check, Case]]:
        """Return each check that has a case of this name, with that case. Raises `InputError`."""
        found = [(check, case) for check in self.checks for case in check.cases(seed, language)]
        named = [(check, case) for check, case in found if case.id == name]
        if not named:
            raise InputError(
                _(
                    "{module} has no case called {name}. Its cases are: {names}.",
                    module=self.id,
                    name=name,
                    names=", ".join(dict.fromkeys(case.id for _check, case in found)),
                )
            )
        return named
