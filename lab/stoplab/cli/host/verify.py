"""`lab verify` runs every proof of a course's modules, and shows the faults."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from gettext import gettext
from pathlib import Path

import click

from stoplab.bundle import course_folder
from stoplab.cli.host.sandbox_options import ready_sandbox, sandbox_option, seed_option
from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.hosting.engine import Engine, engine_state
from stoplab.hosting.verification import LESSON_COMMANDS
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.course.loader import load_course
from stoplab_grader.errors import InputError
from stoplab_grader.sandbox.interface import SandboxKind
from stoplab_grader.verify.harmless import RECORDS, record_to_paste
from stoplab_grader.verify.mistakes import write_signatures
from stoplab_grader.verify.mutation_run import Selection, run_mutants
from stoplab_grader.verify.proof import Fault, Harness, Proof
from stoplab_grader.verify.stages import seed_proofs, stages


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
) -> ExitStatus:
    selection = Selection([_line_range(text) for text in lines], sample)
    out, where = Terminal(settings.language), Path(folder) if folder else course_folder()
    if folder and not where.exists():
        named = (course / folder for course in (settings.course, course_folder()))
        where = next(filter(Path.is_dir, named), where)
    course = load_course(where)
    # Loading a course runs its checks.py on this machine, so its programs are trusted as well.
    if sandbox is None and engine_state() is not Engine.READY:
        out.say(_("Docker cannot be used, so the course's programs run unconfined."), "yellow")
        sandbox = SandboxKind.PROCESS
    ready = ready_sandbox(sandbox, settings)
    if update:
        with out.working() as say:
            for module in course.modules:
                say(_("Working out the signatures of {module}", module=module.id))
                write_signatures(Harness(module, ready, seed))
        course = load_course(where)
    for reason in course.broken.values():
        out.say(f"✗ {out.words(reason)}", "red")
    harnesses = [Harness(module, ready, seed) for module in course.modules]
    workers = settings.workers or os.cpu_count() or 1
    if mutants or sample or lines:
        sound = [_verify_mutants(out, harness, selection, workers) for harness in harnesses]
    elif seeds:
        sound = [
            _verify(out, each, [seed_proofs(each.module, seeds)], workers) for each in harnesses
        ]
    else:
        sound = [
            _verify(out, each, stages(each.module, LESSON_COMMANDS), workers) for each in harnesses
        ]
    return ExitStatus.ALL_WELL if all(sound) and not course.broken else ExitStatus.FALLS_SHORT


def _verify(out: Terminal, harness: Harness, all_stages: list[list[Proof]], workers: int) -> bool:
    """Run one module's proofs, skipping the stages after a fault. Return whether all hold."""
    name, count = harness.module.id, sum(map(len, all_stages))
    faults: list[Fault] = []
    with out.progress(_("Verifying {module}", module=name)) as show:
        pool = ThreadPoolExecutor(workers)
        try:
            done = 0
            for stage in all_stages:
                for found in pool.map(lambda proof: proof.faults(harness), [] if faults else stage):
                    done += 1
                    show(_("Verifying {module}", module=name), done, count)
                    faults += found
        finally:
            pool.shutdown(cancel_futures=True)
    _show_faults(out, faults)
    if faults:
        text = _("✗ {module} has faults (seed {seed}).")
    else:
        text = _("✓ {module}: all {count} proofs hold (seed {seed}).")
    out.say(text.format(module=name, count=count, seed=harness.seed), "red" if faults else "green")
    return not faults


def _verify_mutants(out: Terminal, harness: Harness, selection: Selection, workers: int) -> bool:
    """Run one module's mutants. Return whether each was killed or is recorded as harmless."""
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
    return not result.faults


def _show_faults(out: Terminal, faults: list[Fault]) -> None:
    for fault in dict.fromkeys(faults):
        out.say(f"✗ {fault.file}:{fault.line}: {out.words(fault.text)}", "red")


def _line_range(text: str) -> range:
    found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text)
    if not found or not (lines := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise InputError(
            _("--line takes a line or a range, such as 40 or 40-60, and not {text}.", text=text)
        )
    return lines
