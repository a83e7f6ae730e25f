"""Reads what a class is doing now.

It reads no report, and loads of each learner's attempts only today's and those that set their step.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from sqlalchemy import ColumnElement, Select, exists, func, select
from sqlalchemy.orm import aliased

from stoplab.classroom import hands
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.gradebook import Column
from stoplab.classroom.presence import Presence, Visit
from stoplab.classroom.scope import Scope
from stoplab.classroom.tiles import TODAY, Activity, Event, Tile, in_order, is_present, tile_of
from stoplab.store.class_tables import AssignmentAttempt, Member
from stoplab.store.tables import Attempt, LastRun, OpenedHints, Result, Work
from stoplab_grader.course.module import Module

_LONG_AGO = datetime(2000, 1, 1)


class LiveLesson:
    """Some learners of a class at one moment, in the assignment that is asked for or likeliest."""

    def __init__(
        self,
        class_session: ClassSession,
        members: Sequence[Member],
        presence: Presence,
        now: datetime,
        assignment: str | None = None,
    ) -> None:
        self.session, self._course, self.now = class_session.session, class_session.course, now
        self._class_id, self._members = class_session.school_class.id, members
        self._people = [member.person_id for member in members]
        self._presence = presence
        is_archived = class_session.school_class.archived_at
        self.columns = [
            one for one in class_session.columns if one.terms.has_opened(now) and not is_archived
        ]
        """The assignments that staff may follow."""
        asked = (one for one in self.columns if one.assignment.id == assignment)
        self.column = next(asked, None) or max(self.columns, key=self._likelihood, default=None)

    def column_of(self, module: str) -> Column | None:
        """Return the assignment in which to follow a module, if the class has one."""
        columns = (self.column, *reversed(self.columns))
        return next((one for one in columns if one and one.assignment.module == module), None)

    def _likelihood(self, column: Column) -> tuple[object, ...]:
        """Prefer the module that most learners are in, then what is due next, then the newest."""
        terms, module = column.terms, column.assignment.module
        there = sum(is_present(v, self.now) and v.module == module for v in self._visits.values())
        is_coming = terms.due is not None and terms.due >= self.now
        return (
            there,
            terms.is_open(self.now),
            is_coming or terms.due is None,
            self.now - (terms.due if terms.due and is_coming else datetime.max),
            terms.opens or column.assignment.created_at,
        )

    @property
    def _column(self) -> Column:
        assert self.column
        return self.column

    @cached_property
    def module(self) -> Module | None:
        """It is None while the module is broken or missing."""
        return self._course.find(self._column.assignment.module)

    @cached_property
    def scope(self) -> Scope:
        """The assigned steps as the learners see them today, even before a regrade."""
        return self._column.scope.under(self.module) if self.module else self._column.scope

    @cached_property
    def requests(self) -> list[tuple[Member, hands.Request]]:
        members = {member.person_id: member for member in self._members}
        queue = hands.requests_in(self.session, self._class_id)
        return [(members[r.hand.person_id], r) for r in queue if r.hand.person_id in members]

    @cached_property
    def tiles(self) -> list[Tile]:
        if not self.column:
            return []
        events, hints, finished = self._events(), self._hints(), self._finished()
        raised = {member.id: request.hand.raised_at for member, request in self.requests}
        module, steps = self.column.assignment.module, len(self.scope.steps)

        def activity(member: Member) -> Activity:
            person = member.person_id
            return Activity(
                member.id,
                sorted(events[person], key=lambda event: event.at),
                hints[person],
                has_finished=person in finished,
                visit=self._visits.get(person),
                raised_at=raised.get(member.id),
            )

        return in_order(tile_of(activity(one), module, steps, self.now) for one in self._members)

    def last_run(self, member: Member) -> LastRun | None:
        return self.session.get(LastRun, (member.person_id, self._column.assignment.module))

    def last_attempt(self, member: Member, *conditions: ColumnElement[bool]) -> Attempt | None:
        query = select(Attempt).where(Attempt.person_id == member.person_id, *conditions)
        query = query.where(self._is_for_the_assignment(Attempt))
        return self.session.scalar(query.order_by(Attempt.created_at.desc()).limit(1))

    @cached_property
    def _visits(self) -> dict[str, Visit]:
        """Where each learner is. After a restart, what they last stored says so for a while."""
        visits: dict[str, Visit] = {}
        for table, time in ((Work, Work.touched_at), (LastRun, LastRun.created_at)):
            query = select(table.person_id, table.module, time)
            query = query.where(table.person_id.in_(self._people), time > self.now - TODAY)
            for person, module, at in self.session.execute(query):
                if person not in visits or visits[person].acted < at:
                    visits[person] = Visit(module, at, at, at)
        for person in self._people:
            known, stored = self._presence.of(person), visits.get(person)
            if known and not (stored and stored.acted > known.acted):
                where = known.module or (stored.module if stored else None)
                visits[person] = replace(known, module=where)
        return visits

    def _is_for_the_assignment(self, attempt: type[Attempt]) -> ColumnElement[bool]:
        """Match the attempts that count, and those that would if the assignment had not closed."""
        assignment, link = self._column.assignment, AssignmentAttempt
        linked = exists().where(link.attempt_id == attempt.id, link.assignment_id == assignment.id)
        if assignment.opens:
            arrived = func.coalesce(link.carried_at, attempt.created_at)
            linked = linked.where(arrived >= assignment.opens)
        elif not assignment.counts_practice:
            linked = linked.where(link.is_made_for_it | link.carried_at.is_not(None))
        return (attempt.module == assignment.module) & linked.correlate(attempt)

    def _of_work(self, attempt: type[Attempt], *, is_current: bool) -> ColumnElement[bool]:
        """Match the attempts of a row of `Work`, or only those that set its learner's step."""
        theirs = (attempt.person_id == Work.person_id) & self._is_for_the_assignment(attempt)
        current = (attempt.runtime == Work.runtime) & ~attempt.before_reset
        return theirs & current if is_current else theirs

    def _begun(self) -> Select[str]:
        module = self._column.assignment.module
        return select(Work.person_id).where(Work.module == module, Work.person_id.in_(self._people))

    def _events(self) -> dict[str, list[Event]]:
        old = aliased(Attempt)
        set_the_step = (
            select(old.created_at)
            .join(old.result)
            .where(self._of_work(old, is_current=True), old.created_at < self.now - TODAY)
            .where(Result.steps_passed > 0, Result.crash.is_(None))
            .order_by(old.created_at.desc())
            .limit(1)
            .correlate(Work)
        )
        is_needed = Attempt.created_at >= func.coalesce(set_the_step.scalar_subquery(), _LONG_AGO)
        checks = (
            self._begun()
            .add_columns(Attempt.created_at, Result.crash, Attempt.status, Result.mistake)
            .add_columns(Result.steps_passed, Result.score, Result.max_score)
            .outerjoin_from(Work, Attempt, self._of_work(Attempt, is_current=True) & is_needed)
            .outerjoin(Attempt.result)
        )
        events: dict[str, list[Event]] = defaultdict(list)
        for person, at, crash, *facts in self.session.execute(checks):
            events[person] += [Event(at, crash, False, *facts)] if at else []
        runs = select(LastRun.person_id, LastRun.recent).where(LastRun.person_id.in_(self._people))
        runs = runs.filter_by(module=self._column.assignment.module)
        for person, recent in self.session.execute(runs):
            for at, has_failed, crash in recent:
                events[person].append(Event(datetime.fromisoformat(at), crash, has_failed))
        return events

    def _finished(self) -> set[str]:
        """Whoever has once passed every assigned step stays finished."""
        passing = select(Attempt.id).join(Attempt.result)
        passing = passing.where(self._of_work(Attempt, is_current=False))
        steps = len(self.scope.steps)
        passing = passing.where(Attempt.most_steps_passed >= steps, Result.steps_passed >= steps)
        return set(self.session.scalars(self._begun().where(passing.correlate(Work).exists())))

    def _hints(self) -> dict[str, dict[int, int]]:
        steps = [step.id for step in self.scope.steps]
        query = select(OpenedHints.person_id, OpenedHints.step, OpenedHints.opened)
        query = query.filter_by(module=self._column.assignment.module)
        query = query.where(OpenedHints.person_id.in_(self._people), OpenedHints.step.in_(steps))
        hints: dict[str, dict[int, int]] = defaultdict(dict)
        for person, step, opened in self.session.execute(query):
            hints[person][steps.index(step)] = opened
        return hints
