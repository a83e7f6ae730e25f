"""`lab backup` downloads a new backup."""

from datetime import datetime
from gettext import gettext
from pathlib import Path

import click

from stoplab.backup.reading import manifest_of
from stoplab.cli.host.output_file import new_file
from stoplab.cli.terminal import Terminal
from stoplab.hosting.admin_client import AdminClient
from stoplab.messages import _
from stoplab.settings import Settings


@click.command()
@click.argument("file", required=False, metavar=gettext("[FILE]"))
@click.pass_obj
def backup_command(settings: Settings, file: str | None) -> None:
    out, client = Terminal(settings.language), AdminClient(settings)
    path = Path(file or ".")
    if path.is_dir():
        path /= f"{settings.name}-{datetime.now():%Y-%m-%d-%H%M%S}.zip"
    with new_file(path) as draft, out.working() as say:
        say(_("Gathering the database and everyone's files"))
        with client.stream("GET", "/school/backup") as response:
            draft.writelines(response.iter_bytes())
    out.say(_("The backup is {path}. It holds personal data, so keep it private.", path=path))
    if troubles := manifest_of(path).troubles:
        out.say(_("It holds everything except this:"), "yellow")
        for trouble in troubles:
            out.say(trouble.in_words, "yellow", indent=2)
