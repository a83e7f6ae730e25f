"""Brings back a class from a backup, or a learner's place in one, with what its marks come from."""

from collections.abc import Collection, Sequence
from itertools import count

from sqlalchemy import select, update

from stoplab.accounts.tokens import random_code
from stoplab.backup.accounts import attempts_of, holder_of
from stoplab.backup.rows import Copier, Row
from stoplab.classroom.attribution import link_earlier_attempts
from stoplab.classroom.enrolment import FIELDS, class_with_code
from stoplab.classroom.gradebook import Column, columns_of
from stoplab.classroom.marks import rounded
from stoplab.classroom.members import keys_of, members_of, membership_in
from stoplab.classroom.roles import StaffRole, teachers_of
from stoplab.formats.validation import folded, unaccented
from stoplab.messages import _
from stoplab.store.class_tables import (
    Assignment,
    AssignmentAttempt,
    Change,
    Class,
    ClassAttempt,
    Extension,
    Member,
    Override,
    Regrade,
    Staff,
)
from stoplab.store.comment_tables import Comment
from stoplab.store.tables import OWNER, Attempt, Person
from stoplab_ai.text import Text


class ClassRestorer:
    """Adds what the lab lacks of one class. Bring back its learners' accounts first.

    A decision, such as a mark set by hand, comes back only with its place or its assignment. If
    both of those are still there, then a teacher has taken it away on purpose.
    """

    def __init__(self, copier: Copier, class_id: str) -> None:
        self._copier, self._backup, self._live = copier, copier.backup, copier.live
        self._id, self._old = class_id, copier.backup.get_one(Class, class_id)
        self._old_columns = {c.assignment.id: c for c in columns_of(self._backup, class_id)}
        self._new_assignments: set[str] = set()
        self.notes: list[Text] = []

    def add_class(self) -> None:
        """Add the class with all its assignments and places."""
        is_new = not self._live.get(Class, self._id)
        if is_new:
            self._add_class_row()
        parts = {(c.assignment.module, c.assignment.last_step) for c in self._columns()}
        for key, column in self._old_columns.items():
            is_assigned_again = (column.assignment.module, column.assignment.last_step) in parts
            if not is_assigned_again and self._copier.copy(Assignment, Assignment.id == key):
                self._new_assignments.add(key)
                if not is_new:
                    self.notes.append(_("{title} is assigned again.", title=column.scope.title))
        its = Regrade.assignment_id.in_(self._new_assignments)
        self._copier.copy(Regrade, its, changes=lambda _row: {"is_pending": False})
        self._add_history(None, None)
        self.add_places(self._backup.scalars(select(Member).filter_by(class_id=self._id)).all())
        for member in members_of(self._live, self._id):
            if not self._backup.get(Member, member.id):  # They have joined since.
                for key in self._new_assignments:
                    link_earlier_attempts(self._live, self._id, member=member, assignment=key)

    def add_places(self, members: Sequence[Member]) -> None:
        """Where two accounts have become one since, the listed place is the one that stays."""
        for old in sorted(members, key=lambda one: (not one.is_listed, bool(one.left_at))):
            place = self._live.get(Member, old.id)
            is_new = place is None
            while place and place.merged_into and not old.merged_into:
                place = self._live.get(Member, place.merged_into)
            if not (place := self._add_place(old) if is_new else place):
                continue
            if is_new:
                self._add_history(old.id, place.id)
            columns = self._columns()
            fresh = [c for c in columns if is_new or c.assignment.id in self._new_assignments]
            for column in fresh:
                self._add_decisions(old, place, column)
            if is_new:
                self._add_comments_on_attempts(old, place)
            if not place.merged_into:
                self._link_old_attempts(place, [column.assignment.id for column in columns])
            if not place.left_at:
                self._link_later_attempts(place, fresh)

    def _columns(self) -> list[Column]:
        return columns_of(self._live, self._id)

    def _add_class_row(self) -> None:
        old, live = self._old, self._live
        code = random_code(2) if old.code and class_with_code(live, old.code) else old.code
        self._copier.copy(Class, Class.id == self._id, changes=lambda _row: {"code": code})
        people = live.scalars(select(Person.id)).all()
        self._copier.copy(Staff, Staff.class_id == self._id, Staff.person_id.in_(people))
        self.notes.append(_("The class {name} is back.", name=old.name))
        if code != old.code:
            self.notes.append(_("Its code was taken, so the new one is {code}.", code=code))
        if not teachers_of(live, self._id):
            key = {"class_id": self._id, "person_id": OWNER}
            live.merge(Staff(**key, role=StaffRole.TEACHER, until=None))
            live.flush()
            self.notes.append(_("Its teacher's account is gone, so the class is yours."))
        teachers = select(Staff.person_id).filter_by(class_id=self._id, role=StaffRole.TEACHER)
        theirs = select(Class.name).filter_by(archived_at=None)
        theirs = theirs.join(Staff).where(Staff.person_id.in_(teachers))
        taken = set(map(folded, live.scalars(theirs.where(Class.id != self._id))))
        if folded(old.name) in taken and not old.archived_at:
            names = (f"{old.name[:90]} ({number})" for number in count(2))
            name = next(name for name in names if folded(name) not in taken)
            live.get_one(Class, self._id).name = name
            self.notes.append(_("Its name was taken, so it is called {name}.", name=name))

    def _add_place(self, old: Member) -> Member | None:
        """Add a place, unless the account has come by another. That one then gets its details."""
        live, holder = self._live, holder_of(self._live, old.person_id)
        if old.merged_into and holder == old.person_id:  # That merge has been undone.
            return None
        person = old.person_id if old.merged_into else holder
        others = [one for one in members_of(live, self._id) if one.person_id != person]
        is_listed_twice = not old.left_at and any(
            keys_of(one) & keys_of(old) or unaccented(one.name) == unaccented(old.name)
            for one in others
            if one.is_listed and not self._backup.get(Member, one.id)
        )
        is_listed = old.is_listed and not is_listed_twice
        if place := membership_in(live, self._id, person):
            if is_listed and not place.is_listed:
                for name in (*FIELDS, "is_listed"):
                    setattr(place, name, getattr(old, name))
                self._copier.added += 1
            return place
        changes = {"person_id": person, "is_listed": is_listed}
        self._copier.copy(Member, Member.id == old.id, changes=lambda _row: changes)
        if is_listed_twice:
            text = _("{class_name} has listed {name} again. Its Learners page asks if it is them.")
            self.notes.append(text.format(class_name=self._old.name, name=old.name))
        return live.get(Member, old.id)

    def _add_history(self, old_member: str | None, member: str | None) -> None:
        def changes(row: Row) -> Row:
            parents = (("by", Person), ("assignment_id", Assignment))
            gone = (key for key, of in parents if row[key] and not self._live.get(of, row[key]))
            return {"member_id": member, **dict.fromkeys(gone)}

        theirs = (Change.class_id == self._id, Change.member_id == old_member)
        self._copier.copy(Change, *theirs, changes=changes)

    def _add_decisions(self, old: Member, place: Member, column: Column) -> None:
        """A mark set by hand keeps its share, if a regrade has changed the maximum since."""
        if not (was := self._old_columns.get(column.assignment.id)):
            return

        def changes(row: Row) -> Row:
            if "points" not in row or column.scope.points == was.scope.points:
                return {"member_id": place.id}
            points = rounded(row["points"] * column.scope.points / was.scope.points)
            return {"member_id": place.id, "points": points}

        for table in (Extension, Override, Comment):
            its = (table.member_id == old.id, table.assignment_id == column.assignment.id)
            self._copier.copy(table, *its, changes=changes)

    def _add_comments_on_attempts(self, old: Member, place: Member) -> None:
        theirs = Comment.attempt_id.in_(attempts_of(self._live, place.person_id))
        changes = {"member_id": place.id}
        self._copier.copy(Comment, Comment.member_id == old.id, theirs, changes=lambda _: changes)

    def _link_old_attempts(self, place: Member, assignments: Collection[str]) -> None:
        theirs, link = attempts_of(self._live, place.person_id), AssignmentAttempt
        self._copier.copy(link, link.attempt_id.in_(theirs), link.assignment_id.in_(assignments))
        ours = (ClassAttempt.class_id == self._id, ClassAttempt.attempt_id.in_(theirs))
        if self._copier.copy(ClassAttempt, *ours):  # Erasing the class had made them practice.
            made = select(Attempt.id).join(ClassAttempt).where(*ours, ~Attempt.is_practice)
            self._end_practice(self._backup.scalars(made).all())

    def _link_later_attempts(self, place: Member, columns: Sequence[Column]) -> None:
        """Count what was sent since the backup as it would have counted had nothing been erased."""
        live, theirs = self._live, attempts_of(self._live, place.person_id)
        known = set(self._backup.scalars(select(Attempt.id).where(Attempt.id.in_(theirs))))
        terms = {}
        for column in (one for one in columns if one.assignment.id in self._old_columns):
            extension = live.get(Extension, (column.assignment.id, place.id))
            terms[column.assignment] = column.terms.extended(extension.due if extension else None)
        later = select(Attempt).where(Attempt.id.in_({*theirs} - known))
        if ended := live.get_one(Class, self._id).archived_at:
            later = later.where(Attempt.created_at < ended)
        for attempt in live.scalars(later).all():
            is_open = {
                one.id: terms[one].is_open(attempt.created_at)
                for one in terms
                if one.module == attempt.module
            }
            row = {"attempt_id": attempt.id, "result_number": attempt.result_number}
            links = [row | {"assignment_id": k, "is_made_for_it": v} for k, v in is_open.items()]
            if attempt.is_practice or any(is_open.values()):
                self._copier.add(AssignmentAttempt, links)
            if any(is_open.values()):
                self._copier.add(ClassAttempt, [{"attempt_id": attempt.id, "class_id": self._id}])
                self._end_practice([attempt.id])
        for column in (one for one in columns if one.assignment.id not in self._old_columns):
            link_earlier_attempts(live, self._id, member=place, assignment=column.assignment.id)

    def _end_practice(self, attempts: Sequence[str]) -> None:
        self._live.execute(
            update(Attempt).where(Attempt.id.in_(attempts)).values(is_practice=False)
        )
