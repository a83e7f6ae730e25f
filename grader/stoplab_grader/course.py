"""Loads a course: a folder with one folder for each module."""

import difflib
import importlib
import json
import sys
import tomllib
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from stoplab_ai.text import Language, Text
from stoplab_grader.check import Check
from stoplab_grader.errors import InputError
from stoplab_grader.markdown import Document
from stoplab_grader.messages import _
from stoplab_grader.module import Manifest, Mistake, Module
from stoplab_grader.runtime import Runtime
from stoplab_grader.staging import parse_solution

MANIFEST = "module.toml"
SIGNATURES = "signatures.json"
T = TypeVar("T")


@dataclass(frozen=True)
class Course:
    modules: tuple[Module, ...]
    broken: Mapping[str, Text]
    """Why each module that could not be loaded could not. It takes no other module down."""

    @property
    def ids(self) -> list[str]:
        return [module.id for module in self.modules]

    def module(self, name: str) -> Module:
        if name in self.broken:
            raise InputError(self.broken[name])
        if name in self.ids:
            return self.modules[self.ids.index(name)]
        raise InputError(
            _(
                "There is no module called {name}. Did you mean {names}?",
                name=name,
                names=", ".join(difflib.get_close_matches(name, self.ids) or self.ids),
            )
        )


def load_course(folder: Path) -> Course:
    """Load every module under a folder, or the one module that the folder is."""
    folder = folder.resolve()
    found = [folder / MANIFEST] if (folder / MANIFEST).exists() else folder.glob(f"*/{MANIFEST}")
    modules, broken = [], {}
    for manifest in sorted(found):
        try:
            modules.append(_load_module(manifest.parent))
        except InputError as error:
            broken[manifest.parent.name] = error.text
    if not modules and not broken:
        raise InputError(
            _("{path} holds no module. A module is a folder with a module.toml.", path=folder)
        )
    return Course(tuple(sorted(modules, key=lambda module: module.manifest.position)), broken)


def _load_module(folder: Path) -> Module:
    def read(name: str, parse: Callable[[str], T], default: T | None = None) -> T:
        path = folder / name
        if default is not None and not path.exists():
            return default
        try:
            return parse(path.read_text(encoding="utf-8-sig"))
        except Exception as error:  # An author's `checks.py` can raise anything.
            raise InputError(_fault(path, error)) from error

    def document(text: str) -> Document:
        parsed = Document.parse(text)
        if missing := [step for step in steps if step not in parsed.ids]:
            raise ValueError(f"it needs a heading such as: ## Title <!-- {missing[0]} -->")
        return parsed

    manifest = read(MANIFEST, lambda text: Manifest.model_validate(tomllib.loads(text)))
    steps = manifest.steps
    runtimes = [r for r in Runtime if (folder / "solution" / r.entry).exists()] or [Runtime.PYTHON]
    phrases, signatures = TypeAdapter(dict[str, str]), TypeAdapter(dict[str, list[str]])
    mistakes = TypeAdapter(dict[str, tuple[Mistake, ...]])
    return Module(
        folder=folder,
        manifest=manifest,
        checks=read("checks.py", lambda _text: _import_checks(folder, steps)),
        lessons={language: read(f"lesson.{language}.md", document) for language in Language},
        hints={language: read(f"hints.{language}.md", document) for language in Language},
        guides={language: read(f"teacher.{language}.md", str) for language in Language},
        solutions={
            runtime: read(f"solution/{runtime.entry}", lambda text: parse_solution(text, steps))
            for runtime in runtimes
        },
        spanish_phrases=read(
            "solution/es.toml", lambda text: phrases.validate_python(tomllib.loads(text)), {}
        ),
        mistakes=read(
            "mistakes.toml", lambda t: mistakes.validate_python(tomllib.loads(t))["mistakes"], ()
        ),
        signatures=read(SIGNATURES, lambda text: signatures.validate_python(json.loads(text)), {}),
    )


def _import_checks(folder: Path, steps: Sequence[str]) -> tuple[Check, ...]:
    """Import `checks.py` as a script would be, beside its helpers, and then forget their names."""
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        names = vars(importlib.import_module("checks"))
    finally:
        sys.path.remove(str(folder))
        for name in (path.stem for path in folder.glob("*.py")):
            if str(getattr(sys.modules.get(name), "__file__", "")).startswith(str(folder)):
                del sys.modules[name]
    checks = tuple(value for value in names.values() if isinstance(value, Check))
    if [step for step, _checks in groupby(check.step for check in checks)] != list(steps):
        raise ValueError(f"every step needs checks, written in this order: {', '.join(steps)}")
    return checks


def _fault(path: Path, error: Exception) -> Text:
    frames = traceback.extract_tb(error.__traceback__)
    own = [f"{f.filename}:{f.lineno}" for f in frames if f.filename.startswith(str(path.parent))]
    if isinstance(error, ValidationError):
        reason = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
    elif isinstance(error, UnicodeDecodeError):
        reason = "it is not saved as UTF-8"
    else:
        reason = getattr(error, "strerror", None) or str(error)
    return _("{place} cannot be used: {reason}", place=own[-1] if own else path, reason=reason)
