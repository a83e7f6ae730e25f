"""What the lab's API and its clients say to each other."""

from enum import StrEnum

from stoplab_ai.frozen import Frozen
from stoplab_grader.report import CheckResult, Open, Report
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission import Submission


class Heading(Open):
    id: str
    title: str


class Task(Open):
    """A module as one class has assigned it to a learner, in sentences."""

    what: str
    due: str | None
    is_overdue: bool
    is_complete: bool
    mark: str | None


class ModuleView(Open):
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
    tasks: tuple[Task, ...] = ()


class CourseView(Open):
    modules: tuple[ModuleView, ...]
    current: str | None
    pages: dict[str, str]
    """Unmarked pages, as Markdown that starts with its title."""
    broken: dict[str, str]
    """Why each module that could not be loaded could not."""

    @property
    def to_continue(self) -> ModuleView | None:
        """What is assigned comes first, and then the module that was last worked on."""
        left = [m for m in self.modules if not m.closed and m.best_score != m.max_score]
        left = [m for m in left if any(not task.is_complete for task in m.tasks)] or left
        return next((m for m in left if m.id == self.current), left[0] if left else None)


class Page(Open):
    """Markdown to show, or a program's source."""

    text: str


class Hints(Open):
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


class AttemptView(Open):
    id: str
    status: AttemptStatus
    settled: int
    total: int
    failed_tries: int
    first_failure: CheckResult | None = None
    """Known before the report is."""
    report: Report | None
