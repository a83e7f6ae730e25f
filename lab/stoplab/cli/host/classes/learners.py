"""The `lab class` commands about who is in a class."""

import re
from collections.abc import Iterator, Sequence
from gettext import gettext

import click

from stoplab.cli.host.classes.context import (
    ClassContext,
    JsonObject,
    class_argument,
    dry_run_option,
    json_option,
    learner_argument,
    optional_learner_argument,
    print_json,
    with_class,
)
from stoplab.cli.host.classes.preview import read_file
from stoplab.cli.terminal import Terminal
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import InputError

subcommands = click.Group()
_ROWS, _TEXT = gettext("ROWS"), gettext("TEXT")


@subcommands.command(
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
    settings: Settings, class_name: str, file: str, same: Sequence[str], new: Sequence[str]
) -> None:
    answers: dict[str, str] = {}
    for row, answer in (*_answers(same, "same"), *_answers(new, "new")):
        if answers.setdefault(f"row-{row}", answer) != answer:
            raise InputError(_("Row {row} has two answers. Give one.", row=row))
    context, files = ClassContext(settings, class_name), {"file": ("roster", read_file(file))}
    saved = context.client.ask("POST", f"{context.path}/roster", files=files, data=answers)
    for note in saved["notes"]:
        context.out.say(note, "yellow")
    context.show_answer(saved)


def _answers(options: Sequence[str], answer: str) -> Iterator[tuple[int, str]]:
    """Yield each row of a list such as `2,5-9` with `answer`, or for `3=ID` with that id."""
    for part in ",".join(options).split(",") if options else ():
        if not (found := re.fullmatch(r"([0-9]{1,5})(?:-([0-9]{1,5})|=(\w+))?", part.strip())):
            text = _("Give rows by their numbers, such as 2,5-9, and not {text}.", text=part)
            raise InputError(text)
        for row in range(int(found[1]), int(found[2] or found[1]) + 1):
            yield row, found[3] or answer


@subcommands.command(
    help=gettext("Make personal links."),
    epilog=gettext(
        "For all who have no password yet. With LEARNER, it resets that one's password."
    ),
)
@with_class
@optional_learner_argument
@click.option("--replace", is_flag=True, help=gettext("Also for those who have an unused link."))
@json_option
def links(context: ClassContext, learner: str | None, replace: bool, as_json: bool) -> None:
    path = f"{context.learner_path(learner)}/reset" if learner else "/links"
    sheet = context.post(path, replace=replace)["sheet"]
    made = context.client.ask("GET", sheet)["links"]
    if as_json:
        print_json(made)
    else:
        show_links(context.out, made)


def show_links(out: Terminal, made: Sequence[JsonObject]) -> None:
    for one in made:
        out.verbatim(f"{one['link']}  {one['name']}")


@subcommands.command(
    help=gettext("Correct a learner's details."),
    epilog=gettext("With no option, it puts someone who joined by the code on the list."),
)
@with_class
@learner_argument
@click.option("--name", metavar=_TEXT)
@click.option("--given-name", metavar=_TEXT)
@click.option("--surname", metavar=_TEXT)
@click.option("--email", metavar=_TEXT)
@click.option("--username", metavar=_TEXT)
@click.option("--id-number", metavar=_TEXT)
def edit(context: ClassContext, learner: str, **details: str | None) -> None:
    context.submit(f"{context.learner_path(learner)}/details", **details)


@subcommands.command(help=gettext("Take a leaver out of a class. Their work and marks are kept."))
@with_class
@learner_argument
def remove(context: ClassContext, learner: str) -> None:
    context.submit(f"{context.learner_path(learner)}/leave")


@subcommands.command(help=gettext("Bring a leaver back."))
@with_class
@learner_argument
def readmit(context: ClassContext, learner: str) -> None:
    context.submit(f"{context.learner_path(learner)}/return")


@subcommands.command(help=gettext("Move a learner to another class, with their work and marks."))
@with_class
@learner_argument
@click.argument("target", metavar=gettext("NEW-CLASS"))
@dry_run_option
def move(context: ClassContext, learner: str, target: str, dry_run: bool) -> None:
    path, to = context.learner_path(learner), context.find_class(target)["id"]
    context.submit(f"{path}/move", to=to, dry_run=dry_run)


@subcommands.command(
    help=gettext("Say that two learners are one person."),
    epilog=gettext("The sign-in of LEARNER stays, and gets the work of both and the listed place."),
)
@with_class
@learner_argument
@click.argument("other", metavar=gettext("OTHER"))
@dry_run_option
def merge(context: ClassContext, learner: str, other: str, dry_run: bool) -> None:
    path, other_id = context.learner_path(learner), context.find_learner(other)["id"]
    context.submit(f"{path}/merge", other=other_id, dry_run=dry_run)


@subcommands.command(help=gettext("Undo a merge, or part a listed place from the wrong account."))
@with_class
@learner_argument
@dry_run_option
def unlink(context: ClassContext, learner: str, dry_run: bool) -> None:
    context.submit(f"{context.learner_path(learner)}/unlink", dry_run=dry_run)


@subcommands.command(help=gettext("Write all of one learner's data to a zip."))
@with_class
@learner_argument
@click.argument("file", metavar=gettext("FILE"))
def data(context: ClassContext, learner: str, file: str) -> None:
    context.download(f"{context.learner_path(learner)}/data", file)
