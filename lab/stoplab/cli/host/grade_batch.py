"""`lab grade --batch`, which marks a whole class."""

import io
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from stoplab.batch.gradescope import RESULTS, folder_names
from stoplab.batch.layout import find_batch
from stoplab.batch.marking import mark_all, stop_on_signals
from stoplab.batch.outputs import Outputs, check_outputs, listing, result_files
from stoplab.batch.result import GradeStatus, MarkingTask, UploadResult
from stoplab.batch.table import one_line
from stoplab.cli.host.sandbox_options import ready_sandbox
from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.messages import _
from stoplab.settings import Settings

_MOST_NAMED = 10


def grade_batch(
    settings: Settings, task: MarkingTask, paths: Sequence[Path], kind: str | None, asked: Outputs
) -> ExitStatus:
    errors, results = Terminal(settings.language, errors=True), []
    with ExitStack() as stack:
        batch = find_batch(paths, task.leave_out, stack, task.module.manifest.files, task.module.id)
        total = len(batch.uploads)
        # In a batch, `--gradescope` names a folder that gets a subfolder for each learner.
        names = folder_names([upload.learner for upload in batch.uploads])
        files = [folder / name / RESULTS for folder in asked.gradescope for name in names]
        outputs = replace(asked, gradescope=files)
        check_outputs(outputs, batch.inputs, batch=True)
        if batch.paperwork:
            passed_over = one_line(", ".join(batch.paperwork))
            errors.say(_("Not taken for submissions: {names}", names=passed_over), "dim")
        # This comes before any output is opened, so earlier marks survive if Docker is not ready.
        sandbox = ready_sandbox(kind, settings)
        if not sandbox.kind.confines:
            warning = _("Without Docker these programs are not confined: mark only code you trust.")
            errors.say(warning, "yellow")
        stop = stack.enter_context(stop_on_signals())
        write = stack.enter_context(result_files(outputs))
        show = stack.enter_context(_standard_output(outputs))
        bar = stack.enter_context(errors.progress(_("Starting the sandbox")))

        def progress(done: int) -> None:
            if stop.asked:
                bar(_("Stopping"), 0, 0)
            else:
                bar(_("Marked {done} of {total}", done=done, total=total), done, total)

        marked = mark_all(batch.uploads, task, sandbox, settings.workers or 2, stop, progress)
        for index, result in stack.enter_context(closing(marked)):
            write(index, result)
            show(result)
            results.append(result)
    _sum_up(errors, results, asked)
    if stop.signal and (done := len(results)) < total:
        text = _("Stopped after {done} of {total}. Those results are kept.", done=done, total=total)
        errors.say(text, "yellow")
        sys.exit(128 + stop.signal)
    statuses = {result.status for result in results}
    if GradeStatus.ERROR in statuses:
        return ExitStatus.OUR_ERROR
    if GradeStatus.GRADED not in statuses:
        return ExitStatus.UNUSABLE
    all_well = all(result.has_full_marks for result in results)
    return ExitStatus.ALL_WELL if all_well else ExitStatus.FALLS_SHORT


@contextmanager
def _standard_output(outputs: Outputs) -> Iterator[Callable[[UploadResult], None]]:
    """Yield a function that prints a result, unless the CSV goes to a file."""
    if outputs.csv and not outputs.as_json:
        yield lambda result: None
        return
    kind = "json" if outputs.as_json else "csv"
    if not sys.stdout.isatty():
        with listing(sys.stdout.buffer, kind, outputs.out_of) as add:
            yield add
        return
    # On a screen the rows wait until the progress bar has gone, or it would draw over them.
    held = io.BytesIO()
    try:
        with listing(held, kind, outputs.out_of) as add:
            yield add
    finally:
        with suppress(OSError):  # The terminal may have been closed.
            print(held.getvalue().decode("utf-8-sig"), end="", flush=True)


def _sum_up(errors: Terminal, results: Sequence[UploadResult], outputs: Outputs) -> None:
    counts = Counter(result.status for result in results)
    for result in results:
        if result.warning:
            errors.say(one_line(f"! {result.learner.name}: {result.warning}"), "yellow")
    reasons = dict.fromkeys(result.report.error for result in results if result.report.error)
    for reason in list(reasons)[:_MOST_NAMED]:
        names = [result.learner.name for result in results if result.report.error == reason]
        errors.say(f"✗ {_some(names)}: {one_line(reason)}", "red")
    errors.say(
        _(
            "Marked: {graded}. With full marks: {full}. Unusable: {unusable}.",
            graded=counts[GradeStatus.GRADED],
            full=sum(result.has_full_marks for result in results),
            unusable=counts[GradeStatus.UNUSABLE],
        ),
        "bold",
    )
    if count := counts[GradeStatus.ERROR]:
        text = _("Left without a mark by a failure of ours: {count}. Mark them again.", count=count)
        errors.say(text, "red")
    if written := [str(path) for path in (outputs.csv, outputs.junit, *outputs.gradescope) if path]:
        errors.say(_("The results are in {paths}", paths=", ".join(written)))


def _some(names: Sequence[str]) -> str:
    return one_line(", ".join(names[:_MOST_NAMED])) + ("…" if names[_MOST_NAMED:] else "")
