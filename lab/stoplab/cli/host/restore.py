"""`lab restore` puts a backup into an empty lab, or one learner or class of it into any lab."""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from gettext import gettext
from pathlib import Path
from typing import IO
from urllib.parse import quote

import click

from stoplab.backup.reading import COURSE
from stoplab.cli.terminal import Terminal
from stoplab.hosting.admin_client import AdminClient
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

_NAME = gettext("NAME")


@click.command(epilog=gettext("With no FILE, it takes the newest in the lab's folder of backups."))
@click.argument("file", required=False, metavar=gettext("[FILE]"))
@click.option("--learner", metavar=_NAME, help=gettext("Bring back only this learner."))
@click.option("--class", "class_name", metavar=_NAME, help=gettext("Bring back only this class."))
@click.pass_obj
def restore_command(
    settings: Settings, file: str | None, learner: str | None, class_name: str | None
) -> None:
    out, client = Terminal(settings.language), AdminClient(settings)
    given = {"learner": learner, "class": class_name}
    # A terminal's bytes may be no text, which cannot be sent.
    part = {k: os.fsencode(v).decode(errors="replace") for k, v in given.items() if v is not None}
    with _opened(client, out, file, is_part=bool(part)) as backup:
        with out.working() as say:
            say(
                _("Reading the backup")
                if part
                else _("Restoring the database and everyone's files")
            )
            answer = client.ask("PUT", "/school/backup", params=part, content=backup)
        out.say(answer["message"], "bold green")
        out.rows([(whose, move, "") for whose, move in answer.get("moves", ())])
        if notes := answer.get("notes"):
            out.say(_("It holds everything except this:"), "yellow")
            for note in notes:
                out.say(note, "yellow", indent=2)
        if not part:
            _restore_modules(backup, settings.course)


@contextmanager
def _opened(
    client: AdminClient, out: Terminal, file: str | None, *, is_part: bool
) -> Iterator[IO[bytes]]:
    """Open a file, or fetch a backup from the lab's folder, which this user may not see."""
    folder = {} if file and os.path.lexists(file) else client.ask("GET", "/school/backups")
    listed = folder.get("backups", ())
    chosen = next((b for b in listed if (b["name"] == file if file else b["is_restorable"])), None)
    if not file and folder["unreadable"]:
        text = _("The lab may not read the newest backup. Give its path: {path}")
        raise InputError(text.format(path=Path(folder["folder"], folder["unreadable"][-1])))
    if chosen:
        out.say(f"{chosen['name']}: {chosen['about']}")
        with tempfile.TemporaryFile() as copy:
            with client.stream("GET", f"/school/backups/{quote(chosen['name'])}") as response:
                copy.writelines(response.iter_bytes())
            copy.seek(0)
            try:
                yield copy
            except InputError as error:
                others = [f"  {b['name']}: {b['about']}" for b in listed if b is not chosen]
                if not is_part or not others:
                    raise
                text = _("To try another backup, put its name after `lab restore`:")
                lines = (Text(line, line) for line in others)
                raise InputError(Text.join(error.text, text, *lines, separator="\n")) from error
    elif file:
        with open(file, "rb") as opened:
            yield opened
    else:
        text = _("{folder} holds no backup of a school in this lab. Give the backup's file.")
        raise InputError(text.format(folder=folder["folder"]))


def _restore_modules(backup: IO[bytes], course: Path) -> None:
    """The lab may only read this folder. No file in it is overwritten."""
    with zipfile.ZipFile(backup) as archive:
        for member in archive.infolist():
            name = member.filename.removeprefix(COURSE)
            if name not in ("", member.filename) and not os.path.lexists(course / name):
                member.filename = name
                try:
                    archive.extract(member, course)
                except OSError as error:
                    text = _(
                        "Your own modules could not be written to {path} ({reason}). Unzip the "
                        "backup's folder `course` into your folder of modules yourself."
                    )
                    raise InputError(text.format(path=course, reason=error.strerror)) from error
