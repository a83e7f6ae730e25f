"""`lab grade`, which marks files without a running lab."""

import os
import re
import shlex
from decimal import Decimal
from gettext import gettext
from pathlib import Path

import click

from stoplab.batch.gradescope import RESULTS
from stoplab.batch.layout import is_download
from stoplab.batch.outputs import Outputs, check_outputs, result_files
from stoplab.batch.result import Learner, MarkingTask, UploadResult
from stoplab.bundle import course_folder
from stoplab.cli.host.grade_batch import grade_batch
from stoplab.cli.host.sandbox_options import ready_sandbox, sandbox_option, seed_option
from stoplab.cli.learner.context import as_argument
from stoplab.cli.report_view import show_report, status_of
from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab.uploads.serving import SchoolLibrary
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.grading.grade import error_report, grade
from stoplab_grader.report import Report
from stoplab_grader.submission.choice import Choice
from stoplab_grader.submission.disk import read_program
from stoplab_grader.submission.files import MAIN_STEM
from stoplab_grader.submission.model import Submission
from stoplab_grader.submission.sending import Sent


@click.command(
    epilog=gettext(
        "PATH is the submission's folder, or its main file. With --batch it is a download from "
        "Moodle, Canvas or Classroom, or any zip or folder with a file or folder for each learner."
    )
)
@click.argument("module", metavar=gettext("MODULE"))
@click.argument("paths", nargs=-1, required=True, metavar=gettext("PATH") + "...")
@seed_option
@sandbox_option
@click.option("--all", "everything", is_flag=True, help=gettext("Show every check."))
@click.option("--json", "as_json", is_flag=True, help=gettext("Print only the report, as JSON."))
@click.option("--batch", is_flag=True, help=gettext("Mark many submissions, and print CSV."))
@click.option("--csv", metavar=gettext("FILE"), help=gettext("Write the CSV to this file."))
@click.option("--out-of", metavar="N", help=gettext("Also give each mark out of N, such as 10."))
@click.option("--junit", metavar=gettext("FILE"), help=gettext("Write JUnit XML to this file."))
@click.option(
    "--gradescope",
    metavar=gettext("PATH"),
    help=gettext("Write Gradescope's results.json. With --batch, a folder that gets one each."),
)
@click.pass_obj
def grade_command(
    settings: Settings,
    module: str,
    paths: tuple[str, ...],
    seed: int,
    sandbox: str | None,
    everything: bool,
    as_json: bool,
    batch: bool,
    csv: str | None,
    out_of: str | None,
    junit: str | None,
    gradescope: str | None,
) -> ExitStatus:
    if len(paths) > 1 and not batch:
        raise InputError(
            _("To mark several submissions, add --batch. For a single one, give its folder.")
        )
    if out_of is not None and not (batch or csv or gradescope):
        raise InputError(_("--out-of needs --batch, --csv or --gradescope."))
    if gradescope and not batch and (os.path.isdir(gradescope) or gradescope.endswith("/")):
        gradescope = os.path.join(gradescope, RESULTS)
    if batch and csv == "-" and not as_json:
        csv = None
    outputs = Outputs(
        as_json=as_json,
        everything=everything,
        csv=_output("--csv", csv),
        junit=_output("--junit", junit),
        gradescope=[path] if (path := _output("--gradescope", gradescope)) else [],
        out_of=_scale(out_of),
    )
    course = SchoolLibrary(course_folder(), settings.course, settings.approved).course()
    chosen = course.module(module.rstrip("/"))
    task = MarkingTask(chosen, seed, settings.language, frozenset(course.ids) - {chosen.id})
    if batch:
        return grade_batch(settings, task, [Path(path) for path in paths], sandbox, outputs)
    return _grade_one(settings, task, Path(paths[0]), sandbox, outputs)


def _output(option: str, name: str | None) -> Path | None:
    if name is not None and (not name or name.startswith("-")):
        raise InputError(_("{option} needs the name of what to write.", option=option))
    return Path(name) if name else None


def _scale(text: str | None) -> Decimal | None:
    if text is None:
        return None
    number = text.replace(",", ".")
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,2})?", number) or not Decimal(number):
        raise InputError(_("--out-of needs a number above 0, such as 10 or 2.5."))
    return Decimal(number)


def _grade_one(
    settings: Settings, task: MarkingTask, path: Path, kind: str | None, outputs: Outputs
) -> ExitStatus:
    folder = path if os.path.isdir(path) else path.parent
    check_outputs(outputs, [folder], batch=False)
    is_usual = path == folder or path.stem == MAIN_STEM or path.name == task.module.manifest.main
    learner = Learner(folder.resolve().name if is_usual else path.stem)

    def write(result: UploadResult) -> None:
        with result_files(outputs) as add:
            add(0, result)

    try:
        choice, sent = _read(path, task)
        submission = Submission(entry=sent.entry, files=sent.files)
    except InputError as error:
        if os.path.lexists(path):  # The output files then say why there is no mark.
            write(task.without_mark(learner, str(path), error.text, usable=False))
        raise
    out = Terminal(settings.language)
    report = _report_on(submission, task, kind, settings, out)
    result = task.result_of(learner, str(folder / choice.main.path), report, choice, sent.note)
    write(result)
    report = result.report
    if not result.usable:
        raise InputError(Text(report.error or "", report.error or ""))
    if outputs.as_json:
        click.echo(report.model_dump_json(ensure_ascii=True))
    else:
        replay = ["lab", "run", report.module, as_argument(submission.entry), f"--seed={task.seed}"]
        show_report(
            out,
            report,
            submission.entry,
            lambda case: shlex.join([*replay, "--case", case]),
            everything=outputs.everything,
        )
    return status_of(report)


def _read(path: Path, task: MarkingTask) -> tuple[Choice, Sent]:
    if path.suffix.lower() == ".zip" and os.path.isfile(path):
        raise InputError(_("{path} is a zip. To mark what it holds, add --batch.", path=path))
    if is_download(path):
        raise InputError(_("{path} holds several submissions. Add --batch.", path=path))
    return read_program(path, task.leave_out, task.module.manifest.main)


def _report_on(
    submission: Submission, task: MarkingTask, kind: str | None, settings: Settings, out: Terminal
) -> Report:
    try:
        sandbox = ready_sandbox(kind, settings)
    except LabError as error:
        return error_report(task.module, task.seed, task.language, error.text)
    with out.progress(_("Starting the sandbox")) as show:

        def progress(done: int, total: int) -> None:
            show(_("Case {done} of {total}", done=done, total=total), done, total)

        return grade(task.module, submission, sandbox, task.seed, task.language, progress)
