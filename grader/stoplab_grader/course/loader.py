"""Loads a course: a folder with one folder for each module."""

import difflib
import importlib
import json
import os
import sys
import threading
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from stoplab_ai.scenario import Scenario
from stoplab_ai.text import Language, Text
from stoplab_grader.checks.check import Check
from stoplab_grader.course import titles
from stoplab_grader.course.error_location import describe_error, locate_error
from stoplab_grader.course.lesson import Document
from stoplab_grader.course.mistake import parse_mistakes
from stoplab_grader.course.module import Manifest, Module
from stoplab_grader.course.solution import parse_solution
from stoplab_grader.course.version import files_in, version_of
from stoplab_grader.errors import InputError, LabError, MisuseError
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime

MANIFEST = "module.toml"
SIGNATURES = "signatures.json"
T = TypeVar("T")
_IMPORTING = threading.Lock()  # Every module has a `checks`, and Python has one table of imports.


@dataclass(frozen=True)
class Course:
    modules: tuple[Module, ...]
    broken: Mapping[str, Text]
    """The error of each module that could not be loaded. The other modules still work."""
    pages: Mapping[str, Text]
    """Unmarked pages of Markdown, which come after the modules."""
    own: frozenset[str] = frozenset()
    """The instructor's modules whose lessons are not the built-in, public ones."""

    def with_own(self, own: "Course") -> "Course":
        """Add an instructor's modules. Each replaces ours of the same name, even if broken."""
        ours = {module.id: module for module in self.modules}
        kept = [module for name, module in ours.items() if name not in {*own.ids, *own.broken}]
        new = {m.id for m in own.modules if m.id not in ours or m.lessons != ours[m.id].lessons}
        return Course(
            _in_order([*kept, *own.modules]),
            {**self.broken, **own.broken},
            {**self.pages, **own.pages},
            frozenset(new | (own.broken.keys() - ours.keys())),
        )

    @property
    def ids(self) -> list[str]:
        return [module.id for module in self.modules]

    def module(self, name: str) -> Module:
        """Return a module. Raises `InputError` if it is unknown, and `LabError` if broken."""
        if name in self.ids:
            return self.modules[self.ids.index(name)]
        if name in self.broken:
            raise LabError(self.broken[name])
        raise InputError(
            _(
                "There is no module called {name}. Did you mean {names}?",
                name=name,
                names=", ".join(difflib.get_close_matches(name, self.ids) or self.ids),
            )
        )


class Library:
    """The built-in course together with an instructor's own, which is reloaded when it changes."""

    def __init__(self, built_in: Path, own: Path) -> None:
        self._built_in, self._own = read_course(built_in), own
        self._lock = threading.Lock()
        self._stamp: list[tuple[Path, int, int]] = []
        self._course = self._built_in

    def course(self) -> Course:
        with self._lock:
            if (stamp := _stamp_of(self._own)) != self._stamp:
                self._course, self._stamp = self._built_in.with_own(read_course(self._own)), stamp
            return self._course


def _stamp_of(folder: Path) -> list[tuple[Path, int, int]]:
    """Return a value that changes whenever a file of the course does."""
    stamp = []
    with suppress(OSError):  # A file can vanish while an editor saves it.
        for entry in sorted(folder.glob("[!.]*")):
            for path in (entry, *files_in(entry)):
                with suppress(OSError):
                    stamp.append((path, (status := path.stat()).st_ctime_ns, status.st_size))
    return stamp


def load_course(folder: Path) -> Course:
    """Read a course. Raises `InputError` if the folder holds no module at all."""
    course = read_course(folder)
    if not course.modules and not course.broken:
        raise InputError(
            _("{path} holds no module. A module is a folder with a module.toml.", path=folder)
        )
    return course


def read_course(folder: Path) -> Course:
    """Read a course's folder, or a single module's. A name that starts with _ is a draft."""
    folder = folder.resolve()
    is_module = os.path.exists(folder / MANIFEST)
    modules, broken, pages = [], {}, {}
    for path in [folder] if is_module else sorted(folder.glob("[!_.]*")):
        try:
            if os.path.exists(path / "page.en.md"):
                pages[path.name] = Text(*(_read(path, f"page.{each}.md", str) for each in Language))
            elif any(os.path.exists(path / name) for name in (MANIFEST, "checks.py")):
                modules.append(_load_module(path))
            elif path.is_dir() and not os.access(path, os.R_OK | os.X_OK):
                broken[path.name] = _("The lab may not read {path}. Use chmod -R a+rX.", path=path)
        except InputError as error:
            broken[path.name] = error.text
    return Course(_in_order(modules), broken, pages)


