"""The API's requests and replies about modules, lessons and attempts."""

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


class AssignmentView(ExtensibleModel):
    """One assignment of a learner, with its terms and its mark as sentences to show."""

    id: str
    what: str
    due: str | None
    is_overdue: bool
    is_complete: bool
    """Every step is passed or the mark is full. Late work can be complete and earn nothing."""
    has_closed: bool
    points: float | None
    out_of: int
    mark: str | None

    @property
    def is_full(self) -> bool:
        return self.points == self.out_of

    @property
    def summary(self) -> str:
        return " ".join(filter(None, (self.what, self.due, self.mark)))


class ModuleView(ExtensibleModel):
    id: str
    title: str
    goal: str
    minutes: int
    runtimes: tuple[Runtime, ...]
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

    @property
    def has_passed(self) -> bool:
        return self.best_score == self.best_out_of

    @property
    def is_to_do(self) -> bool:
        """Say whether a class still asks for it, even if earlier practice has passed it."""
        return any(not (task.is_complete or task.has_closed) for task in self.tasks)

    @property
    def has_lower_mark(self) -> bool:
        """Say whether a class's mark, which is what counts, is below the best attempt's share."""
        share = (self.best_score or 0) / max(1, self.best_out_of)
        return any((task.points or 0) + 0.01 < share * task.out_of for task in self.tasks)


class CourseView(ExtensibleModel):
    modules: tuple[ModuleView, ...]
    current: str | None
    pages: dict[str, str]
    """The pages that carry no mark. Each is Markdown that starts with its title."""
    broken: dict[str, str]
    """The modules that could not be loaded, each with the reason."""

    @property
    def to_continue(self) -> ModuleView | None:
        """Return the module to work on. Assigned ones come first, and the current one leads."""
        is_open = [module for module in self.modules if not module.closed]
        left = [m for m in is_open if m.is_to_do] or [m for m in is_open if not m.has_passed]
        return next((m for m in left if m.id == self.current), left[0] if left else None)


class Page(ExtensibleModel):
    """Markdown to show, or a program's source."""

    text: str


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
