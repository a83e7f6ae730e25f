"""`lab grade --batch`."""

import io
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from stoplab.batch.destinations import Destinations, check_destinations
from stoplab.batch.gradescope import RESULTS, folder_names
from stoplab.batch.layout import Batch, find_batch
from stoplab.batch.marking import Marker
from stoplab.batch.outputs import Format, csv_format, json_format, listing, result_files
from stoplab.batch.result import GradeStatus, MarkingTask, UploadResult
from stoplab.batch.stopping import stop_on_signals
from stoplab.batch.table import one_line
from stoplab.cli.host.sandbox_options import ready_sandbox
from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.sandbox.interface import SandboxKind

_MOST_NAMED = 10


@dataclass(frozen=True)
class OutputOptions:
    """What the options ask to be written."""

    as_json: bool
    everything: bool
    csv: Path | None
    junit: Path | None
    gradescope: Path | None
    out_of: Decimal | None


@dataclass
class _Tally:
    statuses: Counter[GradeStatus] = field(default_factory=Counter)
    full_marks: int = 0
    unmarked: dict[str, list[str]] = field(default_factory=dict)
    """The first few reasons for having no mark, each with the learners that it holds for."""

    def add(self, result: UploadResult) -> None:
        self.statuses[result.status] += 1
        self.full_marks += result.has_full_marks
        reason = result.report.error
        if reason and (reason in self.unmarked or len(self.unmarked) < _MOST_NAMED):
            self.unmarked.setdefault(reason, []).append(result.learner.name)

    @property
    def status(self) -> ExitStatus:
        if self.statuses[GradeStatus.ERROR]:
            return ExitStatus.OUR_ERROR
        if not self.statuses[GradeStatus.GRADED]:
            return ExitStatus.UNUSABLE
        all_well = self.full_marks == self.statuses.total()
        return ExitStatus.ALL_WELL if all_well else ExitStatus.FALLS_SHORT


def grade_batch(
    settings: Settings,
    task: MarkingTask,
    paths: Sequence[Path],
    kind: str | None,
    options: OutputOptions,
) -> ExitStatus:
    errors, tally = Terminal(settings.language, errors=True), _Tally()
    with ExitStack() as stack:
        batch = find_batch(paths, task.leave_out, stack)
        where, total = _destinations(batch, options), len(batch.uploads)
        check_destinations(where, batch.inputs, batch=True)
        if batch.paperwork:
            errors.say(_("Not taken for submissions: {names}", names=_some(batch.paperwork)), "dim")
        # Before any file is opened, so that without Docker an earlier run's marks stay as they are.
        sandbox = ready_sandbox(kind, settings)
        if sandbox.kind is SandboxKind.PROCESS:
            warning = _("Without Docker these programs are not confined: mark only code you trust.")
            errors.say(warning, "yellow")
        stop = stack.enter_context(stop_on_signals())
        write = stack.enter_context(
            result_files(where, options.out_of, everything=options.everything)
        )
        show = stack.enter_context(_standard_output(options))
        bar = stack.enter_context(errors.progress(_("Starting the sandbox")))

        def keep(place: int, result: UploadResult) -> None:
            write(place, result)
            show(result)
            tally.add(result)

        def progress(done: int) -> None:
            if stop.asked:
                bar(_("Stopping"), 0, 0)
            else:
                bar(_("Marked {done} of {total}", done=done, total=total), done, total)

        Marker(task, sandbox, stop).mark_all(batch.uploads, settings.workers, keep, progress)
    _sum_up(errors, tally, options)
    if stop.signal and (done := tally.statuses.total()) < total:
        text = _("Stopped after {done} of {total}. Those results are kept.", done=done, total=total)
        errors.say(text, "yellow")
        sys.exit(128 + stop.signal)
    return tally.status


def _destinations(batch: Batch, options: OutputOptions) -> Destinations:
    names = folder_names([upload.learner for upload in batch.uploads])
    results = [options.gradescope / name / RESULTS for name in names] if options.gradescope else []
    return Destinations(options.csv, options.junit, results)


@contextmanager
def _standard_output(options: OutputOptions) -> Iterator[Callable[[UploadResult], None]]:
    if options.csv and not options.as_json:
        yield lambda result: None
        return
    form: Format = (json_format if options.as_json else csv_format)(options.out_of)
    if not sys.stdout.isatty():
        with listing(sys.stdout.buffer, form) as add:
            yield add
        return
    # On a screen the rows wait until the bar has gone, or it would draw over them.
    held = io.BytesIO()
    try:
        with listing(held, form) as add:
            yield add
    finally:
        with suppress(OSError):  # A terminal that was closed takes nothing.
            print(held.getvalue().decode("utf-8-sig"), end="", flush=True)


def _sum_up(errors: Terminal, tally: _Tally, options: OutputOptions) -> None:
    for reason, names in tally.unmarked.items():
        errors.say(f"✗ {_some(names)}: {one_line(reason)}", "red")
    errors.say(
        _(
            "Marked: {graded}. With full marks: {full}. Unusable: {unusable}.",
            graded=tally.statuses[GradeStatus.GRADED],
            full=tally.full_marks,
            unusable=tally.statuses[GradeStatus.UNUSABLE],
        ),
        "bold",
    )
    if count := tally.statuses[GradeStatus.ERROR]:
        text = _("Left without a mark by a failure of ours: {count}. Mark them again.", count=count)
        errors.say(text, "red")
    if written := [str(path) for path in (options.csv, options.junit, options.gradescope) if path]:
        errors.say(_("The results are in {paths}", paths=", ".join(written)))


def _some(names: Sequence[str]) -> str:
    return one_line(", ".join(names[:_MOST_NAMED])) + ("…" if names[_MOST_NAMED:] else "")
