"""`lab up`, `shell`, `down` and `doctor`."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click

from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.hosting import local, stack
from stoplab.hosting.doctor import examine
from stoplab.hosting.engine import Engine, engine_state, engine_trouble
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab.workspace.running import program_environment
from stoplab_grader.errors import InputError, LabError


@click.command()
@click.pass_obj
def up_command(settings: Settings) -> None:
    out, state = Terminal(settings.language), engine_state()
    if state is Engine.FORBIDDEN:
        raise LabError(engine_trouble(state))
    with out.working() as say:
        if state is Engine.READY:
            local.down(settings)
            stack.up(settings, say)
        else:
            say(_("No Docker engine answers, so the lab will run as local processes"))
            local.up(settings)
    out.say(_("The lab is ready."), "bold green")
    if state is Engine.ABSENT:
        out.say(
            _(
                "Without Docker it serves one person, and programs run unconfined, as you. "
                "Mark only your own code here."
            ),
            "yellow",
        )
    if state is Engine.ABSENT or settings.chosen_project:
        out.say(_("Your files are in {path}", path=settings.project))
    out.say()
    lab = _own_command()
    out.commands(
        (_("Enter it"), f"{lab} shell"),
        (_("Then see the modules"), "lab list"),
        (_("Its front page"), f"http://localhost:{settings.port}"),
        (_("To stop it"), f"{lab} down"),
    )


@click.command()
@click.pass_obj
def shell_command(settings: Settings) -> int:
    if lab := local.running(settings):
        Terminal(settings.language).say(_("You are in your lab. `lab list` shows the modules."))
        environment = {
            **os.environ,
            **program_environment(lab.ai_url),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}",
            "LAB_LANG": settings.language,
            "LAB_DATA": str(settings.data),
        }
        os.chdir(lab.project)
        return _become([os.environ.get("SHELL") or "sh"], environment)
    state = engine_state()
    if state is Engine.FORBIDDEN:
        raise LabError(engine_trouble(state))
    agent = stack.containers(settings).get("agent") if state is Engine.READY else None
    if agent is None or agent.state not in ("healthy", "starting", "unhealthy"):
        raise InputError(_("The lab is not running. Start it with `lab up`."))
    flags = "-it" if sys.stdin.isatty() else "-i"
    language = f"LAB_LANG={settings.language}"
    return _become(["docker", "exec", flags, "-e", language, agent.name, "bash"], dict(os.environ))


@click.command()
@click.pass_obj
def down_command(settings: Settings) -> None:
    out, state = Terminal(settings.language), engine_state()
    with out.working() as say:
        stopped = local.down(settings)
        if state is Engine.READY:
            stopped |= stack.down(settings, say)
        elif state is Engine.FORBIDDEN and not stopped:
            raise LabError(engine_trouble(state))
    out.say(
        _("The lab has stopped. Files and marks are kept.")
        if stopped
        else _("The lab was not running.")
    )


@click.command()
@click.pass_obj
def doctor_command(settings: Settings) -> ExitStatus:
    out, status = Terminal(settings.language), ExitStatus.ALL_WELL
    for finding in examine(settings):
        out.rows([("✓" if finding.well else "✗", finding.text, "" if finding.well else "red")], 0)
        if not finding.well:
            status = ExitStatus.FALLS_SHORT
    return status


def _own_command() -> str:
    """How to call `lab` from where the person is. After `make up` it is not on their path."""
    own, found = Path(sys.executable).with_name("lab"), shutil.which("lab")
    if not own.exists() or (found and own.samefile(found)):
        return "lab"
    here = Path.cwd()
    return shlex.quote(str(own.relative_to(here) if own.parent.parent.parent == here else own))


def _become(command: list[str], environment: dict[str, str]) -> int:
    if os.name == "posix":
        os.execvpe(command[0], command, environment)
    return subprocess.call(command, env=environment)
