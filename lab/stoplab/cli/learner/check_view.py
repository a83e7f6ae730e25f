"""Shows the progress of `lab check` and `lab watch`, the report, and what to do next."""

from collections.abc import Sequence

from stoplab.api.report_text import early_failure, news_of, state_of
from stoplab.api.schemas import AttemptView, ModuleView
from stoplab.cli.learner.context import LearnerContext, Target, start_command_for
from stoplab.cli.report_view import show_report, step_heading
from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.report import Report
from stoplab_grader.runtime import Runtime


def await_report(
    context: LearnerContext, target: Target, path: str, notes: Sequence[Text]
) -> Report:
    """Show the progress of the attempt at `path`, and return its report with these notes first."""
    with context.out.progress(_("Your attempt is stored, and is about to be marked")) as show:

        def watch(attempt: AttemptView) -> None:
            lines = [state_of(attempt)]
            module = context.module(target.module)
            if check := early_failure(module, attempt):
                lines.append(step_heading(module.steps, check.step))
                lines.append(_("Not passed: {title}", title=check.heading))
                lines += [_("Got: {actual}", actual=check.example.actual)] if check.example else []
            show(Text.join(*lines, separator="\n"), attempt.settled, attempt.total)

        report = context.client.report_on(path, watch)
    said = (note.say(report.language) for note in notes)
    return report.model_copy(update={"notes": (*said, *report.notes)})


def show_check(
    context: LearnerContext, target: Target, report: Report, *, everything: bool
) -> None:
    out = context.out
    passed, news = report.steps_passed, news_of(report, context.module(target.module).steps_passed)
    show_report(out, report, target.entry.name, target.replay, everything=everything, news=news)
    now = context.module(target.module)
    if now.tasks:  # Ask again: a late or hand-set mark differs from the report's points.
        now = context.client.call(ModuleView, "GET", f"/modules/{target.module}")
    for task in now.tasks if now.has_lower_mark else ():
        out.say(task.summary, "yellow")
    if report.status == "error":
        out.say(_("The attempt is stored with its time, and will be marked as soon as it can be."))
    elif passed == len(report.steps):
        out.say()
        if now.has_lower_mark:
            out.say(_("Your program passes every check."), "bold")
        else:
            out.say(_("Full marks. You have finished this module."), "bold green")
        out.commands(*_what_comes_after(context, target))
    elif news and news.has_advanced:
        # In a short terminal, the good news at the top has scrolled away.
        onwards = _("Step {passed} is passed. Read step {next}", passed=passed, next=passed + 1)
        out.commands((onwards, "lab read"))
    else:
        out.commands((_("Get a hint"), "lab hint"))


def _what_comes_after(context: LearnerContext, target: Target) -> list[tuple[Text, str]]:
    if later := context.course.after(target.module):
        runtime = Runtime.of(target.entry.name)
        command = start_command_for(later.id, runtime if runtime in later.runtimes else None)
        return [(_("The next module"), command)]
    return [(_("To finish"), f"lab read {page}") for page in context.course.pages]
