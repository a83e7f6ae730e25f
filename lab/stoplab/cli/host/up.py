"""`lab up` starts the lab on Docker, or as local processes where there is no Docker."""

import os
import shlex
import shutil
import sys
from dataclasses import replace
from gettext import gettext
from pathlib import Path

import click

from stoplab.cli.terminal import Terminal
from stoplab.hosting import https, local, opencode_layer, stack
from stoplab.hosting.address import remember_address, with_address
from stoplab.hosting.admin_client import AdminClient
from stoplab.hosting.containers import containers
from stoplab.hosting.data_settings import (
    remember_backups,
    remember_data_settings,
    require_same_data,
)
from stoplab.hosting.engine import Engine, engine_state, engine_trouble
from stoplab.messages import _
from stoplab.monitoring.status import Status
from stoplab.settings import OWN_GRADER, Settings
from stoplab.tls.certificate import Served
from stoplab_ai.text import Text
from stoplab_grader.errors import LabError


@click.command()
@click.option("--url", metavar="URL", help=gettext("The address at which a school reaches it."))
@click.pass_obj
def up_command(settings: Settings, url: str | None) -> None:
    require_same_data(settings, os.environ)
    is_remembered = url is not None or not settings.public_url
    chosen = settings = with_address(settings, url)
    out, state = Terminal(settings.language), engine_state()
    if state is Engine.FORBIDDEN:
        raise LabError(engine_trouble(state))
    with out.working() as say:
        if state is Engine.READY:
            local.down(settings)
            stack.up(settings := https.with_proxy(settings, containers(settings)), say)
        else:
            say(_("No Docker engine answers, so the lab will run as local processes"))
            local.up(settings := replace(settings, serving=replace(settings.serving, proxy="own")))
    remember_backups(settings)
    remember_data_settings(settings, os.environ)
    if is_remembered:
        remember_address(chosen)
    client = AdminClient(settings)
    told = client.ask("GET", "/school/status")
    status = Status.model_validate(told["figures"])
    # Graders on other machines may be started after the lab.
    if status.marking_trouble and settings.grader_urls == (OWN_GRADER,):
        raise LabError(Text.join(_("The lab runs, but cannot mark."), status.marking_trouble))
    out.say(_("The lab is ready."), "bold green")
    for warning in told["warnings"]:
        out.say(warning, "yellow")
    _say_how_it_is_served(out, settings, status.certificate, may_use_caddy=state is Engine.READY)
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
        (_("Open this link to sign in"), client.link()),
        (_("Or work in a terminal"), f"{lab} shell"),
        (_("To stop it"), f"{lab} down"),
    )


def _say_how_it_is_served(
    out: Terminal, settings: Settings, served: Served | None, *, may_use_caddy: bool
) -> None:
    url = settings.public_url
    if url and served:
        if served.authority and url.may_be_public:
            text = _(
                "The lab is asking Let's Encrypt for a public certificate, and `lab status` shows "
                "when it has one. That needs {host} to lead here from the internet. Until then:"
            )
            out.say(text.format(host=url.host))
        out.say(served.in_words)
        if served.authority:
            text = _(
                "Browsers warn about it until it is installed. {url}/certificate has the steps. "
                "Its fingerprint is:"
            )
            out.say(text.format(url=url.origin))
            out.verbatim(served.fingerprint, indent=2)
    elif url and url.is_https:
        out.say(https.own_proxy_needs(settings))
        if may_use_caddy:
            out.say(_("If you have none, the lab can serve HTTPS itself: LAB_PROXY=lab lab up"))
    elif url and settings.bind != "127.0.0.1":
        text = _(
            "It is open to the network on plain HTTP, so passwords travel unencrypted. To encrypt "
            "them: lab up --url https://{host}"
        )
        out.say(text.format(host=url.host), "yellow")


def _own_command() -> str:
    """Return what to type here to run `lab`. After `make up`, it is not on the PATH."""
    own, found = Path(sys.executable).with_name("lab"), shutil.which("lab")
    if not own.exists() or (found and own.samefile(found)):
        return "lab"
    here = Path.cwd()
    return shlex.quote(str(own.relative_to(here) if own.parent.parent.parent == here else own))
