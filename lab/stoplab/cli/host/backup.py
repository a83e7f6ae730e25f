"""`lab backup` and `lab restore`."""

import os
import zipfile
from collections.abc import Iterable
from datetime import datetime
from gettext import gettext
from pathlib import Path

import click

from stoplab.cli.host.output_file import new_file
from stoplab.cli.terminal import Terminal
from stoplab.hosting.admin_client import AdminClient
from stoplab.messages import _
from stoplab.settings import Settings

_COURSE = "course/"


@click.command()
@click.argument("file", required=False, metavar=gettext("[FILE]"))
@click.pass_obj
def backup_command(settings: Settings, file: str | None) -> None:
    out, line = Terminal(settings.language), AdminClient(settings)
    path = Path(file or ".")
    if path.is_dir():
        path /= f"{settings.name}-{datetime.now():%Y-%m-%d-%H%M%S}.zip"
    with new_file(path) as draft, out.working() as say:
        say(_("Gathering the database and everyone's files"))
        with line.stream("GET", "/school/backup") as response:
            draft.writelines(response.iter_bytes())
        with zipfile.ZipFile(draft, "a", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for own in _own_modules(settings.course):
                archive.write(own, _COURSE + own.relative_to(settings.course).as_posix())
    out.say(_("The backup is {path}. It holds personal data, so keep it private.", path=path))


@click.command()
@click.argument("file", metavar=gettext("FILE"))
@click.pass_obj
def restore_command(settings: Settings, file: str) -> None:
    out, line = Terminal(settings.language), AdminClient(settings)
    with open(file, "rb") as opened, out.working() as say:
        say(_("Restoring the database and everyone's files"))
        message = line.ask("PUT", "/school/backup", content=opened)["message"]
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if member.filename.startswith(_COURSE):
                member.filename = member.filename.removeprefix(_COURSE)
                if not os.path.lexists(settings.course / member.filename):
                    archive.extract(member, settings.course)
    out.say(message, "bold green")


def _own_modules(course: Path) -> Iterable[Path]:
    for path in sorted(course.rglob("*")):
        parts = path.relative_to(course).parts
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            yield path
