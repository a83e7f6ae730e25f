"""Loads a course: a folder with one folder for each module."""

import difflib
import os
import re
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stoplab_ai.text import Text
from stoplab_grader.course.fault import Fault
from stoplab_grader.course.module import Module
from stoplab_grader.course.reading import MANIFEST, languages_of, read_module, read_page
from stoplab_grader.course.scripts import CHECKS
from stoplab_grader.course.version import files_in
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.messages import _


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

    def find(self, name: str) -> Module | None:
        """Return a module, or None if it is unknown or broken."""
        return next((module for module in self.modules if module.id == name), None)

    def module(self, name: str) -> Module:
        """Return a module. Raises `InputError` if it is unknown, and `LabError` if broken."""
        if module := self.find(name):
            return module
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


def check_name(name: str) -> None:
    """Raise `InputError` unless a new module may have this name."""
    if not re.fullmatch("[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > 40:
        raise InputError(
            _(
                "A module's name has up to 40 small letters, digits and hyphens, with no accents, "
                "and starts with a letter. For example: count-retries"
            )
        )


def load_course(folder: Path) -> Course:
    """Read a course. Raises `InputError` if the folder holds no module at all."""
    course = read_course(folder)
    if not course.modules and not course.broken:
        raise no_module_in(folder)
    return course


def no_module_in(folder: Path) -> InputError:
    text = _("{path} holds no module. A module is a folder with a module.toml.", path=folder)
    return InputError(text)


def read_course(folder: Path) -> Course:
    """Read a course's folder, or a single module's."""
    modules: list[Module] = []
    pages: dict[str, Text] = {}
    broken = {}
    for path in folders_of(folder):
        try:
            if is_page(path):
                page, faults = read_page(path)
                pages |= {} if faults else {path.name: page}
            else:
                reading = read_module(path)
                faults = list(reading.faults)
                modules += [] if faults else [reading.module]
        except Exception as error:  # No module may take the course down, whatever is in it.
            faults = [Fault(path, None, Text(repr(error)))]
        if faults:
            broken[path.name] = _reason(faults[0])
    return Course(_in_order(modules), broken, pages)


def folders_of(course: Path) -> list[Path]:
    """Return the folders of the modules and pages. A name that starts with _ is a draft."""
    course = course.resolve()
    if os.path.exists(course / MANIFEST):
        return [course]
    return [
        path
        for path in sorted(course.glob("[!_.]*"))
        if is_page(path)
        or any(os.path.exists(path / name) for name in (MANIFEST, CHECKS))
        or (os.path.isdir(path) and not os.access(path, os.R_OK | os.X_OK))
    ] or [course] * os.path.exists(course / CHECKS)


def is_page(folder: Path) -> bool:
    return bool(languages_of(folder, "page"))


def _reason(fault: Fault) -> Text:
    return _("{place} cannot be used: {reason}", place=fault.place, reason=fault.text)


def _in_order(modules: Iterable[Module]) -> tuple[Module, ...]:
    return tuple(sorted(modules, key=lambda module: (module.manifest.position, module.id)))
