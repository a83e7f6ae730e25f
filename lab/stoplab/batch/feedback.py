"""Why a check failed, as plain text for another system to show."""

from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.report import CheckResult, Report


def feedback_on(check: CheckResult, report: Report) -> str:
    if not (example := check.example):
        return ""

    def labelled(label: Text, text: str) -> str:
        return f"{label.say(report.language)}: {text}"

    printed = "\n".join(event.text for event in example.trace if event.kind == "stdout")
    parts = [
        _("The smallest case that fails is {case}.", case=example.case).say(report.language),
        printed and labelled(_("You printed"), printed),
        labelled(_("Expected"), example.expected),
        labelled(_("Got"), example.actual),
        example.traceback,
        example.advice,
        *(mistake.message for mistake in report.mistakes if check is report.first_failure),
    ]
    return "\n".join(filter(None, parts))
