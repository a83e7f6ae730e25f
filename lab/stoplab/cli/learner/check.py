"""`lab check` sends the learner's program to be marked, and shows the report."""

from gettext import gettext

import click

from stoplab.cli.learner.context import LearnerContext, file_argument, module_argument, with_context
from stoplab.cli.status import ExitStatus
from stoplab.guest.project import as_sent, notes_on


@click.command()
@module_argument
@file_argument
@click.option("--all", "everything", is_flag=True, help=gettext("Show every check."))
@click.option("--json", "as_json", is_flag=True, help=gettext("Print only the report, as JSON."))
@with_context
def check_command(
    context: LearnerContext, module: str | None, file: str | None, everything: bool, as_json: bool
) -> ExitStatus:
    target = context.target(module, file)
    sent = context.submission(target)
    path = context.client.send(target.module, as_sent(sent))
    # These load while the attempt is being marked. They take a quarter of the time that it does.
    from stoplab.cli.learner.check_view import await_report, show_check
    from stoplab.cli.report_view import status_of

    report = await_report(context, target, path, notes_on(target.entry, sent, was_named=bool(file)))
    if as_json:
        click.echo(report.model_dump_json(ensure_ascii=True))
    else:
        show_check(context, target, report, everything=everything)
    return status_of(report)
