"""`lab check` and `lab watch`."""

from gettext import gettext
from pathlib import Path
from typing import Any

import click

from stoplab.cli.learner.context import LearnerContext, Target, file_argument, module_argument
from stoplab.cli.status import ExitStatus
from stoplab.guest.project import as_sent
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.submission.files import read_files


@click.command()
@module_argument
@file_argument
@click.option("--all", "everything", is_flag=True, help=gettext("Show every check."))
@click.option("--json", "as_json", is_flag=True, help=gettext("Print only the report, as JSON."))
@click.pass_obj
def check_command(
    settings: Settings, module: str | None, file: str | None, everything: bool, as_json: bool
) -> ExitStatus:
    desk = LearnerContext(settings)
    target = desk.target(module, file)
    path = desk.client.send(target.module, _read(desk, target))
    # Only now, since loading these takes a quarter of the time that marking does.
    from stoplab.cli.learner.check_view import await_report, show_check
    from stoplab.cli.report_view import status_of

    report = await_report(desk, target, path)
    if as_json:
        click.echo(report.model_dump_json(ensure_ascii=True))
    else:
        show_check(desk, target, report, everything=everything)
    return status_of(report)


@click.command()
@module_argument
@file_argument
@click.pass_obj
def watch_command(settings: Settings, module: str | None, file: str | None) -> None:
    import watchfiles

    from stoplab.cli.learner.check_view import await_report, show_check

    desk = LearnerContext(settings)
    folder: Path = desk.target(module, file).entry.parent
    # Polling, because a save on a Windows or macOS host sends no event into the container. The
    # first pause comes once the watch is set, so that a save during the first check is not missed.
    saves = watchfiles.watch(folder, force_polling=True, yield_on_timeout=True, rust_timeout=300)
    marked = None
    for number, changes in enumerate(saves):
        if number and not changes:
            continue
        try:
            desk = LearnerContext(settings)
            target = desk.target(module, file)
            if (submission := _read(desk, target)) == marked:
                continue
            report = await_report(desk, target, desk.client.send(target.module, submission))
            marked = submission
            desk.out.console.clear()
            show_check(desk, target, report, everything=False)
        except (InputError, LabError) as error:
            marked = None
            desk.out.say(error.text, "red")
        desk.out.say()
        desk.out.say(_("Waiting for you to save. Ctrl+C ends this."), "dim")


def _read(desk: LearnerContext, target: Target) -> dict[str, Any]:
    return as_sent(*read_files(target.entry, leave_out=set(desk.ids) - {target.module}))
