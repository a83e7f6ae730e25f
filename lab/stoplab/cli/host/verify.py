"""`lab verify` runs every proof of a course's modules, and shows the faults."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from functools import partial
from gettext import gettext
from pathlib import Path

import click
from pydantic import TypeAdapter

from stoplab.bundle import course_folder
from stoplab.cli.host.sandbox_options import ready_sandbox, sandbox_option, seed_option
from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.hosting.engine import Engine, engine_state
from stoplab.hosting.verification import LESSON_COMMANDS
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.course.fault import Fault, choose_from
from stoplab_grader.course.loader import folders_of, is_page, no_module_in
from stoplab_grader.course.reading import Reading, read_module, read_page
from stoplab_grader.errors import InputError
from stoplab_grader.sandbox.interface import Sandbox, SandboxKind
from stoplab_grader.verify.harmless import RECORDS, record_to_paste
from stoplab_grader.verify.mistakes import write_signatures
from stoplab_grader.verify.mutation_run import Selection, run_mutants
from stoplab_grader.verify.proof import Harness
from stoplab_grader.verify.stages import seed_proofs, stages
from stoplab_grader.verify.verification import Verification, verify


@click.command(epilog=gettext("With no FOLDER, the built-in course is verified."))
@click.argument("folder", required=False, metavar=gettext("[FOLDER]"))
@seed_option
@sandbox_option
@click.option("--update", is_flag=True, help=gettext("First work out the mistakes' signatures."))
@click.option(
    "--seeds",
    type=click.IntRange(min=2),
    metavar="N",
    help=gettext("Instead, prove that this many seeds give each mistake the same mark."),
)
@click.option(
    "--mutants",
    is_flag=True,
    help=gettext("Instead, list the small changes to the solution that keep full marks."),
)
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    metavar="N",
    help=gettext("Run only this many mutants of each solution, drawn by the seed."),
)
@click.option(
    "--line",
    "lines",
    multiple=True,
    metavar="N[-M]",
    help=gettext("Run only the mutants of these lines. It can be repeated."),
)
@click.option("--json", "as_json", is_flag=True, help=gettext("Print only JSON."))
@click.pass_obj
def verify_command(
    settings: Settings,
    folder: str | None,
    seed: int,
    sandbox: str | None,
    update: bool,
    seeds: int | None,
    mutants: bool,
    sample: int | None,
    lines: tuple[str, ...],
    as_json: bool,
) -> ExitStatus:
    selection = Selection([_line_range(text) for text in lines], sample)
    folders, results = _folders(folder, settings), []
    workers = settings.workers or os.cpu_count() or 1
    # With --json, all else goes to standard error, including what a module's checks print.
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        out = Terminal(settings.language)
        # Loading a course runs its checks.py on this machine, so its programs are trusted as well.
        if sandbox is None and engine_state() is not Engine.READY:
            out.say(_("Docker cannot be used, so the course's programs run unconfined."), "yellow")
            sandbox = SandboxKind.PROCESS
        ready = ready_sandbox(sandbox, settings)
        for path in folders:
            if is_page(path):
                _show_faults(out, faults := read_page(path)[1])
                result = Verification(module=path.name, seed=seed, faults=tuple(faults))
                results += [result.relative_to(path)] if faults else []
                continue
            reading = read_module(path)
            if update and not reading.faults:
                with out.working() as say:
                    say(_("Working out the signatures of {module}", module=path.name))
                    write_signatures(Harness(reading.module, ready, seed))
                reading = read_module(path)
            if (mutants or sample or lines) and not reading.faults:
                harness = Harness(reading.module, ready, seed)
                result = _verify_mutants(out, harness, selection, workers)
            else:
                result = _verify(out, reading, ready, seed, seeds, workers)
            results.append(result.relative_to(path))
    if as_json:
        click.echo(TypeAdapter(list[Verification]).dump_json(results))
    is_sound = all(result.is_sound for result in results)
    return ExitStatus.ALL_WELL if is_sound else ExitStatus.FALLS_SHORT


def _folders(name: str | None, settings: Settings) -> list[Path]:
    """Return the modules and pages that a folder's or a module's name stands for."""
    courses = (settings.course, course_folder())
    where = Path(name) if name else course_folder()
    if name and not where.exists():
        where = next(filter(Path.is_dir, (course / name for course in courses)), where)
    if name and not where.exists():
        choice = choose_from(name, (path.name for each in courses for path in folders_of(each)))
        text = _("There is no folder or module called {name}. {choice}", name=name, choice=choice)
        raise InputError(text)
    if all(map(is_page, folders := folders_of(where))):
        raise no_module_in(where)
    return folders


def _verify(
    out: Terminal, reading: Reading, sandbox: Sandbox, seed: int, seeds: int | None, workers: int
) -> Verification:
    module = reading.module
    proofs = [seed_proofs(module, seeds)] if seeds else stages(module, LESSON_COMMANDS)
    title = _("Verifying {module}", module=module.id)
    with out.progress(title) as show:
        result = verify(reading, proofs, sandbox, seed, workers, partial(show, title))
    _show_faults(out, result.faults)
    out.say(result.summary, "green" if result.is_sound else "red")
    return result


def _verify_mutants(
    out: Terminal, harness: Harness, selection: Selection, workers: int
) -> Verification:
    """Run one module's mutants. Each must be killed, or be recorded as harmless."""
    module = harness.module
    title = _("Running the mutants of {module}", module=module.id)
    with out.progress(title) as show:
        result = run_mutants(harness, selection, workers, partial(show, title))
    _show_faults(out, result.faults)
    if result.surviving:
        out.say(
            _(
                "Add a case that each of these changes fails. If one breaks no rule, "
                "paste its line into {file} and write the reason:",
                file=module.folder / RECORDS,
            )
        )
        out.verbatim(record_to_paste(mutant.change for mutant in result.surviving))
    counts = _(
        "{module}: {made} mutants made, {run} run: {killed} killed, {harmless} harmless, "
        "{surviving} surviving (seed {seed}).",
        module=module.id,
        made=result.made,
        run=len(result.killed) + len(result.harmless) + len(result.surviving),
        killed=len(result.killed),
        harmless=len(result.harmless),
        surviving=len(result.surviving),
        seed=harness.seed,
    )
    mark, colour = ("✗", "red") if result.faults else ("✓", "green")
    out.say(f"{mark} {out.words(counts)}", colour)
    return Verification(module=module.id, seed=harness.seed, faults=tuple(result.faults))


def _show_faults(out: Terminal, faults: Iterable[Fault]) -> None:
    for fault in dict.fromkeys(faults):
        out.say(f"✗ {fault.place}: {out.words(fault.text)}", "red")


def _line_range(text: str) -> range:
    found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text)
    if not found or not (lines := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise InputError(
            _("--line takes a line or a range, such as 40 or 40-60, and not {text}.", text=text)
        )
    return lines
