"""Merges two accounts, undoes a merge, and takes a wrong account away from a listed learner."""

import operator
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import delete, inspect, select
from sqlalchemy.orm import Session

from stoplab.accounts import people
from stoplab.classroom.attribution import link_earlier_attempts
from stoplab.classroom.class_session import ClassSession, require_not_archived
from stoplab.classroom.comment_owners import follow_work, return_answers
from stoplab.classroom.enrolment import FIELDS
from stoplab.classroom.gradebook import marks_of
from stoplab.classroom.history import Recorder, earlier_memberships, mark_in_words
from stoplab.classroom.members import details_of, membership_in, memberships_of
from stoplab.classroom.personal_data import PERSONAL_TABLES
from stoplab.messages import _
from stoplab.store.base import Base, now
from stoplab.store.class_tables import Class, Extension, Member, Override
from stoplab.store.comment_tables import Comment
from stoplab.store.tables import OWNER, Attempt, Merge, Person, Role, SignIn
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

_TABLES = {mapper.class_.__tablename__: mapper.class_ for mapper in Base.registry.mappers}


class MergeOutcome(NamedTuple):
    record: Merge
    question: Text
    details: list[Text]
    needs_confirming: bool
    """Whether a sign-in stops working or a mark falls."""


def merge_members(class_session: ClassSession, kept: Member, retired: Member) -> MergeOutcome:
    """Merge two learners of a class. `kept` keeps their sign-in, unless only the other has one."""
    if kept is retired:
        raise InputError(_("That is the same learner twice. Choose another."))
    if retired.person.login and not kept.person.login:
        kept, retired = retired, kept
    class_session.require_not_shared(retired.person)
    question = _("Are {one} and {other} one person?", one=_who(kept), other=_who(retired))
    effect = _(
        "Whoever signs in as {kept} gets the attempts and files of both, and {retired} stops "
        "working. This can be undone."
    ).format(kept=kept.person.login, retired=retired.person.login)
    details = [effect] if retired.person.login else []
    session, person = class_session.session, kept.person_id
    before = [mark.points or 0 for _column, mark in marks_of(session, class_session.columns, kept)]
    record = merge(class_session.recorder, retired.person, kept.person)
    kept = membership_in(session, class_session.school_class.id, person) or kept
    after = [mark.points or 0 for _column, mark in marks_of(session, class_session.columns, kept)]
    needs_confirming = bool(details) or any(map(operator.lt, after, before))
    details += kept_by_hand(class_session, kept)
    return MergeOutcome(record, question, details, needs_confirming)


def _who(member: Member) -> str:
    login = member.person.login
    return f"{details_of(member)} ({login})" if login else details_of(member)


def kept_by_hand(class_session: ClassSession, member: Member) -> list[Text]:
    """Point out the marks set by hand, since they stay with a member whose account changes."""
    text, notes = _("{name} keeps a mark that was set by hand: {mark} for {title}."), []
    for column, mark in marks_of(class_session.session, class_session.columns, member):
        if mark.by_hand:
            value = mark_in_words((mark.by_hand.points, column.scope.points))
            notes.append(text.format(name=member.name, mark=value, title=column.scope.title))
    return notes


def add_class(session: Session, unused: Person, own: Person) -> None:
    """Merge the unused account behind a personal link into an account that the learner has."""
    if own.teaches or unused.teaches or unused.login or own.is_retired:
        raise InputError(_("This link cannot be added to that account. Use the form above."))
    if any(membership_in(session, m.class_id, own.id) for m in memberships_of(session, unused.id)):
        text = _(
            "That account has a place in this class already. If this link is yours too, "
            "ask your instructor to merge the two."
        )
        raise InputError(text)
    merge(Recorder(session, own), unused, own)


