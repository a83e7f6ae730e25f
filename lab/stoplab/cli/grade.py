"""`lab grade`."""

import shlex
from gettext import gettext
from pathlib import Path

import click

from stoplab.bundle import course_folder
from stoplab.cli.desk import as_argument
from stoplab.cli.report_view import show_report, status_of
from stoplab.cli.sandboxes import ready_sandbox, sandbox_option, seed_option
from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.folder import read_submission
from stoplab_grader.grading import error_report, grade
from stoplab_grader.library import Library


@click.command(epilog=gettext("PATH is the submission's folder, or its main file."))
@click.argument("module", metavar=gettext("MODULE"))
@click.argument("paths", nargs=-1, required=True, metavar=gettext("PATH"))
@seed_option
@sandbox_option
@click.option("--all", "everything", is_flag=True, help=gettext("Show every check."))
@click.option("--json", "as_json", is_flag=True, help=gettext("Print only the report, as JSON."))
@click.pass_obj
def grade_command(
    settings: Settings,
    module: str,
    paths: tuple[str, ...],
    seed: int,
    sandbox: str | None,
    everything: bool,
    as_json: bool,
) -> ExitStatus:
    if len(paths) > 1:
        raise InputError(
            _("Give one submission at a time. For a program of several files, give its folder.")
        )
    course, out = Library(course_folder(), settings.course).course(), Terminal(settings.language)
    chosen = course.module(module.rstrip("/"))
    submission = read_submission(Path(paths[0]), leave_out=set(course.ids) - {chosen.id})
    try:
        place = ready_sandbox(sandbox, settings)
    except LabError as error:
        report = error_report(chosen, seed, settings.language, error.text)
    else:
        with out.progress(_("Starting the sandbox")) as show:

            def progress(done: int, total: int) -> None:
                show(_("Case {done} of {total}", done=done, total=total), done, total)

            report = grade(chosen, submission, place, seed, settings.language, progress)
    if as_json:
        click.echo(report.model_dump_json(ensure_ascii=True))
    else:
        replay = [
            "lab",
            "run",
            chosen.id,
            as_argument(submission.entry),
            f"--seed={seed}",
            "--case",
        ]
        show_report(
            out,
            report,
            submission.entry,
            lambda case: shlex.join([*replay, case]),
            everything=everything,
        )
    return status_of(report)
