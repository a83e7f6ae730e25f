"""The report: the public account of one attempt. Fields may be added, never changed."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict

from stoplab_ai.text import Language


class ExtensibleModel(BaseModel):
    """An immutable model that ignores the fields that a later release adds."""

    model_config = ConfigDict(frozen=True)


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


class Event(ExtensibleModel):
    kind: Literal[
        "given",
        "request",
        "reply",
        "call",
        "use",
        "answer",
        "result",
        "error",
        "stdout",
        "stderr",
        "cut",
    ]
    text: str
    used: int | None = None
    """The steps used so far. Only an event that uses a step has it."""
    failures: int | None = None
    """The failures in a row so far. Only an event that worked or failed has it."""
    parts: bool = False
    """Whether this is where the run first diverged from what was expected."""


class Scales(ExtensibleModel):
    """The run's limits on steps and on failures in a row, where it has them."""

    budget: int | None = None
    failures: int | None = None


class QuotedRule(ExtensibleModel):
    id: str
    text: str


class Example(ExtensibleModel):
    """One run beside what was expected of it."""

    case: str
    heading: str | None = None
    """The claim that this run did not meet. It need not be the title of the check."""
    rule: QuotedRule | None = None
    """The rule that this run broke, as the lesson words it."""
    expected: str
    actual: str
    advice: str | None = None
    traceback: str | None = None
    trace: tuple[Event, ...]
    scales: Scales = Scales()


class CheckResult(ExtensibleModel):
    id: str
    step: str
    title: str
    status: Status
    score: int
    max_score: int
    example: Example | None = None
    """A failed check's smallest failing case."""

    @property
    def heading(self) -> str:
        return (self.example and self.example.heading) or self.title


class StepResult(ExtensibleModel):
    id: str
    title: str
    status: Literal["passed", "failed", "not-yet"]


class NamedMistake(ExtensibleModel):
    id: str
    message: str


class Report(ExtensibleModel):
    format: Literal[1] = 1
    module: str
    version: str | None = None
    """The version of the module that gave the score, if there is a score."""
    file: str | None = None
    """The main file that was marked, if there is a score."""
    seed: int
    status: Literal["graded", "error"]
    score: int | None
    max_score: int | None
    cases: int = 0
    checks: tuple[CheckResult, ...] = ()
    mistakes: tuple[NamedMistake, ...] = ()
    steps: tuple[StepResult, ...] = ()
    notes: tuple[str, ...] = ()
    language: Language
    error: str | None = None

    @property
    def first_failure(self) -> CheckResult | None:
        return next((check for check in self.checks if check.status is Status.FAILED), None)

    @property
    def crash(self) -> str | None:
        """The traceback, if the first failure is a crash."""
        failure = self.first_failure
        return failure.example.traceback if failure and failure.example else None

    @property
    def steps_passed(self) -> int:
        return sum(step.status == "passed" for step in self.steps)
