"""`lab new` copies the template module into the owner's course folder."""

import re
import shlex
import shutil
from gettext import gettext

import click

from stoplab.bundle import course_folder
from stoplab.cli.terminal import Terminal
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import InputError

TEMPLATE = "_template"


@click.command(epilog=gettext("It goes in your own course folder, which LAB_COURSE can name."))
@click.argument("name", metavar=gettext("NAME"))
@click.pass_obj
def new_command(settings: Settings, name: str) -> None:
    if not re.fullmatch("[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > 40:
        raise InputError(
            _(
                "A module's name has up to 40 small letters, digits and hyphens, and starts with "
                "a letter. For example: count-retries"
            )
        )
    folder = settings.course / name
    for taken in (folder, course_folder() / name):
        if taken.exists():
            raise InputError(_("{path} already exists. Choose another name.", path=taken))
    template = course_folder() / TEMPLATE
    for file in template.rglob("*.*"):
        if "__pycache__" not in file.parts:
            copy = folder / file.relative_to(template)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)  # The mode is not copied: it may be read-only.
    out = Terminal(settings.language)
    out.say(_("Your module is in {path}", path=folder))
    out.say(_("It works as it is. Begin with module.toml."))
    out.say(_("This module is private: a learner can read it only once it has opened for them."))
    out.say()
    out.commands(
        (_("After each change"), shlex.join(["lab", "verify", str(folder), "--update"])),
        (_("To let anyone read it"), f"lab class publish {name}"),
        (_("To try it, inside the lab"), f"lab start {name}"),
    )
