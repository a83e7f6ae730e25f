"""`lab trace` shows what the learner's program did in its last run."""

import click

from stoplab.api.runs import RunView
from stoplab.cli.learner.context import LearnerContext, module_argument, with_context
from stoplab.cli.learner.run import show_verdict
from stoplab.cli.report_view import show_crash, show_run
from stoplab.messages import _


@click.command()
@module_argument
@with_context
def trace_command(context: LearnerContext, module: str | None) -> None:
    view = context.client.call(RunView, "GET", f"/modules/{context.module(module).id}/run")
    run = view.example or view
    show_run(context.out, run.trace, run.scales, run.totals)
    if view.case:
        show_verdict(context.out, view, with_crash=True)
    if view.advice and not view.example:
        show_crash(context.out, view.traceback, view.advice)
    elif not (view.case or run.trace):
        context.out.say(_("In its last run your program called no model and printed nothing."))
