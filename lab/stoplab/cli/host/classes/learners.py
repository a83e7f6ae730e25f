"""The `lab class` commands about who is in a class."""

import re
from collections.abc import Iterator, Sequence
from gettext import gettext

import click

from stoplab.cli.host.classes.context import (
    ClassContext,
    Facts,
    any_learner_argument,
    class_argument,
    dry_run_option,
    json_option,
    learner_argument,
    print_json,
)
from stoplab.cli.host.classes.preview import read_file
from stoplab.cli.terminal import Terminal
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import InputError

group = click.Group()
_ROWS, _TEXT = gettext("ROWS"), gettext("TEXT")


@group.command(
    "import",
    help=gettext("Add the people of a roster."),
    epilog=gettext("Where it is not certain who a row is, nothing is imported until you say."),
)
@class_argument
@click.argument("file", metavar=gettext("FILE"))
@click.option(
    "--same", multiple=True, metavar=_ROWS, help=gettext("These rows are who they seem to be.")
)
@click.option("--new", multiple=True, metavar=_ROWS, help=gettext("These rows are someone new."))
@click.pass_obj
def import_roster(
    settings: Settings, group: str, file: str, same: Sequence[str], new: Sequence[str]
) -> None:
    answers: dict[str, str] = {}
    for row, answer in (*_answers(same, "same"), *_answers(new, "new")):
        if answers.setdefault(f"row-{row}", answer) != answer:
            raise InputError(_("Row {row} has two answers. Give one.", row=row))
    desk, files = ClassContext(settings, group), {"file": ("roster", read_file(file))}
    saved = desk.line.ask("POST", f"{desk.path}/roster", files=files, data=answers)
    for note in saved["notes"]:
        desk.out.say(note, "yellow")
    desk.tell(saved)


def _answers(options: Sequence[str], answer: str) -> Iterator[tuple[int, str]]:
    for part in ",".join(options).split(",") if options else ():
        if not (found := re.fullmatch(r"([0-9]{1,5})(?:-([0-9]{1,5})|=(\w+))?", part.strip())):
            raise InputError(
                _("Give rows by their numbers, such as 2,5-9, and not {text}.", text=part)
            )
        for row in range(int(found[1]), int(found[2] or found[1]) + 1):
            yield row, found[3] or answer


@group.command(
    help=gettext("Make personal links."),
    epilog=gettext(
        "For all who have no password yet. With LEARNER, it resets that one's password."
    ),
)
@class_argument
@any_learner_argument
@click.option("--replace", is_flag=True, help=gettext("Also for those who have an unused link."))
@json_option
@click.pass_obj
def links(
    settings: Settings, group: str, learner: str | None, replace: bool, as_json: bool
) -> None:
    desk = ClassContext(settings, group)
    sheet = desk.post(
        f"{desk.learners_path(learner)}/reset" if learner else "/links", replace=replace
    )
    made = desk.line.ask("GET", sheet["sheet"])["links"]
    if as_json:
        print_json(made)
    else:
        show_links(desk.out, made)


def show_links(out: Terminal, made: Sequence[Facts]) -> None:
    for one in made:
        out.verbatim(f"{one['link']}  {one['name']}")


@group.command(
    help=gettext("Correct a learner's details."),
    epilog=gettext("With no option, it puts someone who joined by the code on the list."),
)
@class_argument
@learner_argument
@click.option("--name", metavar=_TEXT)
@click.option("--given-name", metavar=_TEXT)
@click.option("--surname", metavar=_TEXT)
@click.option("--email", metavar=_TEXT)
@click.option("--username", metavar=_TEXT)
@click.option("--id-number", metavar=_TEXT)
@click.pass_obj
def edit(settings: Settings, /, group: str, learner: str, **details: str | None) -> None:
    desk = ClassContext(settings, group)
    desk.decide(f"{desk.learners_path(learner)}/details", **details)


@group.command(help=gettext("Take a leaver out of a class. Their work and marks are kept."))
@class_argument
@learner_argument
@click.pass_obj
def remove(settings: Settings, group: str, learner: str) -> None:
    desk = ClassContext(settings, group)
    desk.decide(f"{desk.learners_path(learner)}/leave")


@group.command(help=gettext("Bring a leaver back."))
@class_argument
@learner_argument
@click.pass_obj
def readmit(settings: Settings, group: str, learner: str) -> None:
    desk = ClassContext(settings, group)
    desk.decide(f"{desk.learners_path(learner)}/return")


@group.command(help=gettext("Move a learner to another class, with their work and marks."))
@class_argument
@learner_argument
@click.argument("target", metavar=gettext("NEW-CLASS"))
@dry_run_option
@click.pass_obj
def move(settings: Settings, group: str, learner: str, target: str, dry_run: bool) -> None:
    desk = ClassContext(settings, group)
    path, to = desk.learners_path(learner), desk.class_called(target)["id"]
    desk.decide(f"{path}/move", to=to, dry_run=dry_run)


@group.command(
    help=gettext("Say that two learners are one person."),
    epilog=gettext("The sign-in of LEARNER stays, and gets the work of both and the listed place."),
)
@class_argument
@learner_argument
@click.argument("other", metavar=gettext("OTHER"))
@dry_run_option
@click.pass_obj
def merge(settings: Settings, group: str, learner: str, other: str, dry_run: bool) -> None:
    desk = ClassContext(settings, group)
    path, other_id = desk.learners_path(learner), desk.learner(other)["id"]
    desk.decide(f"{path}/merge", other=other_id, dry_run=dry_run)


@group.command(help=gettext("Undo a merge, or part a listed place from the wrong account."))
@class_argument
@learner_argument
@dry_run_option
@click.pass_obj
def unlink(settings: Settings, group: str, learner: str, dry_run: bool) -> None:
    desk = ClassContext(settings, group)
    desk.decide(f"{desk.learners_path(learner)}/unlink", dry_run=dry_run)


@group.command(help=gettext("Write all of one learner's data to a zip."))
@class_argument
@learner_argument
@click.argument("file", metavar=gettext("FILE"))
@click.pass_obj
def data(settings: Settings, group: str, learner: str, file: str) -> None:
    desk = ClassContext(settings, group)
    desk.fetch(f"{desk.learners_path(learner)}/data", file)
