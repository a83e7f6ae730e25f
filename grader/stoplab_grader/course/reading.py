"""Reads one module's folder. It goes on after a fault, so that one run finds as many as it can."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from stoplab_ai.scenario import Scenario
from stoplab_ai.text import Language, Text
from stoplab_grader.checks.check import Check
from stoplab_grader.course import scripts, titles
from stoplab_grader.course.exception_faults import faults_of
from stoplab_grader.course.fault import Fault, closest, encoding_fault, text_of
from stoplab_grader.course.lesson import Document, missing_headings, parse_leniently
from stoplab_grader.course.mistake import MISTAKES, parse_mistakes
from stoplab_grader.course.module import FORMAT, Manifest, Module
from stoplab_grader.course.solution import Region, parse_solution
from stoplab_grader.course.toml_file import parse_toml, read_toml
from stoplab_grader.course.version import version_of
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime

MANIFEST = "module.toml"
SIGNATURES = "signatures.json"
PHRASES = "solution/es.toml"
PAGES = ("lesson", "hints", "teacher")
"""A module has each of these in each of its languages."""
KNOWN_FILES = (
    *(MANIFEST, scripts.CHECKS, MISTAKES, titles.FILE, SIGNATURES, "mutants.toml", "coding.py"),
    *(f"{page}.{language}.md" for page in PAGES for language in Language),
    *(PHRASES, *(f"solution/{runtime.entry}" for runtime in Runtime)),
)
T = TypeVar("T")

_UNTITLED = Manifest(format=FORMAT, position=0, minutes=1, title=Text(), goal=Text(), steps=("-",))
_SHAPE_THE_REST = {"format", "steps", "given", "gate", "files", "copies"}


class Part(Flag):
    """A part of a module that a fault can spoil, so that the proofs which need it must wait."""

    NONE = 0
    SETTINGS = auto()
    CHECKS = auto()
    SOLUTION = auto()
    LESSON = auto()
    HINTS = auto()
    CELLS = auto()
    MISTAKES = auto()
    TITLES = auto()
    OTHER = auto()
    PROGRAMS = SETTINGS | CHECKS | SOLUTION


@dataclass(frozen=True)
class Reading:
    module: Module
    """If there are faults, it has something empty in place of each spoilt part."""
    faults: Sequence[Fault] = ()
    spoilt: Part = Part.NONE


def read_module(folder: Path) -> Reading:
    files = _Files(folder)
    # This is where a reader of the other language is given the module's own.
    languages = languages_of(folder, "lesson") or _guessed_languages(folder)
    given = {each: each if each in languages else languages[0] for each in Language}

    def worded(text: Text) -> Text:
        return text.only_in(languages[0]) if len(languages) == 1 else text

    manifest, steps = _manifest(files)
    checks = _checks(files, languages, steps)
    lessons = _documents(files, "lesson", Part.LESSON, languages, manifest, steps)
    hints = _documents(files, "hints", Part.HINTS, languages, manifest, steps)
    guides = {
        language: files.read(name, Part.OTHER, str, "")
        for language, name in _names(folder, "teacher", languages).items()
    }
    solution = partial(parse_solution, steps=steps)
    solutions = {
        runtime: {
            n: files.read(f"solution/{n}", Part.SOLUTION, solution, Region("")) for n in names
        }
        for runtime, names in _solution_files(files, manifest).items()
    }
    phrases = files.optional(PHRASES, Part.SOLUTION, lambda t: read_toml(t, dict[str, str])) or {}
    mistakes = files.optional(MISTAKES, Part.MISTAKES, parse_mistakes) or ()
    case_titles = files.optional(titles.FILE, Part.TITLES, titles.parse) or {}
    coding = files.optional(
        "coding.py",
        Part.OTHER,
        lambda _text: {each: scripts.coding_in(folder, each) for each in languages},
    ) or dict.fromkeys(languages, Scenario())
    module = Module(
        folder=folder,
        version=files.attempt(MANIFEST, Part.OTHER, lambda: version_of(folder, manifest.steps), ""),
        languages=languages,
        manifest=manifest.model_copy(
            update={"title": worded(manifest.title), "goal": worded(manifest.goal)}
        ),
        checks=(*(replace(first, is_gate=manifest.gate) for first in checks[:1]), *checks[1:]),
        lessons={reader: lessons[language] for reader, language in given.items()},
        hints={reader: hints[language] for reader, language in given.items()},
        guides={reader: guides[language] for reader, language in given.items()},
        solutions=solutions,
        spanish_phrases=phrases,
        mistakes=tuple(m.model_copy(update={"message": worded(m.message)}) for m in mistakes),
        signatures=files.optional(SIGNATURES, Part.MISTAKES, _signatures) or {},
        case_titles=titles.CaseTitles({ids: worded(title) for ids, title in case_titles.items()}),
        coding={reader: coding[language] for reader, language in given.items()},
    )
    return Reading(module, tuple(dict.fromkeys(files.faults)), files.spoilt)


def read_page(folder: Path) -> tuple[Text, list[Fault]]:
    """Read an unmarked page, which may have one language too."""
    files, names = _Files(folder), _names(folder, "page", tuple(Language))
    return Text(*(files.read(name, Part.OTHER, str, "") for name in names.values())), files.faults


def languages_of(folder: Path, page: str) -> tuple[Language, ...]:
    return tuple(each for each in Language if os.path.exists(folder / f"{page}.{each}.md"))


def misnamed(folder: Path, name: str) -> Path | None:
    """Return a file that was probably meant to have this name."""
    wanted = folder / name
    beside = [*folder.glob("[!.]*"), *wanted.parent.glob("[!.]*")]
    known = {folder / each for each in KNOWN_FILES}
    strays = {path.name: path for path in beside if path not in known and path.is_file()}
    close = closest(wanted.name, strays)
    return strays[close] if close else None


@dataclass
class _Files:
    """Reads a module's files, and collects their faults."""

    folder: Path
    faults: list[Fault] = field(default_factory=list)
    spoilt: Part = Part.NONE

    def read(self, name: str, part: Part, parse: Callable[[str], T], otherwise: T) -> T:
        def parsed() -> T:
            path = self.folder / name
            if not path.exists():
                raise MisuseError(self._missing(name))
            # Python decides for itself which of the files that it imports it can read.
            if name not in (scripts.CHECKS, "coding.py") and (fault := encoding_fault(path)):
                self.faults.append(fault)
                self.spoilt |= Part.OTHER
            return parse(text_of(path))

        return self.attempt(name, part, parsed, otherwise)

    def optional(self, name: str, part: Part, parse: Callable[[str], T]) -> T | None:
        return self.read(name, part, parse, None) if os.path.exists(self.folder / name) else None

    def attempt(self, name: str, part: Part, action: Callable[[], T], otherwise: T) -> T:
        try:
            return action()
        except (Exception, SystemExit) as error:  # An author's `checks.py` can raise anything.
            self.add(name, part, [error])
            return otherwise

    def add(self, name: str, part: Part, errors: Iterable[BaseException]) -> None:
        for error in errors:
            self.faults += faults_of(error, self.folder / name, self.folder)
            self.spoilt |= part

    def _missing(self, name: str) -> Text:
        if other := misnamed(self.folder, name):
            text = _("This file is missing. If {other} is meant to be it, rename that to {name}.")
            return text.format(other=other.relative_to(self.folder), name=name)
        return _("This file is missing. Create it. The module that `lab new` makes has an example.")


