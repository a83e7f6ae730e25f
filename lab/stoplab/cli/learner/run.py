"""`lab run` runs the learner's program in their workspace, freely or as one case."""

import os
from functools import partial
from gettext import gettext

import click

from stoplab.api.runs import CaseView, NewRun, RunView
from stoplab.cli.learner.context import LearnerContext, file_argument, module_argument, with_context
from stoplab.cli.report_view import show_crash, show_difference
from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.guest.run import run_commands, run_program
from stoplab.messages import _
from stoplab_ai.journal import Call
from stoplab_grader.checks.endings import ends_waiting
from stoplab_grader.crashes.diagnosis import diagnose, typing_note
from stoplab_grader.errors import InputError
from stoplab_grader.submission.formats import is_notebook
from stoplab_grader.submission.text import source_as_utf8
from stoplab_grader.trace import Ending

_INTERRUPTED = 130
_CASE_FOLDER = ".case"


@click.command()
@module_argument
@file_argument
@click.option("--case", metavar="ID", help=gettext("Have the model behave as in this case."))
@click.option("--seed", type=int, metavar="N", help=gettext("The seed of the report to replay."))
@with_context
def run_command(
    context: LearnerContext,
    module: str | None,
    file: str | None,
    case: str | None,
    seed: int | None,
) -> int:
    target, client = context.target(module, file), context.client
    errors = Terminal(context.out.language, errors=True)
    if is_notebook(target.entry.name):
        text = _("{name} is a notebook. `lab check` marks it. To run it, export it as a .py file.")
        raise InputError(text.format(name=target.entry.name))
    path = f"/modules/{target.module}"
    replay = client.call(CaseView, "GET", f"{path}/case", id=case, seed=seed) if case else None
    if note := source_as_utf8(target.entry.name, target.entry.read_bytes())[1]:
        errors.say(note, "yellow")
    on_slow = partial(errors.say, _("Your program is still running. Ctrl+C stops it."), "yellow")
    if replay and replay.commands:
        sent, copy = context.submission(target), target.entry.with_name(_CASE_FOLDER)
        text = _(
            "This case runs in {path}, a copy of your folder. The next one replaces that copy."
        )
        errors.say(text.format(path=_CASE_FOLDER), "dim")
        trace = run_commands(sent, copy, replay, client.workspace.ai_url, on_slow)
    else:
        trace = run_program(target.entry, replay, client.workspace.ai_url, on_slow)
    try:
        files = context.submission(target).files
    except InputError:  # A folder that is too large to be checked can still be run.
        files = {target.entry.name: target.entry.read_bytes()}
    if diagnosis := diagnose(trace, target.entry.name, files):
        show_crash(errors, diagnosis.traceback, diagnosis.advice)
    elif note := typing_note([trace], target.entry.name, files):
        show_crash(errors, None, note)
    calls = (event for event in trace.events if isinstance(event, Call))
    for reason in dict.fromkeys(c.error for c in calls if (c.code or "").startswith("upstream_")):
        errors.say(reason or "", "yellow")  # The program may not show why a real model failed.
    limits = {name: os.environ.get(name, "") for name in ("MAX_STEPS", "MAX_FAILURES")}
    seed = replay.seed if replay else 0
    run = NewRun(trace=trace, case=case, seed=seed, limits=limits, diagnosis=diagnosis)
    view = client.call(RunView, "PUT", f"{path}/run", run)
    if not replay:
        status = 0 if ends_waiting(trace) else trace.exit_code or 0
        return _INTERRUPTED if trace.ending is Ending.INTERRUPTED else status
    context.out.say()
    show_verdict(context.out, view, with_crash=False)
    return ExitStatus.FALLS_SHORT if view.example else ExitStatus.ALL_WELL


def show_verdict(out: Terminal, view: RunView, *, with_crash: bool) -> None:
    case = _("“{title}” ({id})", title=view.title, id=view.case) if view.title else view.case
    if example := view.example:
        if not with_crash:
            advice = None if example.advice == view.advice else example.advice
            example = example.model_copy(update={"traceback": None, "advice": advice})
        out.say(_("✗ The case {case} fails: {title}", case=case, title=view.check), "red")
        show_difference(out, example)
    else:
        out.say(_("✓ The case {case} passes: {title}", case=case, title=view.check), "green")
