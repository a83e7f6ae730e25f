"""`lab new` writes a small working module into the owner's course folder."""

import shlex
from gettext import gettext

import click

from stoplab.bundle import course_folder, template_files
from stoplab.cli.terminal import Terminal
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Language
from stoplab_grader.course.loader import check_name
from stoplab_grader.errors import InputError


@click.command(epilog=gettext("It goes in your own course folder, which LAB_COURSE can name."))
@click.argument("name", metavar=gettext("NAME"))
@click.option(
    "--language",
    type=click.Choice([*(language.value for language in Language), "both"]),
    help=gettext("The language of the module. By default, it is yours."),
)
@click.pass_obj
def new_command(settings: Settings, name: str, language: str | None) -> None:
    check_name(name)
    folder = settings.course / name
    for taken in (folder, course_folder() / name):
        if taken.exists():
            raise InputError(_("{path} already exists. Choose another name.", path=taken))
    languages = list(Language) if language == "both" else [Language(language or settings.language)]
    for path, content in template_files(languages).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    out = Terminal(settings.language)
    out.say(_("Your module is in {path}", path=folder))
    out.say(_("It works as it is. Begin with module.toml."))
    out.say(_("This module is private: a learner can read it only once it has opened for them."))
    out.say()
    out.commands(
        (_("After each change"), shlex.join(["lab", "verify", str(folder)])),
        (_("To let anyone read it"), f"lab class publish {name}"),
        (_("To try it, inside the lab"), f"lab start {name}"),
    )
