"""`lab reset` brings back a module's starter, and keeps the learner's files as backups."""

import click

from stoplab.cli.learner.context import LearnerContext, module_argument, with_context
from stoplab.cli.learner.start import start_module
from stoplab.guest.project import start_afresh
from stoplab.messages import _


@click.command()
@module_argument
@with_context
def reset_command(context: LearnerContext, module: str | None) -> None:
    chosen = context.module(module)
    runtime = chosen.runtime if chosen.runtime in chosen.runtimes else chosen.runtimes[0]
    folder, starter = context.project / chosen.id, start_module(context, chosen.id, runtime)
    for backup in start_afresh(folder, starter):
        context.out.say(_("Your work is kept in {path}", path=folder / backup))
    path = folder if len(starter) > 1 else folder / next(iter(starter))
    start_module(context, chosen.id, runtime, afresh=True)
    context.out.say(_("{path} is the starter again. Your marks have not changed.", path=path))
