"""`lab up`, `link`, `shell`, `down` and `doctor`."""

import os
import shlex
import shutil
import subprocess
import sys
from gettext import gettext
from pathlib import Path

import click

from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.guest.environment import shell_environment
from stoplab.hosting import local, stack
from stoplab.hosting.address import remember_address, with_address
from stoplab.hosting.admin_client import AdminClient
from stoplab.hosting.doctor import examine
from stoplab.hosting.engine import Engine, engine_state, engine_trouble
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import InputError, LabError


@click.command()
@click.option("--url", metavar="URL", help=gettext("The address at which a school reaches it."))
@click.pass_obj
def up_command(settings: Settings, url: str | None) -> None:
    settings = with_address(settings, url)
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
    if url is not None:
        remember_address(settings)
    out.say(_("The lab is ready."), "bold green")
    if (public := settings.public_url) and public.is_behind_proxy:
        out.say(
            _(
                "Your HTTPS proxy must pass {url} on to port {port}.",
                url=public.origin,
                port=settings.port,
            )
        )
    elif public and settings.bind != "127.0.0.1":
        text = _("It is open to the network, on plain HTTP. Use it only on one that you trust.")
        out.say(text, "yellow")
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
        (_("Open this link to sign in"), AdminClient(settings).link()),
        (_("Or work in a terminal"), f"{lab} shell"),
        (_("To stop it"), f"{lab} down"),
    )


@click.command()
@click.pass_obj
def link_command(settings: Settings) -> None:
    click.echo(AdminClient(settings).link())


@click.command()
@click.pass_obj
def shell_command(settings: Settings) -> int:
    if lab := local.running(settings):
        Terminal(settings.language).say(_("You are in your lab. `lab list` shows the modules."))
        environment = shell_environment(settings, lab.ai_url)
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
    for finding in examine(with_address(settings)):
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
