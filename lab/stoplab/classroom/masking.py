"""Takes learners' names out of what their programs hold and print, so that it can be projected."""

import re
from collections.abc import Iterable
from itertools import permutations
from typing import TypeVar

from pydantic import BaseModel

from stoplab.api.schemas import AttemptView
from stoplab.formats.validation import unaccented
from stoplab.store.class_tables import Member
from stoplab_grader.course.module import Module

_Model = TypeVar("_Model", bound=BaseModel)
MASK = "■■■"
_WORD = re.compile(r"[A-ZÀ-Þ]?[^\W\d_A-ZÀ-Þ]+|[A-ZÀ-Þ]+(?![^\W\d_A-ZÀ-Þ])|\d{4,}")
"""A word, which may be part of `anaGil`, `ana_gil` or `ana2`, or else a long number."""
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]*\w")
_PARTICLES = {"de", "del", "la", "las", "el", "los", "da", "do", "dos", "van", "von", "der", "al"}
_QUOTING_FIELDS = ("actual", "advice", "traceback")


def _words(texts: Iterable[str]) -> set[str]:
    return set(map(unaccented, {word for text in texts for word in _WORD.findall(text)}))


def _names(member: Member) -> set[str]:
    logins = (member.email, member.username, member.person.login)
    known = [member.name, member.person.name, member.id_number or ""]
    known += [login.partition("@")[0] for login in logins if login]
    joined = {given + surname for given, surname in permutations(_words([member.name]), 2)}
    return {word for word in _words(known) | joined if len(word) > 1} - _PARTICLES


class Mask:
    def __init__(self, members: Iterable[Member], lesson: Iterable[str]) -> None:
        """Every learner's names are covered alike, so what is covered points to none of them."""
        self._names = {name for member in members for name in _names(member)}
        self._lesson = _words(lesson)

    @classmethod
    def of(cls, members: Iterable[Member], module: Module | None) -> "Mask":
        texts: list[str] = []
        if module:
            for language, lesson in module.lessons.items():
                texts += (section.body for section in lesson.sections)
                texts += (module.program(runtime, language) for runtime in module.solutions)
        return cls(members, texts)

    def text(self, text: str) -> str:
        text = _EMAIL.sub(MASK, text)
        names = set(filter(self._is_name, set(_WORD.findall(text))))
        return _WORD.sub(lambda found: MASK if found[0] in names else found[0], text)

    def _is_name(self, word: str) -> bool:
        """A word of the lesson is a name only if it is written as one: `Max`, not `MAX_STEPS`."""
        plain = unaccented(word)
        return plain in self._names and (word.istitle() or plain not in self._lesson)

    def run(self, run: _Model) -> _Model:
        """Mask an `Example` or a `RunView` wherever it may quote the program."""
        fields = dict(run)
        masked: dict[str, object] = {
            name: self.text(fields[name]) for name in _QUOTING_FIELDS if fields.get(name)
        }
        masked["trace"] = tuple(
            event.model_copy(update={"text": self.text(event.text)}) for event in fields["trace"]
        )
        if example := fields.get("example"):
            masked["example"] = self.run(example)
        return run.model_copy(update=masked)

    def attempt(self, view: AttemptView) -> AttemptView:
        if not (report := view.report):
            return view
        checks = tuple(
            check.model_copy(update={"example": check.example and self.run(check.example)})
            for check in report.checks
        )
        notes, error = tuple(map(self.text, report.notes)), report.error and self.text(report.error)
        masked = report.model_copy(update={"checks": checks, "notes": notes, "error": error})
        return view.model_copy(update={"report": masked})
