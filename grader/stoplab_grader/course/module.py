"""A module: one lesson, and one program that grows step by step."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from pydantic import Field, field_validator

from stoplab_ai.frozen import Frozen
from stoplab_ai.scenario import Scenario
from stoplab_ai.text import Language, Text
from stoplab_grader.checks.check import Case, Check
from stoplab_grader.checks.gauges import Gauges
from stoplab_grader.command import is_inside
from stoplab_grader.course.lesson import Document
from stoplab_grader.course.mistake import COMMON, Mistake
from stoplab_grader.course.solution import Region, translate
from stoplab_grader.course.titles import CaseTitles
from stoplab_grader.course.toml_file import Wording
from stoplab_grader.errors import InputError, MisuseError
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission

FORMAT = 2
Sources = dict[str, str]
"""The texts of a program's files by their paths, main file first."""


class Manifest(Frozen):
    """The contents of `module.toml`."""

    format: int
    position: int
    minutes: int = Field(gt=0)
    title: Wording
    goal: Wording
    steps: tuple[str, ...] = Field(min_length=1)
    given: tuple[str, ...] = ()
    """The steps whose code the lesson hands over whole."""
    gate: bool = True
    """Whether failing the first check skips the others."""
    files: tuple[str, ...] = ()
    """The solution's files, main file first, if it is not just `agent.py` or `agent.js`."""
    copies: dict[str, str] = Field(default_factory=dict)
    """Each of these folders holds, at every step, what the other one holds in the starter."""
    gauges: Gauges = Gauges()
    javascript_names: dict[str, str] = Field(default_factory=dict)
    """What a learner who works in JavaScript reads in place of each of these names."""

    @field_validator("format")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if not 1 <= version <= FORMAT:
            text = _(
                "This Stoplab reads up to format {format}. Write format = {format}, or upgrade "
                "Stoplab if the module was written for a later one."
            )
            raise MisuseError(text.format(format=FORMAT))
        return version

    @field_validator("steps")
    @classmethod
    def _are_ids(cls, steps: tuple[str, ...]) -> tuple[str, ...]:
        for step in steps:
            if not re.fullmatch(r"[\w-]+", step):
                text = _(
                    "`{name}` cannot be a step's id. Use only letters, digits and hyphens, and "
                    "put each id in quotes of its own."
                )
                raise MisuseError(text.format(name=step))
            if steps.count(step) > 1:
                raise MisuseError(_("`{name}` is there twice. Rename or delete one.", name=step))
        return steps

    @field_validator("files")
    @classmethod
    def _start_with_a_program(cls, files: tuple[str, ...]) -> tuple[str, ...]:
        if files and ("/" in files[0] or not Runtime.of(files[0])):
            raise MisuseError(
                _("Put the main file first. It is a .py or .js file, in no subfolder.")
            )
        if not all(map(is_inside, files)):
            text = _("Give each file by its path inside `solution`, such as data/prices.csv.")
            raise MisuseError(text)
        return files

    @property
    def main(self) -> str | None:
        """The name that the main file must have, if the module gives it one."""
        return next(iter(self.files), None)


class Gap(TypedDict):
    """A place in a learner's file that a lesson's code can fill."""

    file: str
    lines: list[str]
    next: str
    """The line that follows, for as long as nothing has been written there."""


@dataclass(frozen=True)
class Module:
    folder: Path
    version: str
    languages: tuple[Language, ...]
    """Those that it is written in. Every text has both, so a reader needs no special case."""
    manifest: Manifest
    checks: tuple[Check, ...]
    lessons: Mapping[Language, Document]
    hints: Mapping[Language, Document]
    guides: Mapping[Language, str]
    solutions: Mapping[Runtime, Mapping[str, Region]]
    """Each solution's files, main file first."""
    spanish_phrases: Mapping[str, str]
    mistakes: tuple[Mistake, ...]
    signatures: Mapping[str, list[str]]
    case_titles: CaseTitles
    coding: Mapping[Language, Scenario]
    """How the model behaves towards a coding agent in this module's folder."""

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def steps(self) -> tuple[str, ...]:
        return self.manifest.steps

    @property
    def max_score(self) -> int:
        return sum(check.points for check in self.checks)

    def language_for(self, reader: Language) -> Language:
        """Return the language in which this reader gets the module."""
        return reader if reader in self.languages else self.languages[0]

    def rules(self, language: Language) -> dict[str, str]:
        """Return the sentence of each rule, by its id."""
        return {rule.id: rule.text for rule in self.lessons[language].stated if rule.id}

    def message_of(self, mistake: str) -> Text | None:
        """Return the message of the mistake with this id, if it is still known."""
        return next((m.message for m in (*self.mistakes, *COMMON) if m.id == mistake), None)

    def entry(self, runtime: Runtime) -> str:
        return self.manifest.main or runtime.entry

    def files(
        self, runtime: Runtime, language: Language | None, steps: int | None = None
    ) -> Sources:
        """Return the solution as far as this many steps: 0 gives the starter, and None all.

        With no language, it is as the author wrote it.
        """
        if runtime not in self.solutions:
            raise InputError(
                _(
                    "{module} has no starter or solution in {runtime}. It has: {others}.",
                    module=self.id,
                    runtime=runtime,
                    others=", ".join(self.solutions),
                )
            )
        solution = self.solutions[runtime]
        files = {name: file.source(self.steps[:steps]) for name, file in solution.items()} | {
            copy + name.removeprefix(folder): file.source(())
            for copy, folder in self.manifest.copies.items()
            for name, file in solution.items()
            if name.startswith(f"{folder}/")
        }
        return {name: translate(text, self.phrases(language)) for name, text in files.items()}

    def program(self, runtime: Runtime, language: Language, steps: int | None = None) -> str:
        """Return the main file of the solution as far as this many steps."""
        return self.files(runtime, language, steps)[self.entry(runtime)]

    def written_by_learners(self, runtime: Runtime) -> list[str]:
        """Return the names of the main file, and of the others that a step changes."""
        files = self.solutions[runtime].items()
        return [name for name, file in files if name == self.entry(runtime) or any(file.regions())]

    def phrases(self, language: Language | None) -> Mapping[str, str]:
        is_spanish = language and self.language_for(language) is Language.ES
        return self.spanish_phrases if is_spanish else {}

    def gap(self, runtime: Runtime, step: str) -> list[Gap]:
        """Return a step's last gap, in English and in Spanish."""
        gaps = [
            (name, "\n".join(region.before))
            for name, file in self.solutions[runtime].items()
            for region in file.regions()
            if region.step == step and region.before
        ]
        if not gaps:
            return []
        name, gap = gaps[-1]
        source = self.files(runtime, None, self.steps.index(step))[name]
        after = source.partition(gap)[2].strip().partition("\n")[0]
        return [
            Gap(
                file=name,
                lines=translate(gap, phrases).splitlines(),
                next=translate(after, phrases),
            )
            for phrases in map(self.phrases, Language)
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


def as_submission(sources: Sources) -> Submission:
    files = {name: text.encode() for name, text in sources.items()}
    return Submission(entry=next(iter(files)), files=files)
