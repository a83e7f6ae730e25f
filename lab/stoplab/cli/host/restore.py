"""`lab restore` puts a backup into an empty lab. It overwrites no file of a module."""

import os
import zipfile
from gettext import gettext

import click

from stoplab.cli.host.backup import COURSE_FOLDER
from stoplab.cli.terminal import Terminal
from stoplab.hosting.admin_client import AdminClient
from stoplab.messages import _
from stoplab.settings import Settings


@click.command()
@click.argument("file", metavar=gettext("FILE"))
@click.pass_obj
def restore_command(settings: Settings, file: str) -> None:
    out, client = Terminal(settings.language), AdminClient(settings)
    with open(file, "rb") as opened, out.working() as say:
        say(_("Restoring the database and everyone's files"))
        message = client.ask("PUT", "/school/backup", content=opened)["message"]
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if member.filename.startswith(COURSE_FOLDER):
                member.filename = member.filename.removeprefix(COURSE_FOLDER)
                if not os.path.lexists(settings.course / member.filename):
                    archive.extract(member, settings.course)
    out.say(message, "bold green")
