"""`lab backup` downloads the lab's backup, and adds the owner's own modules to it."""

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

COURSE_FOLDER = "course/"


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
        with zipfile.ZipFile(draft, "a", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for own in _module_files(settings.course):
                archive.write(own, COURSE_FOLDER + own.relative_to(settings.course).as_posix())
    out.say(_("The backup is {path}. It holds personal data, so keep it private.", path=path))


def _module_files(course: Path) -> Iterable[Path]:
    for path in sorted(course.rglob("*")):
        parts = path.relative_to(course).parts
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            yield path
