"""Comments by staff on a learner's assignment, attempt or line of code, and their answers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session, contains_eager

from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.history import decided_by
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.attempts import submission_of
from stoplab.store.base import now
from stoplab.store.class_tables import Assignment, Class, Member
from stoplab.store.comment_tables import Comment
from stoplab.store.tables import Attempt
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError
from stoplab_grader.submission.text import as_utf8

LONGEST = 2000
_MOST_UNREAD_ANSWERS = 30
_IS_NEW = Comment.is_new.is_(True)


class Place(NamedTuple):
    """What a comment is about. The fields are those of `Comment`."""

    member_id: str
    assignment_id: str | None = None
    attempt_id: str | None = None
    path: str | None = None
    line: int | None = None

    @classmethod
    def of(cls, comment: Comment) -> "Place":
        return cls(*(getattr(comment, name) for name in cls._fields))


@dataclass(frozen=True)
class Thread:
    """The comments at one place, oldest first."""

    comments: Sequence[Comment]
    school_class: Class

    @property
    def first(self) -> Comment:
        return self.comments[0]

    @property
    def module(self) -> str:
        about = self.first.attempt or self.first.assignment
        assert about
        return about.module

    @property
    def where(self) -> Text:
        if self.first.line:
            return _("Line {line} of {file}", line=self.first.line, file=self.first.path)
        return _("The whole attempt") if self.first.attempt_id else _("The assignment")

    @property
    def takes_answers(self) -> bool:
        return not (self.first.member.left_at or self.school_class.archived_at)

    def in_words(self) -> list[Text]:
        return [comment_in_words(one) for one in self.comments]

    def unread(self, *, by_staff: bool) -> list[Comment]:
        return [one for one in self.comments if one.is_new and one.is_answer == by_staff]


def comment_in_words(comment: Comment) -> Text:
    if comment.is_answer:
        return _("The answer: {comment}", comment=comment.text)
    return _("{who} says: {comment}", who=decided_by(comment.by_name), comment=comment.text)


def on_assignments(session: Session, member: Member) -> dict[str | None, list[Comment]]:
    """Return what staff have said that a learner may read, by the assignment that it is about."""
    query = select(Comment).join(Comment.member).join(Comment.assignment)
    query = query.where(Member.id == member.id, _is_for(member.person_id), Comment.by.is_not(None))
    found = defaultdict(list)
    for comment in session.scalars(query.order_by(Comment.created_at)):
        found[comment.assignment_id].append(comment)
    return found


def of_member(session: Session, member: Member, **place: object) -> list[Thread]:
    """Return a class's threads with one learner, or those of an `attempt_id` or `assignment_id`."""
    there = (getattr(Comment, name) == value for name, value in place.items())
    return _threads(session, Comment.member_id == member.id, *there)


def of_learner(session: Session, person: str) -> list[Thread]:
    """Return the threads that a learner may read, in all their classes."""
    return _threads(session, _is_for(person))


def new_for(session: Session, person: str) -> list[Thread]:
    """Return the comments that a learner has not been shown."""
    return _threads(session, _is_for(person), _IS_NEW, Comment.by.is_not(None))


def new_answers(session: Session, class_id: str) -> list[Thread]:
    """Return the answers that none of a class's staff has been shown."""
    return _threads(session, Member.class_id == class_id, _IS_NEW, Comment.by.is_(None))


def _is_for(person: str) -> ColumnElement[bool]:
    """An assignment that has not opened may be an exam, whose title is still a secret."""
    has_opened = Assignment.opens.is_(None) | (Assignment.opens <= now())
    return (Member.person_id == person) & has_opened