def _guessed_languages(folder: Path) -> tuple[Language, ...]:
    """Return the languages of a module that has lost its lesson, so as to name the right file."""
    return languages_of(folder, "hints") or languages_of(folder, "teacher") or (Language.EN,)


def _names(folder: Path, page: str, languages: Sequence[Language]) -> dict[Language, str]:
    """Return a page's file for each language. One that is not translated yet gets the other's."""
    present = [each for each in languages_of(folder, page) if each in languages] or languages
    return {each: f"{page}.{each if each in present else present[0]}.md" for each in languages}


def _manifest(files: _Files) -> tuple[Manifest, tuple[str, ...] | None]:
    """Return the settings as far as they can be used, and the steps if they are known."""
    text = files.read(MANIFEST, Part.SETTINGS | Part.TITLES, str, None)
    if text is None:
        return _UNTITLED, None
    if manifest := files.attempt(MANIFEST, Part.TITLES, lambda: read_toml(text, Manifest), None):
        return manifest, manifest.steps
    data, errors = parse_toml(text)
    usable: dict[str, Any] = {}
    for key, value in (data or {}).items():
        with suppress(ValidationError):
            usable[key] = getattr(Manifest.model_validate(dict(_UNTITLED) | {key: value}), key)
    unusable = {closest(key, Manifest.model_fields) for key in (data or {}).keys() - usable.keys()}
    passed_over = " ".join(
        text.split("\n")[(error.line or 1) - 1].split("=")[0] for error in errors
    )
    if {"format", "steps"} - usable.keys() or _SHAPE_THE_REST & {*unusable, *passed_over.split()}:
        files.spoilt |= Part.SETTINGS
    return _UNTITLED.model_copy(update=usable), usable.get("steps")


def _checks(
    files: _Files, languages: Sequence[Language], steps: Sequence[str] | None
) -> list[Check]:
    name, folder = scripts.CHECKS, files.folder
    checks = files.read(name, Part.CHECKS, lambda _text: scripts.checks_in(folder, languages), None)
    if checks is None:
        return []
    for check in checks:
        part = Part.TITLES | Part.CHECKS if check.unknown else Part.TITLES
        files.add(name, part, scripts.slips_in_title(check, languages))
    files.add(name, Part.CHECKS, scripts.slips_in_cases(checks))
    if steps and not any(check.unknown and not check.step for check in checks):
        files.add(name, Part.CHECKS, scripts.slips_in_steps(folder, checks, steps))
    return checks


def _documents(
    files: _Files,
    page: str,
    part: Part,
    languages: Sequence[Language],
    manifest: Manifest,
    steps: Sequence[str] | None,
) -> dict[Language, Document]:
    def parse(name: str, text: str) -> Document:
        document, errors = parse_leniently(text, manifest.javascript_names)
        files.add(name, Part.CELLS, errors)
        files.add(name, part, missing_headings(text, document, steps or ()))
        return document

    return {
        language: files.read(name, part, partial(parse, name), Document.parse(""))
        for language, name in _names(files.folder, page, languages).items()
    }


def _solution_files(files: _Files, manifest: Manifest) -> dict[Runtime, Sequence[str]]:
    if runtime := Runtime.of(manifest.main or ""):
        return {runtime: manifest.files}
    present = [each for each in Runtime if os.path.exists(files.folder / "solution" / each.entry)]
    # Settings that cannot be read may have given the solution another name.
    usual = [] if Part.SETTINGS in files.spoilt else [Runtime.PYTHON]
    return {runtime: [runtime.entry] for runtime in present or usual}


def _signatures(text: str) -> dict[str, list[str]]:
    try:
        return TypeAdapter(dict[str, list[str]]).validate_python(json.loads(text))
    except ValueError as error:
        damaged = _("This file is damaged. Delete it, and `lab verify --update` writes it again.")
        raise MisuseError(damaged) from error
