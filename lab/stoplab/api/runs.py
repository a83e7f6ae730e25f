"""What the lab's API and its clients say to each other about runs in a workspace."""

from pydantic import Field

from stoplab_ai.frozen import Frozen
from stoplab_ai.scenario import Scenario
from stoplab_grader.report import Event, Example, ExtensibleModel, Scales
from stoplab_grader.trace import Trace


class CaseView(ExtensibleModel):
    id: str
    seed: int
    scenario: Scenario
    variables: dict[str, str]


class NewRun(Frozen):
    trace: Trace
    case: str | None = None
    seed: int = 0
    limits: dict[str, str] = Field(default_factory=dict)
    """The variables that set the scales of a run that is no case."""


class RunView(ExtensibleModel):
    trace: tuple[Event, ...]
    scales: Scales = Scales()
    case: str | None = None
    check: str | None = None
    """The title of the check by which a case's run was judged."""
    example: Example | None = None
    """Set when that check failed."""
