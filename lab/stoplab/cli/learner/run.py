"""`lab run` and `lab trace`."""

import os
from gettext import gettext

import click

from stoplab.api.runs import CaseView, NewRun, RunView
from stoplab.cli.learner.context import LearnerContext, file_argument, module_argument
from stoplab.cli.report_view import show_difference, show_events
from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.guest.run import run_program
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.submission.text import encoding_note
from stoplab_grader.trace import Ending

_INTERRUPTED = 130


@click.command()
@module_argument
@file_argument
@click.option("--case", metavar="ID", help=gettext("Have the model behave as in this case."))
@click.option("--seed", type=int, metavar="N", help=gettext("The seed of the report to replay."))
@click.pass_obj
def run_command(
    settings: Settings, module: str | None, file: str | None, case: str | None, seed: int | None
) -> int:
    desk = LearnerContext(settings)
    target, client, aside = (
        desk.target(module, file),
        desk.client,
        Terminal(settings.language, errors=True),
    )
    path = f"/modules/{target.module}"
    replay = client.call(CaseView, "GET", f"{path}/case", id=case, seed=seed) if case else None
    if note := encoding_note(target.entry.name, target.entry.read_bytes()):
        aside.say(note, "yellow")
    trace = run_program(
        target.entry,
        replay,
        client.workspace.ai_url,
        lambda: aside.say(_("Your program is still running. Ctrl+C stops it."), "yellow"),
    )
    limits = {name: os.environ.get(name, "") for name in ("MAX_STEPS", "MAX_FAILURES")}
    run = NewRun(trace=trace, case=case, seed=replay.seed if replay else 0, limits=limits)
    view = client.call(RunView, "PUT", f"{path}/run", run)
    if not replay:
        return _INTERRUPTED if trace.ending is Ending.INTERRUPTED else trace.exit_code or 0
    desk.out.say()
    _show_verdict(desk.out, view, with_traceback=False)
    return ExitStatus.FALLS_SHORT if view.example else ExitStatus.ALL_WELL


@click.command()
@module_argument
@click.pass_obj
def trace_command(settings: Settings, module: str | None) -> None:
    desk = LearnerContext(settings)
    view = desk.client.call(RunView, "GET", f"/modules/{desk.module(module).id}/run")
    events = view.example.trace if view.example else view.trace
    show_events(desk.out, events)
    if view.case:
        _show_verdict(desk.out, view, with_traceback=True)
    elif not events:
        desk.out.say(_("In its last run your program called no model and printed nothing."))


def _show_verdict(out: Terminal, view: RunView, *, with_traceback: bool) -> None:
    if view.example:
        out.say(_("✗ The case {case} fails: {title}", case=view.case, title=view.check), "red")
        show_difference(out, view.example, with_traceback=with_traceback)
    else:
        out.say(_("✓ The case {case} passes: {title}", case=view.case, title=view.check), "green")
