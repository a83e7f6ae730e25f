"""Where a class is stuck in an assignment, and which mistakes it makes most."""

from collections import Counter
from dataclasses import dataclass

from stoplab.classroom.gradebook import Column, Gradebook, summaries
from stoplab.classroom.marks import Mark, latest_of
from stoplab.classroom.teaching import Teaching
from stoplab.messages import _
from stoplab_ai.text import Text


@dataclass(frozen=True)
class Bar:
    label: Text
    learners: int
    step: str | None = None


@dataclass(frozen=True)
class CommonMistake:
    message: Text
    ever: int
    """Learners who have made it."""
    still: int
    """Learners whose latest attempt has it."""


def where_they_are(book: Gradebook, index: int) -> list[Bar]:
    """Each learner stands at the first step that their latest attempt did not pass."""
    steps = book.columns[index].scope.steps
    at = Counter(_place(row.marks[index], len(steps)) for row in book.rows)
    return [
        Bar(_("No attempt yet"), at[None]),
        *(
            Bar(_("{number}. {title}", number=n + 1, title=step.title), at[n], step.id)
            for n, step in enumerate(steps)
        ),
        Bar(_("Finished"), at[len(steps)]),
    ]


def _place(mark: Mark, steps: int) -> int | None:
    """Whoever has once finished stays finished, whatever they try out afterwards."""
    if mark.best and (mark.best.steps_passed or 0) >= steps:
        return steps
    return min(mark.latest.steps_passed or 0, steps) if mark.latest else None


def common_mistakes(teaching: Teaching, column: Column) -> list[CommonMistake]:
    """Counted by learners, so that one who checks fifty times counts once."""
    name, steps = column.assignment.module, len(column.scope.steps)
    ever: Counter[str] = Counter()
    still: Counter[str] = Counter()
    for attempts in summaries(teaching.session, teaching.group, [name]).values():
        marked = [one for one in attempts if one.steps_passed is not None]
        made = [one for one in marked if (one.steps_passed or 0) < steps]
        ever.update({one.mistake for one in made if one.mistake})
        if (latest := latest_of(marked)) and latest in made and latest.mistake:
            still[latest.mistake] += 1
    known = teaching.course.module(name).mistakes if name in teaching.course.ids else ()
    messages = {mistake.id: mistake.message for mistake in known}
    order = sorted(ever, key=lambda mistake: (-ever[mistake], -still[mistake], mistake))
    return [CommonMistake(messages.get(m, Text(m, m)), ever[m], still[m]) for m in order]
