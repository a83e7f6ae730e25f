"""What the lab's API and its clients say to each other."""

from enum import StrEnum

from stoplab_ai.frozen import Frozen
from stoplab_grader.report import CheckResult, ExtensibleModel, Report
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission


class Heading(ExtensibleModel):
    id: str
    title: str


class AssignmentView(ExtensibleModel):
    """A module as one class has assigned it to a learner, in sentences."""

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
    """In the latest attempt that passed any, which says where the learner is now."""
    unmarked: int
    """Attempts that the lab has failed to mark."""
    runtime: Runtime | None
    """What the learner last worked in. None until they begin."""
    closed: str | None = None
    """Why this person may not work on it now."""
    solution_steps: int
    """As far as which step they may see the solution."""
    tasks: tuple[AssignmentView, ...] = ()

    @property
    def has_passed(self) -> bool:
        return self.best_score == self.best_out_of

    @property
    def is_to_do(self) -> bool:
        """A class still asks for it, even if earlier practice has passed it."""
        return any(not (task.is_complete or task.has_closed) for task in self.tasks)

    @property
    def has_lower_mark(self) -> bool:
        """A class's mark, which is what counts, is less than the best attempt would suggest."""
        share = (self.best_score or 0) / max(1, self.best_out_of)
        return any((task.points or 0) + 0.01 < share * task.out_of for task in self.tasks)


class CourseView(ExtensibleModel):
    modules: tuple[ModuleView, ...]
    current: str | None
    pages: dict[str, str]
    """Unmarked pages, as Markdown that starts with its title."""
    broken: dict[str, str]
    """Why each module that could not be loaded could not."""

    @property
    def to_continue(self) -> ModuleView | None:
        """What is assigned comes first, and then the module that was last worked on."""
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
    """The traceback, if the last check failed by a crash, about which hints know nothing."""


class AttemptStatus(StrEnum):
    WAITING = "waiting"
    GRADED = "graded"
    ERROR = "error"


class NewWork(Frozen):
    runtime: Runtime
    afresh: bool = False
    """The starter has just been written."""


class NewAttempt(Frozen):
    module: str
    submission: Submission


class AttemptView(ExtensibleModel):
    id: str
    status: AttemptStatus
    settled: int
    total: int
    failed_tries: int
    first_failure: CheckResult | None = None
    """Known before the report is."""
    report: Report | None
