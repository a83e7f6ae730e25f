"""`lab check` and `lab watch`."""

from gettext import gettext
from pathlib import Path

import click

from stoplab.cli.desk import Desk, Target, file_argument, module_argument
from stoplab.cli.report_view import show_report, status_of
from stoplab.cli.status import ExitStatus
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab.telling import early_failure, news_of, state_of
from stoplab.views import AttemptView, NewAttempt
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.folder import read_submission
from stoplab_grader.report import Report
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission import Submission


@click.command()
@module_argument
@file_argument
@click.option("--all", "everything", is_flag=True, help=gettext("Show every check."))
@click.option("--json", "as_json", is_flag=True, help=gettext("Print only the report, as JSON."))
@click.pass_obj
def check_command(
    settings: Settings, module: str | None, file: str | None, everything: bool, as_json: bool
) -> ExitStatus:
    desk = Desk(settings)
    target = desk.target(module, file)
    report = _mark(desk, target, _read(desk, target))
    if as_json:
        click.echo(report.model_dump_json(ensure_ascii=True))
    else:
        _show(desk, target, report, everything=everything)
    return status_of(report)


@click.command()
@module_argument
@file_argument
@click.pass_obj
def watch_command(settings: Settings, module: str | None, file: str | None) -> None:
    import watchfiles

    desk = Desk(settings)
    folder: Path = desk.target(module, file).entry.parent
    # Polling, because a save on a Windows or macOS host sends no event into the container. The
    # first pause comes once the watch is set, so that a save during the first check is not missed.
    saves = watchfiles.watch(folder, force_polling=True, yield_on_timeout=True, rust_timeout=300)
    marked = None
    for number, changes in enumerate(saves):
        if number and not changes:
            continue
        try:
            desk = Desk(settings)
            target = desk.target(module, file)
            if (submission := _read(desk, target)) == marked:
                continue
            report = _mark(desk, target, submission)
            marked = submission
            desk.out.console.clear()
            _show(desk, target, report, everything=False)
        except (InputError, LabError) as error:
            marked = None
            desk.out.say(error.text, "red")
        desk.out.say()
        desk.out.say(_("Waiting for you to save. Ctrl+C ends this."), "dim")


def _read(desk: Desk, target: Target) -> Submission:
    return read_submission(target.entry, leave_out=desk.modules.keys() - {target.module.id})


def _mark(desk: Desk, target: Target, submission: Submission) -> Report:
    sent = desk.client.send(NewAttempt(module=target.module.id, submission=submission))
    with desk.out.progress(state_of(sent)) as show:

        def watch(attempt: AttemptView) -> None:
            lines = [state_of(attempt)]
            if check := early_failure(target.module, attempt):
                lines.append(_("Not passed: {title}", title=check.title))
                lines += [_("Got: {actual}", actual=check.example.actual)] if check.example else []
            show(Text.join(*lines, separator="\n"), attempt.settled, attempt.total)

        return desk.client.report_on(sent, watch)


def _show(desk: Desk, target: Target, report: Report, *, everything: bool) -> None:
    out = desk.out
    passed, news = report.steps_passed, news_of(report, target.module.steps_passed)
    show_report(out, report, target.entry.name, target.replay, everything=everything, news=news)
    if report.status == "error":
        out.say(_("The attempt is stored with its time, and will be marked as soon as it can be."))
    elif passed == len(report.steps):
        out.say()
        out.say(_("Full marks. You have finished this module."), "bold green")
        out.commands(*_what_comes_after(desk, target))
    elif news and news.has_advanced:
        out.commands((_("Read step {number}", number=passed + 1), "lab read"))
    else:
        out.commands((_("Get a hint"), "lab hint"))


def _what_comes_after(desk: Desk, target: Target) -> list[tuple[Text, str]]:
    modules = desk.course.modules
    if later := [m for m in modules[modules.index(target.module) + 1 :] if not m.closed]:
        in_js = target.entry.suffix != ".py" and Runtime.JAVASCRIPT in later[0].runtimes
        return [(_("The next module"), f"lab start {later[0].id}{' --js' * in_js}")]
    return [(_("To finish"), f"lab read {page}") for page in desk.course.pages]
