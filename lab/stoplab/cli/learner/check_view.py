"""Shows a check: its progress, its report, and what to do next."""

from stoplab.api.report_text import early_failure, news_of, state_of
from stoplab.api.schemas import AttemptView, ModuleView
from stoplab.cli.learner.context import LearnerContext, Target
from stoplab.cli.report_view import show_report
from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.report import Report
from stoplab_grader.runtime import Runtime


def await_report(desk: LearnerContext, target: Target, path: str) -> Report:
    with desk.out.progress(_("Your attempt is stored, and is about to be marked")) as show:

        def watch(attempt: AttemptView) -> None:
            lines = [state_of(attempt)]
            if check := early_failure(desk.module(target.module), attempt):
                lines.append(_("Not passed: {title}", title=check.title))
                lines += [_("Got: {actual}", actual=check.example.actual)] if check.example else []
            show(Text.join(*lines, separator="\n"), attempt.settled, attempt.total)

        return desk.client.report_on(path, watch)


def show_check(desk: LearnerContext, target: Target, report: Report, *, everything: bool) -> None:
    out = desk.out
    passed, news = report.steps_passed, news_of(report, desk.module(target.module).steps_passed)
    show_report(out, report, target.entry.name, target.replay, everything=everything, news=news)
    now = desk.module(target.module)
    if now.tasks:  # A mark that is late or set by hand is not the report's points.
        now = desk.client.call(ModuleView, "GET", f"/modules/{target.module}")
    for task in now.tasks if now.has_lower_mark else ():
        out.say(" ".join(filter(None, (task.what, task.due, task.mark))), "yellow")
    if report.status == "error":
        out.say(_("The attempt is stored with its time, and will be marked as soon as it can be."))
    elif passed == len(report.steps):
        out.say()
        if now.has_lower_mark:
            out.say(_("Your program passes every check."), "bold")
        else:
            out.say(_("Full marks. You have finished this module."), "bold green")
        out.commands(*_what_comes_after(desk, target))
    elif news and news.has_advanced:
        out.commands((_("Read step {number}", number=passed + 1), "lab read"))
    else:
        out.commands((_("Get a hint"), "lab hint"))


def _what_comes_after(desk: LearnerContext, target: Target) -> list[tuple[Text, str]]:
    modules = desk.course.modules
    if later := [
        m for m in modules[modules.index(desk.module(target.module)) + 1 :] if not m.closed
    ]:
        in_js = target.entry.suffix != ".py" and Runtime.JAVASCRIPT in later[0].runtimes
        return [(_("The next module"), f"lab start {later[0].id}{' --js' * in_js}")]
    return [(_("To finish"), f"lab read {page}") for page in desk.course.pages]
