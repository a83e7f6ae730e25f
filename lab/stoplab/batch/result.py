"""What an upload is marked against, and the result: a report, or the reason why it has none."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from enum import StrEnum

from stoplab.messages import _
from stoplab_ai.text import Language, Text
from stoplab_grader.course.module import Module
from stoplab_grader.grading.grade import error_report
from stoplab_grader.report import CheckResult, Example, Report
from stoplab_grader.submission.choice import Choice

_PLACE = re.compile(r'^File "(.+)", line (\d+)', re.M)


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
    warning: str | None = None  # It names the other files that might have been the program.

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
        if not (failure := report.first_failure):
            return report.error
        example = failure.example
        crash = _crash_in(example, report.language) if example else None
        if report.mistakes:
            parts = [report.mistakes[0].message, crash]
        else:
            heading = _("Not passed: {title}", title=failure.heading).say(report.language)
            parts = [heading.removesuffix(".") + "."]
            if example:
                parts += [example.actual, crash, example.advice]
        return " ".join(filter(None, (*parts, self.warning)))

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

    def result_of(
        self, learner: Learner, file: str, report: Report, choice: Choice, note: Text | None
    ) -> UploadResult:
        """Add what is known of the files to a report. A 0 for a doubtful file is no score."""
        if report.score is None:
            return UploadResult(learner, file, report)
        if report.score == 0 and choice.doubt:
            cause = UploadResult(learner, file, report).reason or ""
            reason = Text.join(choice.doubt, Text(cause, cause), separator=" ")
            return self.without_mark(learner, file, reason, usable=False)
        notes = [text.say(self.language) for text in (choice.warning, note) if text]
        update = {"file": choice.main.label, "notes": (*notes, *report.notes)}
        warning = notes[0] if choice.warning else None
        return UploadResult(learner, file, report.model_copy(update=update), warning=warning)


def _crash_in(example: Example, language: Language) -> str | None:
    """Return the error that ended a run, with the innermost of the learner's own lines."""
    if not (text := (example.traceback or "").strip()):
        return None
    error = text.splitlines()[-1].strip()
    if not (places := _PLACE.findall(text)):
        return error.removesuffix(".") + "."
    name, line = places[-1]
    return _("{error} ({name}, line {line}).", error=error, name=name, line=line).say(language)


def feedback_on(check: CheckResult, report: Report) -> str:
    """Return why a check failed, as plain text for another system to show."""
    if not (example := check.example):
        return ""

    def labelled(label: Text, text: str) -> str:
        return f"{label.say(report.language)}: {text}"

    printed = "\n".join(event.text for event in example.trace if event.kind == "stdout")
    parts = [
        _("The smallest case that fails is {case}.", case=example.title or example.case).say(
            report.language
        ),
        printed and labelled(_("You printed"), printed),
        labelled(_("The rule"), example.rule.text) if example.rule else None,
        labelled(_("Expected"), example.expected),
        labelled(_("Got"), example.actual),
        example.traceback,
        example.advice,
        *(mistake.message for mistake in report.mistakes if check is report.first_failure),
    ]
    return "\n".join(filter(None, parts))