def _in_order(modules: Iterable[Module]) -> tuple[Module, ...]:
    return tuple(sorted(modules, key=lambda module: (module.manifest.position, module.id)))


def _read(folder: Path, name: str, parse: Callable[[str], T], default: T | None = None) -> T:
    """Parse one file of a module. Raises `InputError` with the file and line of any fault."""
    path = folder / name
    if default is not None and not path.exists():
        return default
    try:
        return parse(path.read_text(encoding="utf-8-sig"))
    except (Exception, SystemExit) as error:  # An author's `checks.py` can raise anything.
        file, line = locate_error(error, path, folder)
        place, reason = f"{file}:{line}", describe_error(error)
        text = _("{place} cannot be used: {reason}", place=place, reason=reason)
        raise InputError(text) from error


def _load_module(folder: Path) -> Module:
    read = partial(_read, folder)

    def document(text: str) -> Document:
        parsed = Document.parse(text, manifest.javascript_names)
        if missing := [step for step in steps if step not in parsed.ids]:
            raise ValueError(f"it needs a heading such as: ## Title <!-- {missing[0]} -->")
        return parsed

    manifest = read(MANIFEST, lambda text: Manifest.model_validate(tomllib.loads(text)))
    steps = manifest.steps
    solution, unscripted = partial(parse_solution, steps=steps), dict.fromkeys(Language, Scenario())
    phrases, signatures = TypeAdapter(dict[str, str]), TypeAdapter(dict[str, list[str]])
    return Module(
        folder=folder,
        version=read(MANIFEST, lambda _text: version_of(folder, steps)),
        manifest=manifest,
        checks=read("checks.py", lambda _text: _checks_in(folder, manifest)),
        lessons={language: read(f"lesson.{language}.md", document) for language in Language},
        hints={language: read(f"hints.{language}.md", document) for language in Language},
        guides={language: read(f"teacher.{language}.md", str) for language in Language},
        solutions={
            runtime: {name: read(f"solution/{name}", solution) for name in names}
            for runtime, names in _solution_files(folder, manifest).items()
        },
        spanish_phrases=read(
            "solution/es.toml", lambda text: phrases.validate_python(tomllib.loads(text)), {}
        ),
        mistakes=read("mistakes.toml", parse_mistakes, ()),
        signatures=read(SIGNATURES, lambda text: signatures.validate_python(json.loads(text)), {}),
        case_titles=read(titles.FILE, titles.CaseTitles.parse, titles.CaseTitles()),
        coding=read("coding.py", lambda _text: _coding_in(folder), unscripted),
    )


def _solution_files(folder: Path, manifest: Manifest) -> dict[Runtime, Sequence[str]]:
    if runtime := Runtime.of(manifest.main or ""):
        return {runtime: manifest.files}
    present = [each for each in Runtime if (folder / "solution" / each.entry).exists()]
    return {runtime: [runtime.entry] for runtime in present or [Runtime.PYTHON]}


def _imported(folder: Path, script: str) -> dict[str, Any]:
    """Import an author's file as a script would be, then forget it and the files beside it."""
    with _IMPORTING:
        sys.path.insert(0, str(folder))
        importlib.invalidate_caches()
        # Cached bytecode would hide a quick edit that keeps the file's size.
        was_quiet, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            return vars(importlib.import_module(script))
        finally:
            sys.path.remove(str(folder))
            sys.dont_write_bytecode = was_quiet
            for name in (path.stem for path in folder.glob("*.py")):
                if str(getattr(sys.modules.get(name), "__file__", "")).startswith(str(folder)):
                    del sys.modules[name]


def _coding_in(folder: Path) -> dict[Language, Scenario]:
    if not callable(scenario := _imported(folder, "coding").get("scenario")):
        raise ValueError("it needs a function `scenario(language)`, which returns a Scenario")
    return {language: Scenario.model_validate(scenario(language)) for language in Language}


def _checks_in(folder: Path, manifest: Manifest) -> tuple[Check, ...]:
    steps = manifest.steps
    checks = [value for value in _imported(folder, "checks").values() if isinstance(value, Check)]
    for check in checks:
        if check.step not in steps:
            known = ", ".join(steps)
            raise MisuseError(check.function, f"{MANIFEST} has no step {check.step}, only: {known}")
        check.size  # noqa: B018  Counting the cases shows that they can be made.
    if [step for step, _checks in groupby(check.step for check in checks)] != list(steps):
        raise ValueError(f"every step needs checks, written in this order: {', '.join(steps)}")
    return (replace(checks[0], is_gate=manifest.gate), *checks[1:])
