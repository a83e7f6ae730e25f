"""`lab class preview` shows how a roster would be read. It needs no running lab."""

import json
import sys
from gettext import gettext
from pathlib import Path

import click
from rich.cells import cell_len

from stoplab.cli.terminal import Terminal
from stoplab.messages import _
from stoplab.roster.model import MAX_ROSTER_BYTES, Roster
from stoplab.roster.reading import read_roster
from stoplab.settings import Settings
from stoplab_grader.errors import InputError

_WIDEST_COLUMN = 40


@click.command(
    "preview",
    help=gettext("Show who is in a roster, and save nothing."),
    epilog=gettext(
        "FILE is CSV, xlsx, a name on each line, or an export of Moodle, Canvas or "
        "Google Classroom. Give - to paste the list."
    ),
)
@click.argument("file", metavar=gettext("FILE"))
@click.option("--json", "as_json", is_flag=True, help=gettext("Print only the people, as JSON."))
@click.pass_obj
def preview_command(settings: Settings, file: str, as_json: bool) -> None:
    errors = Terminal(settings.language, errors=True)
    if file == "-" and sys.stdin.isatty():
        errors.say(_("Paste the list. Then press Enter and Ctrl+D (on Windows, Ctrl+Z and Enter)."))
    roster = read_roster(read_file(file))
    if as_json:
        click.echo(json.dumps([person.model_dump() for person in roster.people]))
        _show_notes(errors, roster)
    else:
        _show_roster(Terminal(settings.language), roster)


def read_file(path: str) -> bytes:
    """Read a file, or standard input for `-`, up to one byte past what `read_roster` accepts.

    Raises `InputError` when it cannot be read.
    """
    if path == "-":
        return sys.stdin.buffer.read(MAX_ROSTER_BYTES + 1)
    try:
        if Path(path).is_dir():
            raise InputError(_("{path} is a folder. Give the roster's file.", path=path))
        with Path(path).open("rb") as file:
            return file.read(MAX_ROSTER_BYTES + 1)
    except OSError as error:
        text = _("{path} cannot be read ({reason}). Check its name and its permissions.")
        raise InputError(text.format(path=path, reason=error.strerror)) from error


def _show_roster(out: Terminal, roster: Roster) -> None:
    """Show the people as a table without its empty columns, and then the notes."""
    people = roster.people
    cells = {
        _("Row"): [str(person.row) for person in people],
        _("Name"): [person.name for person in people],
        _("Email"): [person.email or "" for person in people],
        _("Username"): [person.username or "" for person in people],
        _("Student number"): [person.id_number or "" for person in people],
        _("Canvas ID"): [person.canvas["ID"] if person.canvas else "" for person in people],
    }
    columns = [_padded([out.words(title), *rest]) for title, rest in cells.items() if any(rest)]
    for line in zip(*columns, strict=True):
        out.verbatim("  ".join(line))
    out.say()
    out.say(_("People in the roster: {count}.", count=len(people)), style="bold")
    _show_notes(out, roster)


def _padded(cells: list[str]) -> list[str]:
    width = min(max(map(cell_len, cells)), _WIDEST_COLUMN)
    return [cell + " " * (width - cell_len(cell)) for cell in cells]


def _show_notes(out: Terminal, roster: Roster) -> None:
    for note in roster.notes:
        out.say(note, style="yellow")
