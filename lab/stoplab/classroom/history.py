"""A class's history: every change to its roster, and every mark that a decision has changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from stoplab.classroom.gradebook import columns_of, gradebook
from stoplab.classroom.marks import in_figures, rounded
from stoplab.classroom.members import labels_of
from stoplab.messages import _
from stoplab.store.class_tables import Change, Class, Member
from stoplab.store.tables import Person
from stoplab_ai.text import Text

_AT_ONCE = timedelta(seconds=1)


class _Cell(NamedTuple):
    member: Member
    name: str
    label: str
    title: Text
    value: tuple[float, int] | None


@dataclass(frozen=True)
class MarkChange:
    """A mark before and after a decision, as its points and its maximum. None means no mark."""

    class_id: str
    member: Member
    name: str
    learner: str
    """Their name, with a detail that tells them from anyone of the same name."""
    title: Text
    before: tuple[float, int] | None
    after: tuple[float, int] | None

    def in_words(self, *, with_title: bool = True) -> Text:
        text = _("The mark went from {old} to {new}.")
        text = _("{title}: from {old} to {new}.") if with_title else text
        old, new = mark_in_words(self.before), mark_in_words(self.after)
        return text.format(title=self.title, old=old, new=new)


def mark_in_words(mark: tuple[float, int] | None) -> Text:
    if mark is None:
        return _("no mark")
    return _("{points} of {most}", points=in_figures(mark[0]), most=mark[1])


@dataclass(frozen=True)
class Recorder:
    """Writes one person's decisions into the history, and collects the marks that changed."""

    session: Session
    by: Person
    mark_changes: list[MarkChange] = field(default_factory=list)

    def record(
        self,
        class_id: str,
        what: Text,
        member: str | None = None,
        assignment: str | None = None,
        private: str | None = None,
    ) -> Change:
        """Add a line. Put learners' names in `private`, never in `what`, so they can be hidden."""
        line = Change(class_id=class_id, member_id=member, assignment_id=assignment)
        line.english, line.spanish, line.private = what.en, what.es, private
        if self.by.teaches:
            line.by, line.by_name = self.by.id, self.by.name
        self.session.add(line)
        return line

    @contextmanager
    def changing(
        self,
        class_id: str,
        what: Text,
        member: str | None = None,
        assignment: str | None = None,
        private: str | None = None,
        people: Sequence[str] | None = None,
    ) -> Iterator[None]:
        """Record what is done inside the block, with a line for every mark that it changes.

        All marks are compared before and after, so the caller need not know which ones change.
        Giving `assignment` or `people` only saves time, by limiting the comparison to those.
        """
        before = self._cells(class_id, assignment, people)
        yield
        after, has_line = self._cells(class_id, assignment, people), False
        for key, cell in (before | after).items():
            old, new = (side[key].value if key in side else None for side in (before, after))
            if old == new:
                continue
            change = MarkChange(class_id, cell.member, cell.name, cell.label, cell.title, old, new)
            self.mark_changes.append(change)
            text = Text.join(what, change.in_words(with_title=not assignment))
            is_theirs, column = key[0] == member, key[1] if key in after else None
            line = self.record(class_id, text, key[0], column, private if is_theirs else None)
            line.before, line.after = (mark and mark[0] for mark in (old, new))
            has_line |= is_theirs
        if not has_line:
            exists = any(c.assignment.id == assignment for c in columns_of(self.session, class_id))
            self.record(class_id, what, member, assignment if exists else None, private)

    def _cells(
        self, class_id: str, assignment: str | None, people: Sequence[str] | None
    ) -> dict[tuple[str, str], _Cell]:
        query = select(Member).filter_by(class_id=class_id).order_by(Member.name, Member.id)
        query = query.where(Member.person_id.in_(people)) if people else query
        members = self.session.scalars(query).all()
        columns = columns_of(self.session, class_id)
        columns = [column for column in columns if assignment in (None, column.assignment.id)]
        labels, cells = labels_of(members), {}
        for row in gradebook(self.session, columns, members).rows:
            for column, mark in zip(columns, row.marks, strict=True):
                member, points = row.member, None if row.member.merged_into else mark.points
                value = None if points is None else (rounded(points), column.scope.points)
                cell = _Cell(member, member.name, labels[member.id], column.scope.title, value)
                cells[member.id, column.assignment.id] = cell
        return cells


@dataclass(frozen=True)
class HistoryLine:
    change: Change
    member: Member | None
    school_class: Class

    @property
    def what(self) -> Text:
        return Text(self.change.english, self.change.spanish)

    @property
    def by(self) -> Text:
        return decided_by(self.change.by_name)


def decided_by(name: str | None) -> Text:
    return _("Owner") if name == "" else Text(name or "—", name or "—")


def history(session: Session, class_id: str) -> list[HistoryLine]:
    """Return a class's history, newest first."""
    return _lines(session, Change.class_id == class_id)


def without_list_order(lines: Sequence[HistoryLine]) -> list[HistoryLine]:
    """Order each decision's lines by their members' random ids.

    They were written in the order of the class's list, which would give its learners away.
    """
    decisions: list[list[HistoryLine]] = []
    for line in lines:
        if not decisions or decisions[-1][-1].change.created_at - line.change.created_at > _AT_ONCE:
            decisions.append([])
        decisions[-1].append(line)
    return [
        line for one in decisions for line in sorted(one, key=lambda n: n.change.member_id or "")
    ]


def history_of(session: Session, member: Member) -> list[HistoryLine]:
    """Return a learner's history, including that from before any merge or move."""
    ids = [place.id for place in (member, *earlier_memberships(session, member))]
    for place in ids:
        ids += session.scalars(select(Member.id).filter_by(merged_into=place))
    return _lines(session, Member.id.in_(ids))


def earlier_memberships(session: Session, member: Member) -> list[Member]:
    """Return the memberships that a learner was moved from, latest first.

    The list stops at a class to which the learner has since returned.
    """
    places = [member]
    while (place := places[-1].moved_from and session.get(Member, places[-1].moved_from)) and (
        place.left_at and place.person_id == member.person_id and place not in places
    ):
        places.append(place)
    return places[1:]


def _lines(session: Session, condition: ColumnElement[bool]) -> list[HistoryLine]:
    query = select(Change, Member, Class).join(Class, Class.id == Change.class_id)
    query = query.outerjoin(Member, Member.id == Change.member_id).where(condition)
    return [HistoryLine(*row) for row in session.execute(query.order_by(Change.created_at.desc()))]
