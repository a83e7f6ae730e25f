"""Applies the assignment policy to one person, and tells them what their classes have set."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from stoplab.accounts.people import anyone_may_sign_up
from stoplab.api.schemas import AssignmentState, AssignmentView
from stoplab.classroom.comments import comment_in_words, on_assignments
from stoplab.classroom.explanation import lateness
from stoplab.classroom.gradebook import Column, columns_of, mark_in
from stoplab.classroom.marks import Mark, in_figures, rounded
from stoplab.classroom.policy import NO_CLASS, Access, AssignedTerms, Reader, access_to
from stoplab.classroom.roles import Right, classes_attended, may
from stoplab.classroom.standing import STATE_NAMES, Standing
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.class_tables import Assignment, Class, Extension, Member
from stoplab.store.tables import OWNER, Person, Switch
from stoplab.store.upload_tables import Upload
from stoplab_ai.text import Language, Text
from stoplab_grader.course.loader import Course
from stoplab_grader.errors import InputError

PUBLISHED = "published "
_BROKEN_FOR_STAFF = _("This module is broken. Its author can mend it: {reason}")
_BROKEN = _(
    "This module is broken just now. That is our error, and no mark has changed. Tell your "
    "instructor."
)


def has_lab(session: Session, person: Person) -> bool:
    """Return whether the person may run code. An account made for a class must still be in one."""
    is_independent = person.teaches or person.signed_up_alone
    return bool(
        is_independent or classes_attended(session, person.id) or anyone_may_sign_up(session)
    )


def may_publish(session: Session, person: Person, module: str) -> bool:
    """Return whether the person is the owner, its uploader, or a teacher who has assigned it."""
    upload = session.get(Upload, module)
    if person.id == OWNER or (upload and upload.uploader_id == person.id):
        return True
    classes = session.scalars(select(Assignment.class_id).filter_by(module=module)).all()
    return any(may(session, person, one, Right.MANAGE) for one in classes)


def publish(session: Session, course: Course, module: str, *, is_public: bool) -> None:
    """Let anyone read one of the school's own modules, or make it private again."""
    if course.module(module).id not in course.own:
        raise InputError(_("That is a built-in lesson, which anyone can always read."))
    session.execute(delete(Switch).filter_by(name=PUBLISHED + module))
    if is_public:
        session.add(Switch(name=PUBLISHED + module))


class _ClassAssignment(NamedTuple):
    school_class: Class
    member: Member
    column: Column
    assigned: AssignedTerms


