"""`lab reset` brings back a module's starter, and keeps the learner's file as a backup."""

import click

from stoplab.cli.learner.context import LearnerContext, module_argument, with_context
from stoplab.cli.learner.start import start_module
from stoplab.guest.project import make_main, put_files
from stoplab.messages import _


@click.command()
@module_argument
@with_context
def reset_command(context: LearnerContext, module: str | None) -> None:
    chosen = context.module(module)
    runtime = chosen.runtime if chosen.runtime in chosen.runtimes else chosen.runtimes[0]
    path = context.project / chosen.id / runtime.entry
    starter = start_module(context, chosen.id, runtime)
    for backup in put_files(path.parent, {path.name: starter.encode()}):
        context.out.say(_("Your work is kept in {path}", path=path.parent / backup))
    make_main(path)
    start_module(context, chosen.id, runtime, afresh=True)
    context.out.say(_("{path} is the starter again. Your marks have not changed.", path=path))
