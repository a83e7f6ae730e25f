"""The API's requests and replies about runs of a program in a workspace."""

from pydantic import Field

from stoplab_ai.frozen import Frozen
from stoplab_ai.scenario import Scenario
from stoplab_grader.command import Command
from stoplab_grader.crashes.diagnosis import Diagnosis
from stoplab_grader.report import CheckResult, Example, ExtensibleModel, Run, Translatable
from stoplab_grader.trace import Trace


class CaseView(ExtensibleModel):
    id: str
    seed: int
    scenario: Scenario
    variables: dict[str, str]
    commands: tuple[Command, ...] = ()


class NewRun(Frozen):
    trace: Trace
    case: str | None = None
    seed: int = 0
    limits: dict[str, str] = Field(default_factory=dict)
    """The variables, such as MAX_STEPS, that set the scales of a run with no case."""
    diagnosis: Diagnosis | None = None
    """It is made in the workspace, where the program's files are."""


class RunView(Run, Translatable):
    case: str | None = None
    title: str | None = None
    """The title of the case, if its module gives it one."""
    check: str | None = None
    """The title of the check by which a case's run was judged."""
    example: Example | None = None
    """It is set when that check failed."""
    traceback: str | None = None
    advice: str | None = None
    """These two explain a crash. If there is an example, it has them as well."""

    @classmethod
    def of_check(cls, check: CheckResult | None) -> "RunView | None":
        """Return the run of a check's failing case, if it has one."""
        if not (check and (example := check.example)):
            return None
        return cls(
            trace=example.trace,
            scales=example.scales,
            totals=example.totals,
            case=example.case,
            title=example.title,
            check=check.heading,
            example=example,
        )
