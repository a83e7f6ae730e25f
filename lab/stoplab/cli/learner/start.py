"""`lab start` writes a module's starter, except for the files that the learner already has."""

import shlex
from gettext import gettext
from pathlib import Path

import click

from stoplab.api.schemas import NewWork, Starter
from stoplab.cli.learner.context import LearnerContext, is_inside, runtime_options, with_context
from stoplab.guest.project import make_main, started_file, write_starter
from stoplab.messages import _
from stoplab_grader.runtime import Runtime


@click.command()
@click.argument("module", metavar=gettext("MODULE"))
@runtime_options
@with_context
def start_command(context: LearnerContext, module: str, runtime: str | None) -> None:
    chosen = context.module(module)
    folder = context.project / chosen.id
    # Someone who comes back to their program and names no language has not changed it.
    present = Runtime.of(started.name) if (started := started_file(folder, chosen.main)) else None
    usual = present if present and present in chosen.runtimes else chosen.runtimes[0]
    runtime = Runtime(runtime or usual)
    starter = start_module(context, chosen.id, runtime)
    path, written = folder / next(iter(starter)), write_starter(folder, starter)
    if path.name in written:
        start_module(context, chosen.id, runtime, afresh=True)
        several = _("Your files are in {path}", path=folder)
        context.out.say(several if len(starter) > 1 else _("Your file is {path}", path=path))
    elif written:
        context.out.say(_("These were missing, and are back: {names}", names=", ".join(written)))
    else:
        text = _("You already have {path}, so it was left as it is. `lab reset` starts afresh.")
        context.out.say(text.format(path=path))
    make_main(path)
    if chosen.language_note:
        context.out.say(chosen.language_note, "yellow")
    context.out.say()
    go = [] if is_inside(folder) else [(_("Go to its folder"), _cd_command(folder))]
    is_lost = not started and chosen.best_score is not None
    back = [(_("To get earlier work back"), f"lab history {chosen.id}")] if is_lost else []
    context.out.commands(*go, (_("Read what to do"), "lab read"), *back)


def start_module(
    context: LearnerContext, module: str, runtime: Runtime, *, afresh: bool = False
) -> dict[str, str]:
    """Tell the lab that the module is begun, and return its starter's files, main file first.

    With `afresh`, the lab also takes the learner back to step 1.
    """
    work = NewWork(runtime=runtime, afresh=afresh)
    return context.client.call(Starter, "POST", f"/modules/{module}/start", work).files


def _cd_command(folder: Path) -> str:
    if folder.is_relative_to(Path.home()):
        return f"cd ~/{shlex.quote(str(folder.relative_to(Path.home())))}"
    return f"cd {shlex.quote(str(folder))}"