def merge(recorder: Recorder, retired: Person, kept: Person) -> Merge:
    """Give `kept` the other account's work and classes. Nothing is deleted, so it can be undone."""
    session, log = recorder.session, _UndoLog(recorder.session)
    places = memberships_of(session, retired.id, merged_into=None)
    pairs = [(place, membership_in(session, place.class_id, kept.id)) for place in places]
    for place, twin in pairs:
        if twin and all(one.is_listed and not one.left_at for one in (place, twin)):
            text = _(
                "Both are on the list of {class_name}, and one account never holds two listed "
                "places. If they are one person, remove one from the class first."
            )
            raise InputError(text.format(class_name=session.get_one(Class, place.class_id).name))
    with _recording(recorder, _("Two accounts were merged."), retired, kept):
        for table in (Attempt, *PERSONAL_TABLES):
            log.hand_over(table, "person_id", retired.id, kept.id)
        for place, twin in pairs:
            if twin:
                _combine(log, place, twin)
            else:
                log.set(place, "person_id", kept.id)
            merged = membership_in(session, place.class_id, kept.id)
            link_earlier_attempts(session, place.class_id, member=merged)
        log.set(retired, "is_retired", True)
        log.set(kept, "signed_up_alone", kept.signed_up_alone or retired.signed_up_alone)
    session.execute(delete(SignIn).filter_by(person_id=retired.id))
    session.add(record := Merge(retired_id=retired.id, kept_id=kept.id, steps=log.steps))
    session.flush()
    return record


def _combine(log: "_UndoLog", place: Member, twin: Member) -> None:
    """Join two memberships of one class. The listed one stays, with the account of `twin`."""
    stays, goes = sorted((twin, place), key=lambda one: (not one.is_listed, bool(one.left_at)))
    if stays is place:
        retired, kept = place.person_id, twin.person_id
        # An account may have only one place in a class, so the swap goes by way of the owner.
        log.set(twin, "person_id", OWNER)
        log.set(place, "person_id", kept)
        log.set(twin, "person_id", retired)
    for table in (Extension, Override, Comment):
        log.hand_over(table, "member_id", goes.id, stays.id)
    for name in FIELDS:
        if getattr(goes, name) and not getattr(stays, name):
            log.set(stays, name, getattr(goes, name))
    if stays.left_at and not goes.left_at:
        log.set(stays, "left_at", None)
    if not goes.left_at:
        log.set(goes, "left_at", now())
    log.set(goes, "merged_into", stays.id)


def unlink(class_session: ClassSession, member: Member) -> tuple[Text, Merge | None]:
    """Undo a member's latest merge, which is returned, or else give them a new account."""
    record = latest_merge(class_session.session, member)
    changes = class_session.recorder.mark_changes
    text = _undo(class_session.recorder, record) if record else _detach(class_session, member)
    # Marks can move in other classes too, and this instructor is not shown those.
    changes[:] = [change for change in changes if change.class_id == class_session.school_class.id]
    return text, record


def latest_merge(session: Session, member: Member) -> Merge | None:
    """Return the latest merge of this member, here or in a class that they were moved from."""
    ids = {place.id for place in (member, *earlier_memberships(session, member))}
    query = select(Merge).filter_by(kept_id=member.person_id).order_by(Merge.created_at.desc())
    for record in session.scalars(query).all():
        if any({place.id, place.merged_into} & ids for place in _places_in(session, record)):
            return record
    return None


def _places_in(session: Session, record: Merge) -> list[Member]:
    ids = [step["key"][0] for step in record.steps if step["table"] == Member.__tablename__]
    return list(session.scalars(select(Member).where(Member.id.in_(ids))))


