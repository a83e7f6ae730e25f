"""`lab solution` prints a module's solution, if the learner may see it."""

from gettext import gettext

import click

from stoplab.api.schemas import Page
from stoplab.cli.learner.context import (
    LearnerContext,
    module_argument,
    runtime_options,
    with_context,
)
from stoplab.messages import _
from stoplab_grader.errors import InputError


@click.command()
@module_argument
@click.option("--step", type=int, metavar="N", help=gettext("Only as far as this step."))
@runtime_options
@with_context
def solution_command(
    context: LearnerContext, module: str | None, step: int | None, runtime: str | None
) -> None:
    chosen = context.module(module)
    if step is not None and not 1 <= step <= len(chosen.steps):
        raise InputError(_("Give a step from 1 to {last}.", last=len(chosen.steps)))
    path = f"/modules/{chosen.id}/solution"
    click.echo(context.client.call(Page, "GET", path, steps=step, runtime=runtime).text, nl=False)
