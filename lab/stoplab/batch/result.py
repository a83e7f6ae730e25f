"""What came of one learner's submission: a report, or the reason why there is none."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from enum import StrEnum

from stoplab.messages import _
from stoplab_ai.text import Language, Text
from stoplab_grader.course.module import Module
from stoplab_grader.grading.grade import error_report
from stoplab_grader.report import Report


@dataclass(frozen=True)
class Learner:
    name: str
    id: str | None = None
    """In the school's system."""
    late: bool = False


class GradeStatus(StrEnum):
    GRADED = "graded"
    UNUSABLE = "unusable"
    ERROR = "error"


@dataclass(frozen=True)
class UploadResult:
    learner: Learner
    file: str
    """The main file, or what was handed in where there is none."""
    report: Report
    """For an unusable submission too, it has no score and its `error` says why."""
    usable: bool = True

    @property
    def status(self) -> GradeStatus:
        return GradeStatus(self.report.status) if self.usable else GradeStatus.UNUSABLE

    @property
    def has_full_marks(self) -> bool:
        return self.status is GradeStatus.GRADED and self.report.score == self.report.max_score

    @property
    def reason(self) -> str | None:
        """Why it has no mark, or less than full marks."""
        report = self.report
        if report.mistakes:
            return report.mistakes[0].message
        if failure := report.first_failure:
            return _("Not passed: {title}", title=failure.title).say(report.language)
        return report.error

    def scaled(self, points: int, out_of: Decimal | None) -> float:
        """To two decimals, with a half rounded up as a teacher would."""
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
    leave_out: frozenset[str]
    """The other modules' folders."""

    def without_mark(
        self, learner: Learner, file: str, reason: Text, *, usable: bool
    ) -> UploadResult:
        report = error_report(self.module, self.seed, self.language, reason)
        return UploadResult(learner, file, report, usable)
