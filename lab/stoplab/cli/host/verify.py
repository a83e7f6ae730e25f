"""`lab verify` runs every proof of a course's modules, and shows the faults."""

import os
from concurrent.futures import ThreadPoolExecutor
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
from stoplab_grader.sandbox.interface import SandboxKind
from stoplab_grader.verify.mistakes import write_signatures
from stoplab_grader.verify.proof import Fault, Harness
from stoplab_grader.verify.stages import stages


@click.command(epilog=gettext("With no FOLDER, the built-in course is verified."))
@click.argument("folder", required=False, metavar=gettext("[FOLDER]"))
@seed_option
@sandbox_option
@click.option("--update", is_flag=True, help=gettext("First work out the mistakes' signatures."))
@click.pass_obj
def verify_command(
    settings: Settings, folder: str | None, seed: int, sandbox: str | None, update: bool
) -> ExitStatus:
    out, where = Terminal(settings.language), Path(folder) if folder else course_folder()
    if folder and not where.exists() and (settings.course / folder).is_dir():
        where = settings.course / folder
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
    sound = [_verify(out, Harness(module, ready, seed)) for module in course.modules]
    return ExitStatus.ALL_WELL if all(sound) and not course.broken else ExitStatus.FALLS_SHORT


def _verify(out: Terminal, harness: Harness) -> bool:
    """Run one module's proofs, skipping the stages after a fault. Return whether all hold."""
    all_stages, name = stages(harness.module, LESSON_COMMANDS), harness.module.id
    count = sum(map(len, all_stages))
    faults: list[Fault] = []
    with out.progress(_("Verifying {module}", module=name)) as show:
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            done = 0
            for stage in all_stages:
                for found in pool.map(lambda proof: proof.faults(harness), [] if faults else stage):
                    done += 1
                    show(_("Verifying {module}", module=name), done, count)
                    faults += found
        finally:
            pool.shutdown(cancel_futures=True)
    for fault in dict.fromkeys(faults):
        out.say(f"✗ {fault.file}:{fault.line}: {out.words(fault.text)}", "red")
    if faults:
        text = _("✗ {module} has faults (seed {seed}).")
    else:
        text = _("✓ {module}: all {count} proofs hold (seed {seed}).")
    out.say(text.format(module=name, count=count, seed=harness.seed), "red" if faults else "green")
    return not faults
