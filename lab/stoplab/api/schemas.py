"""The API's requests and replies about modules, lessons and attempts."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from stoplab.messages import _
from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Text
from stoplab_grader.report import CheckResult, ExtensibleModel, Report
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission


class Heading(ExtensibleModel):
    id: str
    title: str


class AssignmentState(StrEnum):
    UPCOMING = "upcoming"
    OPEN = "open"
    DUE_SOON = "due-soon"
    OVERDUE = "overdue"
    MARKING = "marking"
    """Its time is up, and an attempt that came on time has not been marked yet."""
    FINISHED = "finished"
    FINISHED_LATE = "finished-late"
    """Every step is passed, but only in late attempts, which may have earned nothing."""
    SET_BY_HAND = "set-by-hand"
    """It is unfinished, but a teacher has set the mark, so no attempt can change it."""
    CLOSED = "closed"

    @property
    def is_to_do(self) -> bool:
        return self in (AssignmentState.OPEN, AssignmentState.DUE_SOON, AssignmentState.OVERDUE)

    @property
    def is_ahead(self) -> bool:
        """Say whether it is to do, now or once it opens."""
        return self.is_to_do or self is AssignmentState.UPCOMING


class AssignmentView(ExtensibleModel):
    """One assignment of a learner, with its terms and its mark as sentences to show."""

    id: str
    module: str
    title: str
    """The module's title."""
    steps: int
    """How many of the module's steps it covers."""
    what: str
    """Which class it is for, and how far it goes."""
    state: AssignmentState
    state_name: str
    urgency: tuple[int, ...]
    """A key that sorts the most pressing assignment first."""
    terms: tuple[str, ...]
    has_closed: bool
    points: float | None
    out_of: int
    remarks: tuple[str, ...]
    """What to show beside the terms and the points: the cost of lateness, and any comments."""
    mark: str | None
    """The mark in sentences that stand alone, with its reason and any comments."""

    @property
    def is_full(self) -> bool:
        return self.points == self.out_of

    @property
    def is_finished(self) -> bool:
        return self.state in (AssignmentState.FINISHED, AssignmentState.FINISHED_LATE)

    @property
    def tone(self) -> str:
        """Return `good`, `warn` or `bad` to colour it by, or an empty string."""
        if self.is_full:
            return "good"
        if self.state is AssignmentState.OVERDUE:
            return "bad"
        return "warn" if self.is_finished or self.state is AssignmentState.DUE_SOON else ""

    @property
    def due(self) -> str:
        return " ".join(self.terms)

    @property
    def summary(self) -> str:
        return " ".join(filter(None, (f"{self.state_name}.", self.what, self.due, self.mark)))


class ModuleView(ExtensibleModel):
    id: str
    title: str
    goal: str
    minutes: int
    runtimes: tuple[Runtime, ...]
    main: str | None = None
    """The name that the main file must have, if the module gives it one."""
    steps: tuple[Heading, ...]
    extras: tuple[Heading, ...]
    """The lesson's sections that are not steps."""
    max_score: int
    best_score: int | None
    best_out_of: int
    """The maximum of the version that marked the best attempt."""
    steps_passed: int
    """The steps passed in the latest attempt that passed any. The learner is at the next one."""
    unmarked: int
    """The number of attempts that the lab has failed to mark."""
    runtime: Runtime | None
    """The language that the learner last worked in, or None until they begin."""
    closed: str | None = None
    """Why this person may not work on it now."""
    solution_steps: int
    """The last step whose solution they may see."""
    tasks: tuple[AssignmentView, ...] = ()
    """Their assignments of it, the most pressing first. Some may not have opened yet."""
    language_note: str | None = None
    """It says so if the module is not written in this person's language."""

    @property
    def has_passed(self) -> bool:
        return self.best_score == self.best_out_of

    @property
    def opened_tasks(self) -> list[AssignmentView]:
        return [task for task in self.tasks if task.state is not AssignmentState.UPCOMING]

    @property
    def has_lower_mark(self) -> bool:
        """Say whether a class's mark, which is what counts, is below what the program earned."""
        share = (self.best_score or 0) / max(1, self.best_out_of)
        return any(
            (task.points or 0) + 0.01 < (1 if task.is_finished else share) * task.out_of
            for task in self.opened_tasks
        )

    @property
    def is_done(self) -> bool:
        """Say whether it is passed, with full marks in every assignment of it."""
        return self.has_passed and all(task.is_full for task in self.tasks)

    @property
    def needs_another_check(self) -> bool:
        """Say whether the steps to do are passed already, in an attempt that does not count."""
        to_do = [task for task in self.tasks if task.state.is_to_do]
        return bool(to_do) and self.steps_passed >= to_do[0].steps


