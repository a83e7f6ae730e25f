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

from sqlalchemy import ColumnElement, String, cast, func, select
from sqlalchemy.orm import Session

from stoplab.api.schemas import AttemptStatus
from stoplab.classroom.marks import AttemptSummary, Mark, MarkByHand, mark_of
from stoplab.classroom.policy import Terms
from stoplab.classroom.scope import Scope
from stoplab.store.class_tables import AssignmentAttempt
from stoplab.store.database import is_writing
from stoplab.store.tables import Attempt, Merge, Result


@dataclass(frozen=True)
class LinkedAttempts:
    """One assignment's attempts, oldest first, by person."""

    by_person: dict[str, list[AttemptSummary]] = field(default_factory=lambda: defaultdict(list))
    _marks: dict[str, tuple[Scope, Mark]] = field(default_factory=dict)

    def mark(self, person: str, scope: Scope, terms: Terms, by_hand: MarkByHand | None) -> Mark:
        old_scope, mark = self._marks.get(person, (None, None))
        if not mark or (old_scope, mark.terms, mark.by_hand) != (scope, terms, by_hand):
            mark = mark_of(self.by_person.get(person, ()), scope, terms, by_hand)
            self._marks[person] = scope, mark
        return mark


remembered: dict[str, tuple[object, LinkedAttempts]] = {}
"""Each assignment's attempts, with the fingerprint under which they were read."""


def of_everyone(session: Session, assignments: Sequence[str]) -> dict[str, LinkedAttempts]:
    if is_writing(session):  # It may be halfway through a merge.
        return _read(session, assignments, None)
    prints = _fingerprints(session, assignments)
    known = {key: remembered.get(key) for key in assignments}
    found = {key: old[1] for key, old in known.items() if old and old[0] == prints[key]}
    if changed := [key for key in assignments if key not in found]:
        found |= _read(session, changed, None)
        remembered.update({key: (prints[key], found[key]) for key in changed})
    return found


def of_one(session: Session, assignments: Sequence[str], person: str) -> dict[str, LinkedAttempts]:
    return _read(session, assignments, person)


def _fingerprints(session: Session, assignments: Sequence[str]) -> dict[str, object]:
    """Return for each assignment all that can change in what `_read` gives.

    Results never change, an attempt that is marked stays so, and only a merge gives it to another.
    """
    link, ours = AssignmentAttempt, AssignmentAttempt.assignment_id.in_(assignments)
    row: ColumnElement[str] = link.attempt_id + " "
    for value in (link.is_made_for_it, link.carried_at, link.result_number):
        row += func.coalesce(cast(value, String), "") + " "
    rows = select(link.assignment_id, func.aggregate_strings(row, "")).where(ours)
    links = dict(session.execute(rows.group_by(link.assignment_id)).all())
    unmarked = defaultdict(set)
    for status in (AttemptStatus.WAITING, AttemptStatus.ERROR):
        query = select(link.assignment_id, link.attempt_id).where(ours)
        query = query.where(link.attempt_id.in_(select(Attempt.id).filter_by(status=status)))
        for assignment, attempt in session.execute(query):
            unmarked[assignment].add((attempt, status))
    merges = set(session.scalars(select(Merge.id)))
    return {key: (hash(links.get(key)), unmarked[key], merges) for key in assignments}


def _read(
    session: Session, assignments: Sequence[str], person: str | None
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
    query = query.where(Attempt.person_id == person) if person else query
    for whose, assignment, key, *facts, steps in session.execute(query):
        shared = (sys.intern(fact) if isinstance(fact, str) else fact for fact in facts)
        summary = AttemptSummary._make([key, *shared, steps and _steps_in(steps)])
        found[assignment].by_person[whose].append(summary)
    return found


@lru_cache(maxsize=4096)
def _steps_in(text: str) -> tuple[tuple[str, int, int], ...]:
    """Parse a result's steps. The cache saves time and memory, as many results are alike."""
    return tuple(map(tuple, json.loads(text)))
