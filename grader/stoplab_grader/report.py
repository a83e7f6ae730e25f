"""The report: the public account of one attempt. Fields may be added, never changed."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from stoplab_ai.text import Language
from stoplab_ai.tokens import Usage

EventKind = Literal[
    "given",
    "placed",
    "command",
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


class ExtensibleModel(BaseModel):
    """An immutable model that ignores the fields that a later release adds."""

    model_config = ConfigDict(frozen=True)


class Translatable(ExtensibleModel):
    """A model that is stored with its translations, so that anyone can read it later."""

    translations: dict[Language, Self] = Field({}, exclude_if=lambda said: not said)

    @classmethod
    def translated(cls, said: Mapping[Language, Self], language: Language) -> Self:
        """Return the one in `language`, carrying the others."""
        others = {other: model for other, model in said.items() if other is not language}
        return said[language].model_copy(update={"translations": others})

    def in_language(self, language: Language) -> Self:
        """Return it in one language alone: this one if it has it, and otherwise its own."""
        return self.translations.get(language) or self.model_copy(update={"translations": {}})


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


class Event(ExtensibleModel):
    kind: EventKind
    text: str
    language: Language | None = None
    """The language in which the run was made, if the text is quoted from it and is not ours."""
    used: int | None = None
    """The steps used so far. Only an event that uses a step has it."""
    failures: int | None = None
    """The failures in a row so far. Only an event that worked or failed has it."""
    tokens: Usage | None = None
    """What a call to the model cost. Only the first event of its reply has it."""
    parts: bool = False
    """Whether this is where the run first diverged from what was expected."""


class Scales(ExtensibleModel):
    """The run's limits on steps and on failures in a row, where it has them."""

    budget: int | None = None
    failures: int | None = None


class Count(ExtensibleModel):
    number: int
    is_more: bool = False
    """Part of the run was not recorded, and all that is known is that it came to more."""


class Totals(ExtensibleModel):
    """What a whole run came to, however little of it the trace shows."""

    steps: Count | None = None
    failures: Count | None = None
    """The most failures in a row. Either count is None if there is nothing to say of it."""
    calls: int = 0
    tokens: Usage = Usage()

    @classmethod
    def shown_in(cls, events: Sequence[Event]) -> Self:
        """Return what the events alone tell, for a stored run that has no totals."""
        used = [event.used for event in events if event.used is not None]
        failures = [event.failures for event in events if event.failures is not None]
        return cls(
            steps=Count(number=used[-1]) if used else None,
            failures=Count(number=max(failures)) if failures else None,
        )


class Run(ExtensibleModel):
    """What one run of a program did."""

    trace: tuple[Event, ...]
    scales: Scales = Scales()
    totals: Totals = Field(default_factory=lambda run: Totals.shown_in(run.get("trace", ())))


class QuotedRule(ExtensibleModel):
    id: str
    text: str


class Example(Run):
    """One run beside what was expected of it."""

    case: str
    title: str | None = None
    """The title of the case, if its module gives it one."""
    heading: str | None = None
    """The claim that this run did not meet. It need not be the title of the check."""
    rule: QuotedRule | None = None
    """The rule that this run broke, as the lesson words it."""
    expected: str
    actual: str
    advice: str | None = None
    traceback: str | None = None


class CheckResult(Translatable):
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


class Report(Translatable):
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