class CourseView(ExtensibleModel):
    modules: tuple[ModuleView, ...]
    current: str | None
    pages: dict[str, str]
    """The pages that carry no mark. Each is Markdown that starts with its title."""
    broken: dict[str, str]
    """The modules that could not be loaded, each with the reason."""
    blocked: tuple[AssignmentView, ...]
    """The assignments whose modules are broken or missing."""
    why_no_next: str
    """What to say if there is no module to continue with."""

    @property
    def assignments(self) -> list[AssignmentView]:
        """Return them all, the most pressing first. The current module wins a tie."""
        tasks = [*(task for module in self.modules for task in module.tasks), *self.blocked]
        return sorted(tasks, key=lambda task: (task.urgency, task.module != self.current))

    @property
    def is_over(self) -> bool:
        """Say whether every module is passed, and no assignment is still to come or to do."""
        is_ahead = any(task.state.is_ahead for task in self.assignments)
        has_passed = bool(self.modules) and all(module.has_passed for module in self.modules)
        return has_passed and not (is_ahead or self.broken)

    @property
    def to_continue(self) -> ModuleView | None:
        """Return the module to work on. With nothing assigned to do, the current one leads."""
        return self._first_to_do(sorted(self.modules, key=lambda one: one.id != self.current))

    def after(self, module_id: str) -> ModuleView | None:
        """Return the module to go on to from that one. Earlier modules follow the last."""
        ids = [module.id for module in self.modules]
        if module_id not in ids:
            return self._first_to_do(self.modules)
        place = ids.index(module_id)
        return self._first_to_do(self.modules[place + 1 :] + self.modules[:place])

    def _first_to_do(self, modules: Sequence[ModuleView]) -> ModuleView | None:
        """Choose the most pressing of these modules, or else the first that is not passed."""
        is_open = {module.id: module for module in modules if not module.closed}
        for task in self.assignments:
            if task.state.is_to_do and task.module in is_open:
                return is_open[task.module]
        return next((module for module in is_open.values() if not module.has_passed), None)


class Page(ExtensibleModel):
    """Markdown to show, or a program's source."""

    text: str


class Starter(ExtensibleModel):
    files: dict[str, str]
    """The text of each file by its path, main file first."""


class Hints(ExtensibleModel):
    step: Heading
    opened: tuple[str, ...]
    total: int
    crash: str | None
    """The traceback, if the last check crashed. Hints do not help with a crash."""


class AttemptStatus(StrEnum):
    WAITING = "waiting"
    GRADED = "graded"
    ERROR = "error"


class NewWork(Frozen):
    runtime: Runtime
    afresh: bool = False
    """It is true when the starter has just been written."""


class NewAttempt(Frozen):
    module: str
    submission: Submission


class PastAttempt(ExtensibleModel):
    number: int
    """1 for the learner's first attempt at the module."""
    id: str
    sent_at: datetime
    when: str
    """That time in words, in the class's time zone."""
    file: str
    runtime: Runtime
    score: int | None
    max_score: int | None
    steps_passed: int | None

    @property
    def mark(self) -> Text:
        if self.score is None:
            return _("Not marked yet")
        return _("{score} of {most} points", score=self.score, most=self.max_score)


class History(ExtensibleModel):
    attempts: tuple[PastAttempt, ...]
    last_passing: int | None
    """The latest of the attempts that passed the most steps, in the learner's present language."""
    comments: tuple[str, ...] = ()
    """What has been said of these attempts, in sentences."""

    @property
    def to_compare(self) -> int:
        """The attempt with which a learner's files are compared unless they choose another."""
        return self.last_passing or len(self.attempts)


class Waiting(NamedTuple):
    """How far the marking of an attempt has come."""

    place: int
    """1 for the next to begin, and 0 once it has begun."""
    settled: int
    total: int
    failed_tries: int
    has_failure: bool
    is_paused: bool


class AttemptView(ExtensibleModel):
    id: str
    status: AttemptStatus
    place: int = 0
    """Its place in the queue, where 1 is next. It is 0 once its marking has begun."""
    settled: int
    total: int
    is_paused: bool = False
    """Its program has computed for long, and quicker ones go first."""
    failed_tries: int
    first_failure: CheckResult | None = None
    """The first check to fail, which is known before the report is."""
    report: Report | None
