"""Reads the attempts that assignments count, and remembers those of whole classes.

So a gradebook takes as long in June as in September. Nothing has to tell this memory of a change:
each use first compares all that the attempts were read from, which an index makes quick.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import ColumnElement, String, cast, func, select
from sqlalchemy.orm import Session

from stoplab.api.schemas import AttemptStatus
from stoplab.classroom.marks import AttemptSummary, Mark, MarkByHand, mark_of
from stoplab.classroom.policy import Terms
from stoplab.classroom.scope import Scope
from stoplab.store.class_tables import Assignment, AssignmentAttempt
from stoplab.store.database import is_writing
from stoplab.store.tables import Attempt, Merge, Result

_MANY = 500


@dataclass(frozen=True)
class LinkedAttempts:
    """One assignment's attempts, oldest first, by person."""

    by_person: dict[str, list[AttemptSummary]] = field(default_factory=lambda: defaultdict(list))
    marks: dict[str, tuple[Scope, Mark]] = field(default_factory=dict)

    def mark(self, person: str, scope: Scope, terms: Terms, by_hand: MarkByHand | None) -> Mark:
        old_scope, mark = self.marks.get(person, (None, None))
        if not mark or (old_scope, mark.terms, mark.by_hand) != (scope, terms, by_hand):
            mark = mark_of(self.by_person.get(person, ()), scope, terms, by_hand)
            self.marks[person] = scope, mark
        return mark


class _Fingerprint(NamedTuple):
    """All that can change in an assignment's attempts.

    Results never change, an attempt that is marked stays so, and only a merge gives it to another.
    """

    links: str
    """A line for each link, which begins with the attempt's id."""
    unmarked: set[str]
    merges: set[str]

    def attempts_that_differ(self, other: "_Fingerprint") -> set[str]:
        ours, theirs = ({*one.links.splitlines(), *one.unmarked} for one in (self, other))
        return {line.partition(" ")[0] for line in ours ^ theirs}


remembered: dict[str, tuple[_Fingerprint, LinkedAttempts]] = {}


def of_everyone(session: Session, assignments: Sequence[str]) -> dict[str, LinkedAttempts]:
    if is_writing(session):  # It may be halfway through a merge.
        return _read(session, assignments)
    found = {}
    for key, fingerprint in _fingerprints(session, assignments).items():
        found[key] = _up_to_date(session, key, fingerprint)
        remembered[key] = fingerprint, found[key]
    return found


def of_one(session: Session, assignments: Sequence[str], person: str) -> dict[str, LinkedAttempts]:
    return _read(session, assignments, {person})


def _up_to_date(session: Session, key: str, fingerprint: _Fingerprint) -> LinkedAttempts:
    """Read again only the attempts of the people whose own have changed."""
    earlier, old = remembered.get(key, (None, LinkedAttempts()))
    if earlier == fingerprint:
        return old
    changed = fingerprint.attempts_that_differ(earlier) if earlier else set()
    if not earlier or earlier.merges != fingerprint.merges or len(changed) > _MANY:
        return _read(session, [key])[key]
    people = {p for p, own in old.by_person.items() if any(one.id in changed for one in own)}
    people.update(session.scalars(select(Attempt.person_id).where(Attempt.id.in_(changed))))
    new = _read(session, [key], people)[key]
    new.by_person.update({p: own for p, own in old.by_person.items() if p not in people})
    new.marks.update({p: mark for p, mark in old.marks.copy().items() if p not in people})
    return new


def _fingerprints(session: Session, assignments: Sequence[str]) -> dict[str, _Fingerprint]:
    link, ours = AssignmentAttempt, AssignmentAttempt.assignment_id.in_(assignments)
    line: ColumnElement[str] = link.attempt_id + " "
    for value in (link.is_made_for_it, link.carried_at, link.result_number):
        line += func.coalesce(cast(value, String), "") + " "
    lines = select(link.assignment_id, func.aggregate_strings(line, "\n")).where(ours)
    links = dict(session.execute(lines.group_by(link.assignment_id)).all())
    unmarked = defaultdict(set)
    for status in (AttemptStatus.WAITING, AttemptStatus.ERROR):
        query = select(link.assignment_id, link.attempt_id).where(ours)
        query = query.where(link.attempt_id.in_(select(Attempt.id).filter_by(status=status)))
        for assignment, attempt in session.execute(query):
            unmarked[assignment].add(f"{attempt} {status}")
    merges = set(session.scalars(select(Merge.id)))
    return {key: _Fingerprint(links.get(key, ""), unmarked[key], merges) for key in assignments}


def _read(
    session: Session, assignments: Sequence[str], people: set[str] | None = None
) -> dict[str, LinkedAttempts]:
    link = AssignmentAttempt
    counted = (Result.attempt_id == link.attempt_id) & (Result.number == link.result_number)
    query = (
        select(Attempt.person_id, link.assignment_id)
        .add_columns(Attempt.id, Attempt.created_at, Attempt.status)
        .add_columns(link.is_made_for_it, link.carried_at)
        .add_columns(Result.version, Result.steps_passed, Result.mistake)
        .add_columns(cast(Result.steps, String))
        .join(link, link.attempt_id == Attempt.id)
        .outerjoin(Result, counted)
        .where(link.assignment_id.in_(assignments))
        .order_by(Attempt.created_at, Attempt.id)
    )
    found = {key: LinkedAttempts() for key in assignments}
    if people is not None:  # Put this way, it looks at no other person's link.
        modules = select(Assignment.module).where(Assignment.id.in_(assignments))
        theirs = select(Attempt.id).where(
            Attempt.person_id.in_(people), Attempt.module.in_(modules)
        )
        query = query.where(link.attempt_id.in_(theirs.correlate(None)))
    for whose, assignment, key, *facts, steps in session.execute(query):
        shared = (sys.intern(fact) if isinstance(fact, str) else fact for fact in facts)
        summary = AttemptSummary._make([key, *shared, steps and _steps_in(steps)])
        found[assignment].by_person[whose].append(summary)
    return found


@lru_cache(maxsize=4096)
def _steps_in(text: str) -> tuple[tuple[str, int, int], ...]:
    """Parse a result's steps. The cache saves time and memory, as many results are alike."""
    return tuple(map(tuple, json.loads(text)))
