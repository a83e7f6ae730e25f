"""What the lab's API and its clients say to each other."""

from enum import StrEnum

from stoplab_ai.frozen import Frozen
from stoplab_ai.scenario import Scenario
from stoplab_grader.report import Event, Example, Open, Report
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission import Submission
from stoplab_grader.trace import Trace


class Heading(Open):
    id: str
    title: str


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
    """In the latest graded attempt, which says where the learner is now."""
    unmarked: int
    """Attempts that the lab has failed to mark."""
    runtime: Runtime | None
    """What the learner last worked in. None until they begin."""


class CourseView(Open):
    modules: tuple[ModuleView, ...]
    current: str | None
    pages: dict[str, str]
    """Unmarked pages, as Markdown that starts with its title."""
    broken: dict[str, str]
    """Why each module that could not be loaded could not."""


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
    report: Report | None


class CaseView(Open):
    id: str
    seed: int
    scenario: Scenario
    variables: dict[str, str]


class NewRun(Frozen):
    trace: Trace
    case: str | None = None
    seed: int = 0


class RunView(Open):
    trace: tuple[Event, ...]
    case: str | None = None
    check: str | None = None
    """The title of the check by which a case's run was judged."""
    example: Example | None = None
    """Set when that check failed."""
