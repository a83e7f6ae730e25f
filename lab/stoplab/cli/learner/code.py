"""`lab code` opens a coding agent in a module's folder: opencode, or a small one of our own."""

import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from gettext import gettext
from pathlib import Path

import click

from stoplab.cli.learner.context import LearnerContext
from stoplab.cli.terminal import Terminal
from stoplab.guest.coding import agent as builtin
from stoplab.guest.coding import opencode
from stoplab.guest.coding.script import playing
from stoplab.guest.environment import agent_environment
from stoplab.guest.memory import OPENCODE_BYTES, spare_in_the_container
from stoplab.guest.terminal_marks import mark_agent
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.scenario import Scenario
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

_YES = ("y", "yes", "s", "si", "sí")
_LEAVE = ("exit", "quit", "salir", "/exit")


@click.command()
@click.argument("words", nargs=-1, metavar=gettext("[TASK]"))
@click.option("--yes", is_flag=True, help=gettext("Do the task's edits and commands unasked."))
@click.option(
    "--agent",
    type=click.Choice(["opencode", "builtin"]),
    help=gettext("Which agent to open. By default it is opencode, where that can run."),
)
@click.option(
    "--max-steps",
    type=click.IntRange(1),
    metavar="N",
    help=gettext("Stop each task after this many replies of the model."),
)
@click.option("--module", metavar=gettext("MODULE"), help=gettext("Work in this module's folder."))
@click.option("--as-typed", is_flag=True, hidden=True)  # The words are opencode's own arguments.
@click.pass_obj
def code_command(
    settings: Settings,
    words: tuple[str, ...],
    yes: bool,
    agent: str | None,
    max_steps: int | None,
    module: str | None,
    as_typed: bool,
) -> int:
    task = " ".join(words).strip()
    if yes and not task:
        raise InputError(_('--yes needs a task, as in: lab code "Fix the failing test" --yes'))
    context = LearnerContext(settings)
    module, ai_url = context.module(module).id, context.client.workspace.ai_url
    script = context.client.call(Scenario, "GET", f"/modules/{module}/coding")
    if not (folder := context.project / module).is_dir():
        raise InputError(
            _("There is no folder {path}. Run: lab start {name}", path=folder, name=module)
        )
    notes = Terminal(settings.language, errors=True)
    program = None if agent == "builtin" else _opencode(settings, context, notes, agent, task)
    environment = agent_environment(settings, ai_url, folder)
    with playing(script, folder, ai_url) as base_url:
        mark_agent()
        if program is None:
            out = context.out
            own = builtin.Agent(
                base_url,
                folder,
                environment,
                settings.language,
                show=out.say,
                allows=lambda question: yes or _allows(out, question),
                max_steps=max_steps,
            )
            return _run_builtin(own, out, task)
        may_act = yes or bool(task and not as_typed and _allows_everything(notes))
        arguments = words if as_typed else opencode.arguments_for(task, without_asking=may_act)
        chosen = opencode.configuration(base_url, max_steps)
        status = opencode.run(
            [program, *opencode.standalone(arguments)],
            folder,
            opencode.variables(environment, settings.data / "opencode", chosen),
            reads=as_typed or os.isatty(0),
        )
    if status not in (0, 128 + signal.SIGINT) and not as_typed:
        text = _(
            "opencode ended with status {status}. The lab is made for its release {version}. "
            "For the lab's own agent, run: lab code --agent builtin"
        )
        notes.say(text.format(status=status, version=opencode.VERSION), "yellow")
    return status


def _opencode(
    settings: Settings, context: LearnerContext, notes: Terminal, agent: str | None, task: str
) -> str | None:
    """Return opencode's path, or say why it cannot run. That is an error if it was asked for."""
    program = shutil.which(opencode.LAYER / "opencode" if settings.url else "opencode")
    if not settings.allows_opencode:
        reason = _("whoever runs this lab has turned opencode off")
    elif not program and settings.url:
        reason = _("opencode has not been fetched for this workspace yet")
    elif not program:
        reason = _("opencode is not on your PATH")
    elif not task and not (os.isatty(0) and os.isatty(1)):
        reason = _("opencode needs a terminal or a task")
    elif spare_in_the_container() < OPENCODE_BYTES:
        reason = _("your workspace has not the 300 MiB of memory to spare that opencode needs")
    elif not json.loads(context.client.ask("POST", "/memory"))["is_reserved"]:
        reason = _("the server has not the 300 MiB of memory to spare that opencode needs")
    else:
        return os.path.abspath(program)
    if agent == "opencode":
        text = _("No agent was opened, because {reason}. For the lab's own, run: lab code")
        raise InputError(text.format(reason=reason))
    notes.say(_("This is the lab's own small agent, because {reason}.", reason=reason), "yellow")
    return None


def _allows_everything(out: Terminal) -> bool:
    out.say(
        _(
            "With a task on the command line, opencode cannot ask before each edit or command. "
            "To be asked each time, run `lab code` alone, and type the task there."
        )
    )
    return _allows(
        out, _("May it edit files and run commands for this task? If not, it only reads.")
    )


def _run_builtin(agent: builtin.Agent, out: Terminal, task: str) -> int:
    if task:
        agent.do(task)
        return 0
    out.say(_("Type a task and press Enter. Ctrl+C stops a task, and `exit` leaves."))
    out.commands((_("To read this agent's code"), f"less {Path(builtin.__file__)}"))
    if os.isatty(0):
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` arrow keys and a history)
    while True:
        try:
            task = input("\n" + out.words(_("task> "))).strip()
        except (EOFError, KeyboardInterrupt):
            out.say()
            return 0
        if task.lower() in _LEAVE:
            return 0
        try:
            if task:
                agent.do(task)
        except KeyboardInterrupt:
            out.say()
            out.say(_("You have stopped this task."), "bold")


def _allows(out: Terminal, question: Text) -> bool:
    try:
        answer = input(out.words(_("{question} [y/N] ", question=question)))
    except EOFError:
        answer = ""
    if not sys.stdin.isatty():
        out.say(answer)
    return answer.strip().lower() in _YES