class ModuleAccess:
    def __init__(
        self, session: Session, person: Person, course: Course, at: datetime | None = None
    ) -> None:
        """Look up the person's assignments. They are judged at the time `at`, by default now."""
        self.session, self.person, self.at = session, person, at or now()
        self._assignments: dict[str, list[_ClassAssignment]] = defaultdict(list)
        memberships = classes_attended(session, person.id)
        self.classes: list[Class] = [school_class for school_class, _member in memberships]
        for school_class, member in memberships:
            own = session.scalars(select(Extension).filter_by(member_id=member.id))
            extensions = {row.assignment_id: row.due for row in own}
            for column in columns_of(session, school_class.id, course):
                one, steps = column.assignment, len(column.scope.steps)
                terms = column.terms.extended(extensions.get(one.id))
                assigned = AssignedTerms(one.id, school_class.id, school_class.zone, steps, terms)
                given = _ClassAssignment(school_class, member, column, assigned)
                self._assignments[one.module].append(given)
        self._reader = Reader(
            is_staff=person.teaches,
            has_lab=bool(memberships) or has_lab(session, person),
            only_assigned=any(school_class.only_assigned for school_class in self.classes),
        )
        switches = set(session.scalars(select(Switch.name)))
        self.private = {name for name in course.own if PUBLISHED + name not in switches}
        self._steps = {module.id: len(module.steps) for module in course.modules}
        self._titles = {module.id: module.manifest.title for module in course.modules}
        self._unloaded = [name for name in self._assignments if name not in self._steps]
        """The assigned modules that are broken or missing."""
        self.course = replace(
            course,
            modules=tuple(module for module in course.modules if self.to(module.id).may_read),
            broken={
                name: _BROKEN_FOR_STAFF.format(reason=reason) if person.teaches else _BROKEN
                for name, reason in course.broken.items()
                if self.to(name).may_read
            },
        )
        """The course without the modules that this person may not read."""

    def to(self, module: str) -> Access:
        assigned = [given.assigned for given in self._assignments[module]]
        is_public, steps = module not in self.private, self._steps.get(module, 0)
        return access_to(self._reader, assigned, self.at, is_public=is_public, steps=steps)

    def require_open(self, module: str) -> Access:
        """Raise `InputError` if it is closed. A broken module can be open, and takes attempts."""
        if module not in self.course.broken:
            self.course.module(module)
        if (access := self.to(module)).closed:
            raise InputError(access.closed)
        return access

    def tasks(self, module: str, language: Language) -> tuple[AssignmentView, ...]:
        """Describe the person's assignments of a module that they may read, by urgency."""
        views = (self._task(given, language) for given in self._assignments[module])
        return tuple(sorted(views, key=lambda task: (task.urgency, task.steps)))

    def blocked_tasks(self, language: Language) -> tuple[AssignmentView, ...]:
        """Describe the assignments of the modules that are broken or missing.

        We cannot tell whether such a module is private, so its title is kept back until it opens.
        """
        tasks: list[AssignmentView] = []
        for module in self._unloaded:
            if any(one.assigned.terms.has_opened(self.at) for one in self._assignments[module]):
                tasks += self.tasks(module, language)
            elif module in self.course.broken:
                untitled = {"title": module}
                tasks += (one.model_copy(update=untitled) for one in self.tasks(module, language))
        return tuple(tasks)

    def why_no_next(self) -> Text:
        """Say why there is nothing to work on, for someone who has no open module left to do."""
        if not self._reader.has_lab:
            return NO_CLASS
        is_held_up = any(self.to(name).made_for for name in self._unloaded)
        if is_held_up or not all(self.to(name).closed for name in self.course.broken):
            return _("You have nothing else to work on until the broken module is mended.")
        if all(self.to(name).closed for name in self.course.ids):
            return _("No module is open to you now.")
        return _("You have passed every step of the modules that are open to you.")

    def _task(self, given: _ClassAssignment, language: Language) -> AssignmentView:
        school_class, scope = given.school_class, given.column.scope
        module = given.column.assignment.module
        mark = mark_in(self.session, given.column, given.member)
        standing = Standing(mark, scope, self.at)
        what = _("Assigned in {class_name}.")
        what = what if scope.is_whole else _("Assigned in {class_name}, to step {number}.")
        is_extended = mark.terms != given.column.terms
        terms = standing.terms_in_words(school_class.zone, is_extended=is_extended)
        written = on_assignments(self.session, given.member)[given.assigned.id]
        comments = [comment_in_words(comment) for comment in written]
        remarks = _why_the_mark(mark) + comments
        score = _("Your mark: {points} of {most}.")
        score = score.format(points=in_figures(mark.points), most=scope.points)
        in_full = remarks if mark.points is None else [score, *remarks]
        if standing.state is AssignmentState.OVERDUE:  # Its terms say what lateness costs.
            remarks = comments
        return AssignmentView(
            id=given.assigned.id,
            module=module,
            title=self._titles.get(module, scope.module_title).say(language),
            steps=len(scope.steps),
            what=what.format(class_name=school_class.name, number=len(scope.steps)).say(language),
            state=standing.state,
            state_name=STATE_NAMES[standing.state].say(language),
            urgency=standing.urgency,
            terms=tuple(sentence.say(language) for sentence in terms),
            has_closed=mark.terms.has_closed(self.at),
            points=None if mark.points is None else rounded(mark.points),
            out_of=scope.points,
            remarks=tuple(sentence.say(language) for sentence in remarks),
            mark=Text.join(*in_full).say(language) or None,
        )


def _why_the_mark(mark: Mark) -> list[Text]:
    if mark.by_hand:
        return [_("Set by your instructor: {comment}", comment=mark.by_hand.comment)]
    return [lateness(mark)] if mark.days_late and mark.terms.penalty else []
