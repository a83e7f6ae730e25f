"""`lab uninstall` says what it will remove and what it will keep, asks, and then removes it."""

from contextlib import suppress
from datetime import datetime
from gettext import gettext

import click

from stoplab.cli.terminal import Terminal
from stoplab.hosting.engine import Engine, engine_state, engine_trouble
from stoplab.hosting.uninstall import Kind, Part, parts_of, uninstall
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError

_KINDS = {
    Kind.CONTAINER: _("container"),
    Kind.NETWORK: _("network"),
    Kind.VOLUME: _("volume"),
    Kind.IMAGE: _("image"),
    Kind.FILE: _("data"),
}


@click.command()
@click.option("--yes", is_flag=True, help=gettext("Remove it all without asking."))
@click.option("--keep-images", is_flag=True, help=gettext("Keep the images, for a later `lab up`."))
@click.pass_obj
def uninstall_command(settings: Settings, yes: bool, keep_images: bool) -> None:
    if settings.gives_up_root:
        raise InputError(_("The lab cannot remove itself from inside. Run this on the host."))
    out, state = Terminal(settings.language), engine_state()

    def find() -> list[Part]:
        return parts_of(settings, has_engine=state is Engine.READY, keeps_images=keep_images)

    if state is not Engine.READY:
        out.say(Text.join(_("Anything that is on Docker stays."), engine_trouble(state)), "yellow")
    parts = find()
    if all(part.is_kept for part in parts):
        out.say(_("There is nothing to remove for a lab called {name}.", name=settings.name))
        return
    title = _("This removes the lab {name} for good:", name=settings.name)
    _show(out, title, [part for part in parts if not part.is_kept])
    _show(out, _("This is kept:"), [part for part in parts if part.is_kept])
    out.say(_newest_backup(settings), "yellow")
    if not yes:
        _confirm(out, settings.name)
    with out.working() as say:
        say(_("Removing the lab"))
        uninstall(settings, [part for part in parts if part.kind is Kind.CONTAINER])
        # The lab was running until now, and may have started a workspace since the list was made.
        failures = uninstall(settings, [*parts, *find()])
    if failures:
        advice = _("The rest is gone. Mend that, and run `lab uninstall` again.")
        raise LabError(Text.join(*failures, advice, separator="\n"))
    out.say(_("The lab has been removed."))


def _show(out: Terminal, title: Text, parts: list[Part]) -> None:
    if parts:
        out.say(title, "bold")
        out.rows([(_KINDS[part.kind], _described(out, part), "") for part in parts])
        out.say()


def _described(out: Terminal, part: Part) -> str:
    return f"{part.name} ({out.words(part.about)})" if part.about else part.name


def _newest_backup(settings: Settings) -> Text:
    text = _("{folder} holds no backup.", folder=settings.backups)
    with suppress(OSError, ValueError):
        written = max(path.stat().st_mtime for path in settings.backups.glob("*.zip"))
        day = datetime.fromtimestamp(written).strftime("%Y-%m-%d %H:%M")
        text = _("The newest backup is from {time}.", time=day)
    return Text.join(text, _("What no backup holds is lost. To make one first, run: lab backup"))


def _confirm(out: Terminal, name: str) -> None:
    try:
        answer = input(out.words(_("To remove it, type {name}: ", name=name)))
    except EOFError:
        out.say()
        text = _("Nothing was removed, because nobody answered. In a script, add --yes.")
        raise InputError(text) from None
    if answer.strip() != name:
        raise InputError(_("Nothing was removed, because you did not type {name}.", name=name))
