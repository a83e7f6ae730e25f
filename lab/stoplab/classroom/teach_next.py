"""Finds where a class is stuck in a gradebook's first assignment, and its common mistakes."""

from collections import Counter
from dataclasses import dataclass

from stoplab.classroom.gradebook import Gradebook
from stoplab.classroom.marks import Mark
from stoplab.classroom.scope import Scope
from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.course.loader import Course


@dataclass(frozen=True)
class Bar:
    label: Text
    learners: int
    step: str | None = None


@dataclass(frozen=True)
class CommonMistake:
    message: Text
    ever: int
    """How many learners have ever made it."""
    still: int
    """How many learners made it in their latest attempt, and have never finished."""


def learners_by_step(book: Gradebook) -> list[Bar]:
    """Count the learners at each step, which is the first that their latest attempt failed."""
    scope = book.columns[0].scope
    at = Counter(_step_reached(row.marks[0], scope) for row in book.rows)
    bars = [
        Bar(_("{number}. {title}", number=n + 1, title=step.title), at[n], step.id)
        for n, step in enumerate(scope.steps)
    ]
    return [Bar(_("No attempt yet"), at[None]), *bars, Bar(_("Finished"), at[len(bars)])]


def _step_reached(mark: Mark, scope: Scope) -> int | None:
    """Return the index of a learner's step. Anyone who has finished once stays finished."""
    if mark.has_finished(scope):
        return len(scope.steps)
    return min(mark.latest.steps_passed or 0, len(scope.steps) - 1) if mark.latest else None


def common_mistakes(book: Gradebook, course: Course) -> list[CommonMistake]:
    """Count the learners who made each mistake. One who checks fifty times counts once."""
    name, scope = book.columns[0].assignment.module, book.columns[0].scope
    ever: Counter[str] = Counter()
    still: Counter[str] = Counter()
    for mark in (row.marks[0] for row in book.rows):
        made = [one for one in mark.attempts if (one.steps_passed or 0) < len(scope.steps)]
        ever.update({one.mistake for one in made if one.mistake})
        if (latest := mark.latest) and latest.mistake and not mark.has_finished(scope):
            still[latest.mistake] += 1
    messages = {m: course.module(name).message_of(m) for m in ever} if name in course.ids else {}
    order = sorted(ever, key=lambda mistake: (-ever[mistake], -still[mistake], mistake))
    return [CommonMistake(messages.get(m) or Text(m, m), ever[m], still[m]) for m in order]