def _threads(session: Session, *conditions: ColumnElement[bool]) -> list[Thread]:
    """Return the matching comments as threads. The one that was last written in comes first."""
    parents = (Comment.member, Comment.assignment, Comment.attempt)
    query = select(Comment, Class).join(Comment.member).join(Class, Class.id == Member.class_id)
    query = query.outerjoin(Comment.assignment).outerjoin(Comment.attempt).where(*conditions)
    query = query.options(*map(contains_eager, parents)).order_by(Comment.created_at, Comment.id)
    found: dict[tuple[Place, Class], list[Comment]] = defaultdict(list)
    for comment, school_class in session.execute(query):
        found[Place.of(comment), school_class].append(comment)
    threads = (Thread(comments, school_class) for (_at, school_class), comments in found.items())
    return sorted(threads, key=lambda thread: thread.comments[-1].created_at, reverse=True)


def note_read(session: Session, comments: Iterable[Comment]) -> None:
    theirs = update(Comment).where(Comment.id.in_([comment.id for comment in comments]))
    session.execute(theirs.values(is_new=False))


def lines_of(attempt: Attempt) -> dict[str, list[str]]:
    """Return each file's lines as comments number them, main file first. Only a text has any."""
    files = as_utf8(submission_of(attempt))[0].files

    def lines(content: bytes) -> list[str]:
        text = re.sub("\r\n?", "\n", content.decode("utf-8-sig", errors="replace"))
        return [] if "\0" in text else text.removesuffix("\n").split("\n")

    return {
        path: lines(files[path]) for path in sorted(files, key=lambda p: (p != attempt.entry, p))
    }


def place_in(member: Member, attempt: Attempt, path: str, line: str) -> Place:
    """Return the place of a line, or with none that of the whole attempt. Raises `InputError`."""
    if not line.strip():
        return Place(member.id, attempt_id=attempt.id)
    path = path or attempt.entry
    if not (lines := lines_of(attempt).get(path)):
        raise InputError(_("This attempt has no text file called {name}.", name=path))
    number = validation.whole_number(line, _("Line"), 1, len(lines))
    return Place(member.id, None, attempt.id, path, number)


def write(class_session: ClassSession, place: Place, words: str) -> Comment | None:
    """Add this instructor's comment. Return None if it only repeats the thread's last."""
    author, text = class_session.instructor, validation.lines(words, _("Comment"), LONGEST)
    comment = Comment(**place._asdict(), by=author.id, by_name=author.name, text=text)
    return _add(class_session.session, comment)


def answer(session: Session, person: str, comment_id: str, words: str) -> None:
    """Add a learner's answer to the thread that has this comment. Raises `InputError`."""
    text = validation.lines(words, _("Your answer"), LONGEST)
    if not (threads := _threads(session, _is_for(person), Comment.id == comment_id)):
        raise InputError(_("That comment has been removed, so your answer was not sent."))
    if not threads[0].takes_answers:
        raise InputError(_("You are no longer in that class, or it has ended. Nothing was sent."))
    place = Place.of(threads[0].first)
    unread = select(func.count(Comment.id)).filter_by(member_id=place.member_id, by=None)
    if (session.scalar(unread.where(_IS_NEW)) or 0) >= _MOST_UNREAD_ANSWERS:
        raise InputError(_("Your instructor has many of your answers to read. Wait until then."))
    _add(session, Comment(**place._asdict(), by=None, text=text))


def _add(session: Session, comment: Comment) -> Comment | None:
    """What a poor network has delivered twice is stored once."""
    thread = select(Comment).filter_by(**Place.of(comment)._asdict())
    last = session.scalar(thread.order_by(Comment.created_at.desc()).limit(1))
    if last and (last.by, last.text) == (comment.by, comment.text):
        return None
    session.add(comment)
    session.flush()
    return comment


def remove(class_session: ClassSession, member: Member, **which: str) -> Text:
    """Remove this instructor's own comments, by `id` or by `assignment_id`. Answers stay."""
    own = select(Comment).filter_by(member_id=member.id, by=class_session.instructor.id, **which)
    text, recorder = _("A comment was removed."), class_session.recorder
    for comment in (found := class_session.session.scalars(own).all()):
        recorder.record(member.class_id, text, member.id, comment.assignment_id, comment.text)
        class_session.session.delete(comment)
    return text if found else _("There is no such comment of yours, so nothing was removed.")
