"""The words about a report that the terminal and the browser both show to a learner."""

from dataclasses import dataclass

from stoplab.api.schemas import AttemptView, ModuleView, Waiting
from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.report import CheckResult, Report

EVENT_LABELS = {
    "given": _("The case sets"),
    "placed": _("The case places"),
    "command": _("The case runs"),
    "request": _("You asked"),
    "reply": _("The model said"),
    "call": _("The model wants"),
    "use": _("You called"),
    "answer": _("The tool said"),
    "result": _("You sent back"),
    "error": _("The model's error"),
    "stdout": _("You printed"),
    "stderr": _("Your error output"),
    "cut": Text("…", "…"),
}
STEP_WORDS = {"passed": _("passed"), "failed": _("to do now"), "not-yet": _("not yet")}


@dataclass(frozen=True)
class News:
    """What has changed since the learner's previous check."""

    text: Text
    has_advanced: bool
    hides_mistakes: bool = False


def state_of(attempt: AttemptView | Waiting) -> Text:
    if attempt.is_paused:
        return _(
            "Your program keeps computing, so quicker ones go first. "
            "While you wait, look for a loop that never ends"
        )
    if attempt.total:
        case = min(attempt.settled + 1, attempt.total)
        return _("Case {done} of {total}", done=case, total=attempt.total)
    if attempt.failed_tries:
        return _("Marking failed on our side. Trying again")
    if attempt.place > 1:
        return _("Your attempt is stored. It is number {place} in the queue", place=attempt.place)
    return _("Your attempt is stored, and is about to be marked")


def early_failure(module: ModuleView, attempt: AttemptView) -> CheckResult | None:
    """Return the first check to fail during marking, if the learner has reached its step."""
    check, reached = attempt.first_failure, module.steps[: module.steps_passed + 1]
    return check if check and any(check.step == step.id for step in reached) else None


def news_of(report: Report, passed_before: int) -> News | None:
    passed = report.steps_passed
    if passed_before < passed < len(report.steps):
        text = _("You have passed step {passed}! What follows belongs to step {next}.")
        # They have yet to read this step, and its mistake would give away what it asks.
        hides = passed == passed_before + 1 > 1
        return News(text.format(passed=passed, next=passed + 1), True, hides)
    if passed < passed_before and report.crash:
        text = _(
            "This used to work, so look first at what you have changed since. You keep your place."
        )
        return News(text, False)
    if passed < passed_before and report.status == "graded":
        text = _("Step {number} passed last time, so look first at what you have just changed.")
        return News(text.format(number=passed + 1), False)
    return None
