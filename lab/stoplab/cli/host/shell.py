"""`lab shell` opens a shell in the owner's workspace."""

import os
import subprocess
import sys

import click

from stoplab.cli.terminal import Terminal
from stoplab.guest.environment import shell_environment
from stoplab.hosting import local
from stoplab.hosting.containers import containers
from stoplab.hosting.engine import Engine, engine_state, engine_trouble
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab.workspaces.docker.workspace import DETACH_KEYS
from stoplab_grader.errors import InputError, LabError


@click.command()
@click.pass_obj
def shell_command(settings: Settings) -> int:
    if lab := local.running(settings):
        Terminal(settings.language).say(_("You are in your lab. `lab list` shows the modules."))
        environment = shell_environment(settings, lab.ai_url)
        os.chdir(lab.project)
        return _replace_process([os.environ.get("SHELL") or "sh"], environment)
    state = engine_state()
    if state is Engine.FORBIDDEN:
        raise LabError(engine_trouble(state))
    agent = containers(settings).get("agent") if state is Engine.READY else None
    if agent is None or not agent.is_running:
        raise InputError(_("The lab is not running. Start it with `lab up`."))
    flags = "-it" if sys.stdin.isatty() else "-i"
    options = [flags, f"--detach-keys={DETACH_KEYS}", "-e", f"LAB_LANG={settings.language}"]
    return _replace_process(["docker", "exec", *options, agent.name, "bash"], dict(os.environ))


def _replace_process(command: list[str], environment: dict[str, str]) -> int:
    if os.name == "posix":
        os.execvpe(command[0], command, environment)
    return subprocess.call(command, env=environment)
