"""What an upload is marked against, and the result: a report, or the reason why it has none."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from enum import StrEnum

from stoplab.messages import _
from stoplab_ai.text import Language, Text
from stoplab_grader.course.module import Module
from stoplab_grader.grading.grade import error_report
from stoplab_grader.report import CheckResult, Report


@dataclass(frozen=True)
class Learner:
    name: str
    id: str | None = None  # The learner's id in the school's system.
    late: bool = False


class GradeStatus(StrEnum):
    GRADED = "graded"
    UNUSABLE = "unusable"
    ERROR = "error"


@dataclass(frozen=True)
class UploadResult:
    learner: Learner
    file: str  # The main file's path, or the upload's if it has no main file.
    report: Report  # An unusable upload has one too, with no score and with the reason in `error`.
    usable: bool = True

    @property
    def status(self) -> GradeStatus:
        return GradeStatus(self.report.status) if self.usable else GradeStatus.UNUSABLE

    @property
    def has_full_marks(self) -> bool:
        return self.status is GradeStatus.GRADED and self.report.score == self.report.max_score

    @property
    def reason(self) -> str | None:
        """Why the upload has no mark, or less than full marks."""
        report = self.report
        if report.mistakes:
            return report.mistakes[0].message
        if failure := report.first_failure:
            return _("Not passed: {title}", title=failure.heading).say(report.language)
        return report.error

    def scaled(self, points: int, out_of: Decimal | None) -> float:
        """Return the points out of `out_of`, to two decimals and with a half rounded up."""
        if out_of is None or not self.report.max_score:
            return points
        exact = points * out_of / self.report.max_score
        return float(exact.quantize(Decimal("0.01"), ROUND_HALF_UP))


@dataclass(frozen=True)
class MarkingTask:
    """What every submission of a batch is marked against."""

    module: Module
    seed: int
    language: Language
    leave_out: frozenset[str]  # The names of the other modules' folders.

    def without_mark(
        self, learner: Learner, file: str, reason: Text, *, usable: bool
    ) -> UploadResult:
        report = error_report(self.module, self.seed, self.language, reason)
        return UploadResult(learner, file, report, usable)


def feedback_on(check: CheckResult, report: Report) -> str:
    """Return why a check failed, as plain text for another system to show."""
    if not (example := check.example):
        return ""

    def labelled(label: Text, text: str) -> str:
        return f"{label.say(report.language)}: {text}"

    printed = "\n".join(event.text for event in example.trace if event.kind == "stdout")
    parts = [
        _("The smallest case that fails is {case}.", case=example.case).say(report.language),
        printed and labelled(_("You printed"), printed),
        labelled(_("The rule"), example.rule.text) if example.rule else None,
        labelled(_("Expected"), example.expected),
        labelled(_("Got"), example.actual),
        example.traceback,
        example.advice,
        *(mistake.message for mistake in report.mistakes if check is report.first_failure),
    ]
    return "\n".join(filter(None, parts))