def _undo(recorder: Recorder, record: Merge) -> Text:
    """Undo a merge. Attempts made since then stay with the account that made them."""
    session = recorder.session
    places = _places_in(session, record)
    later = select(Merge).filter_by(kept_id=record.kept_id)
    for other in session.scalars(later.where(Merge.created_at > record.created_at)).all():
        if {one.class_id for one in places} & {m.class_id for m in _places_in(session, other)}:
            raise InputError(_("This account was merged again, in another class. Undo that first."))
    retired, kept = (session.get_one(Person, one) for one in (record.retired_id, record.kept_id))
    text = _("A merge of two accounts was undone.")
    with _recording(recorder, text, retired, kept):
        for step in reversed(record.steps):
            if row := session.get(_TABLES[step["table"]], tuple(step["key"])):
                column, old = step["column"], step["old"]
                is_time = old and column == "left_at"
                setattr(row, column, datetime.fromisoformat(old) if is_time else old)
                _write(session, row)
        for place in (one for one in places if one.person_id == retired.id):
            _follow_moves(session, place, kept)
    follow_work(recorder, [retired.id, kept.id])
    for place in memberships_of(session, retired.id):
        return_answers(recorder, place, kept.id, record.created_at)
    session.delete(record)
    return text


def _follow_moves(session: Session, place: Member, kept: Person) -> None:
    """If the member was moved after the merge, give the new membership back to them too."""
    query = select(Member).filter_by(moved_from=place.id, person_id=kept.id, name=place.name)
    for moved in session.scalars(query).all():
        if not membership_in(session, moved.class_id, place.person_id):
            moved.person_id = place.person_id
            _write(session, moved)
            _follow_moves(session, moved, kept)


def _detach(class_session: ClassSession, member: Member) -> Text:
    """Give a listed learner a new, empty account. The old one keeps its attempts and files."""
    session, person, class_id = class_session.session, member.person, member.class_id
    elsewhere = select(Member).where(Member.person_id == person.id, Member.id != member.id)
    if not member.is_listed or not (person.login or session.scalar(elsewhere)):
        text = _("No account has been linked to this place, so there is nothing to undo.")
        raise InputError(text)
    text = _("The place was parted from its account, and needs a new personal link.")
    with class_session.recorder.changing(class_id, text, member.id):
        member.person = people.add(session, member.name, Role.LEARNER)
        session.flush()
        if person.login:
            name = person.login if person.name == member.name else person.name
            own = Member(class_id=class_id, person=person, name=name, is_listed=False)
            own.left_at = member.left_at
            session.add(own)
    follow_work(class_session.recorder, [person.id])
    return_answers(class_session.recorder, member, person.id, datetime.min)
    return text


@contextmanager
def _recording(recorder: Recorder, what: Text, *two: Person) -> Iterator[None]:
    """Record a change in every class of both people. Each line names only its own member."""
    session, ids = recorder.session, [person.id for person in two]
    places = session.scalars(select(Member).where(Member.person_id.in_(ids))).all()
    main = {place.class_id: place for place in sorted(places, key=lambda one: one.is_listed)}
    with ExitStack() as stack:
        for place in places:
            private = ", ".join(filter(None, (details_of(place), place.person.login)))
            if main[place.class_id] is place:
                changing = recorder.changing(place.class_id, what, place.id, None, private, ids)
                stack.enter_context(changing)
            else:
                recorder.record(place.class_id, what, place.id, private=private)
        yield
    for change in recorder.mark_changes:
        require_not_archived(session.get_one(Class, change.class_id))


class _UndoLog:
    """Changes rows, and notes how to change them back."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.steps: list[dict[str, Any]] = []

    def set(self, row: Base, column: str, value: object) -> None:
        old = getattr(row, column)
        setattr(row, column, value)
        _write(self._session, row)
        key = inspect(type(row)).primary_key_from_instance(row)
        old = old.isoformat() if isinstance(old, datetime) else old
        self.steps.append({"table": row.__tablename__, "key": key, "column": column, "old": old})

    def hand_over(self, table: type[Base], column: str, old: str, new: str) -> None:
        """Give rows to a new owner, except where that owner already has one with the same key."""
        names = [one.name for one in inspect(table).primary_key]
        for row in self._session.scalars(select(table).filter_by(**{column: old})).all():
            key = {name: new if name == column else getattr(row, name) for name in names}
            if column not in names or not self._session.get(table, key):
                self.set(row, column, new)


def _write(session: Session, row: Base) -> None:
    session.flush()
    session.expire(row)  # Otherwise a member would go on showing its old account.
