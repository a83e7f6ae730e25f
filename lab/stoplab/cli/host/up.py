"""`lab up` starts the lab on Docker, or as local processes where there is no Docker."""

import shlex
import shutil
import sys
from gettext import gettext
from pathlib import Path

import click

from stoplab.cli.terminal import Terminal
from stoplab.hosting import local, opencode_layer, stack
from stoplab.hosting.address import remember_address, with_address
from stoplab.hosting.admin_client import AdminClient
from stoplab.hosting.engine import Engine, engine_state, engine_trouble
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import LabError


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
        text = _("Your HTTPS proxy must pass {url} on to port {port}.")
        out.say(text.format(url=public.origin, port=settings.port))
    elif public and settings.bind != "127.0.0.1":
        text = _("It is open to the network, on plain HTTP. Use it only on one that you trust.")
        out.say(text, "yellow")
    if state is Engine.ABSENT:
        text = _(
            "Without Docker it serves one person, and programs run unconfined, as you. "
            "Mark only your own code here."
        )
        out.say(text, "yellow")
    if state is Engine.READY and opencode_layer.start(settings):
        text = _(
            "opencode (113 MiB) is being fetched in the background, and `lab doctor` says how that "
            "goes. Until it is there, `lab code` opens the lab's own small agent."
        )
        out.say(text)
    if state is Engine.ABSENT or settings.chosen_project:
        out.say(_("Your files are in {path}", path=settings.project))
    out.say()
    lab = _own_command()
    out.commands(
        (_("Open this link to sign in"), AdminClient(settings).link()),
        (_("Or work in a terminal"), f"{lab} shell"),
        (_("To stop it"), f"{lab} down"),
    )


def _own_command() -> str:
    """Return what to type here to run `lab`. After `make up`, it is not on the PATH."""
    own, found = Path(sys.executable).with_name("lab"), shutil.which("lab")
    if not own.exists() or (found and own.samefile(found)):
        return "lab"
    here = Path.cwd()
    return shlex.quote(str(own.relative_to(here) if own.parent.parent.parent == here else own))
