"""Gives a `lab class` command its lab, and finds the class, learner or assignment meant."""

import json
from collections.abc import Callable, Sequence
from functools import wraps
from gettext import gettext
from pathlib import Path
from typing import Any

import click

from stoplab.cli.host.output_file import new_file
from stoplab.cli.terminal import Terminal
from stoplab.formats.validation import folded
from stoplab.hosting.admin_client import AdminClient
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

JsonObject = dict[str, Any]
SHORT_ID = 6
TIME = gettext("TIME")
class_argument = click.argument("class_name", metavar=gettext("CLASS"))
learner_argument = click.argument("learner", metavar=gettext("LEARNER"))
optional_learner_argument = click.argument("learner", required=False, metavar=gettext("[LEARNER]"))
module_argument = click.argument("module", metavar=gettext("MODULE"))
json_option = click.option("--json", "as_json", is_flag=True, help=gettext("Print only JSON."))
step_option = click.option(
    "--to-step", type=int, metavar="N", help=gettext("The module only as far as this step.")
)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help=gettext("Only show which marks it would move.")
)


class ClassContext:
    """Calls the lab about one class. Every `path` is relative to that class's own."""

    def __init__(self, settings: Settings, class_name: str) -> None:
        self.out, self.client = Terminal(settings.language), AdminClient(settings)
        self.school_class = self.find_class(class_name)
        self.path = f"/classes/{self.school_class['id']}"

    def get(self, path: str, **query: str) -> JsonObject:
        return self.client.ask("GET", self.path + path, params=query)

    def post(self, path: str, **fields: object) -> JsonObject:
        """Send a form. None and False are left out, as a browser leaves out an empty box."""
        form = {k: str(v) for k, v in fields.items() if v is not None and v is not False}
        return self.client.ask("POST", self.path + path, data=form)

    def submit(self, path: str, **fields: object) -> None:
        """Send a form, and show what it did."""
        self.show_answer(self.post(path, **fields))

    def show_answer(self, answer: JsonObject) -> None:
        self.out.say(answer["message"])
        for detail in answer.get("details", ()):
            self.out.say(detail, indent=2)
        self.out.rows([(learner, move, "") for learner, move in answer.get("moves", ())])

    def download(self, path: str, file: str | None, **query: str) -> None:
        """Save a reply in a new file. With no file, or with `-`, print it."""
        with self.client.stream("GET", self.path + path, params=query) as response:
            if not file or file == "-":
                click.echo(response.read(), nl=False)
                return
            with new_file(Path(file)) as opened:
                opened.writelines(response.iter_bytes())
        self.out.say(_("Written to {path}", path=file))

    def find_class(self, name: str) -> JsonObject:
        """Find a class. An archived one is found only if no other matches."""
        classes = [labelled(one) for one in self.client.ask("GET", "/classes")["classes"]]
        lists = [[one for one in classes if not one["is_archived"]], classes]
        return _find(lists, name, ("name", "code"), _("`lab class list` shows them."))

    def find_learner(self, name: str) -> JsonObject:
        """Find a learner. One who has left is found only if nobody in the class matches."""
        keys, listed = ("name", "email", "username", "login", "id_number"), self.get("/learners")
        advice = _("`lab class show` lists a class's learners.")
        return _find([listed["learners"], listed["leavers"]], name, (*keys, "label"), advice)

    def learner_path(self, name: str) -> str:
        return f"/learners/{self.find_learner(name)['id']}"

    def mark_path(self, learner: str, module: str, to_step: int | None) -> str:
        return f"{self.learner_path(learner)}/marks/{self.assignment_id(module, to_step)}"

    def assignment_id(self, module: str, to_step: int | None) -> str:
        listed = [a for a in self.get("/assignments")["assignments"] if a["module"] == module]
        found = [a for a in listed if to_step in (None, a["steps"])]
        if not found:
            raise InputError(_("That is not assigned here. `lab class show` says what is."))
        if len(found) > 1:
            raise InputError(_("That module is assigned more than once. Choose with --to-step."))
        return str(found[0]["id"])


def with_class(command: Callable[..., None]) -> Callable[..., None]:
    """Add the CLASS argument to a command, which gets a `ClassContext` in its place."""

    @wraps(command)
    def run(settings: Settings, /, class_name: str, **arguments: object) -> None:
        command(ClassContext(settings, class_name), **arguments)

    return class_argument(click.pass_obj(run))


def print_json(data: object) -> None:
    click.echo(json.dumps(data))


def labelled(school_class: JsonObject) -> JsonObject:
    facts = filter(None, (*school_class["teachers"], school_class["archived_on"]))
    label = f"{school_class['name']} ({', '.join(facts)})"
    return school_class | {"label": label}


def id_and_label(one: JsonObject) -> str:
    return f"{one['id'][:SHORT_ID]}  {one['label']}"


def _find(
    lists: Sequence[Sequence[JsonObject]], name: str, keys: Sequence[str], advice: Text
) -> JsonObject:
    """Return the only match in the first list that has any. The start of an id also matches."""
    wanted = folded(name)

    def matches(one: JsonObject) -> bool:
        by_id = len(wanted) >= SHORT_ID and one["id"].startswith(wanted)
        return by_id or wanted in (folded(one[key]) for key in keys if one[key])

    for listed in lists:
        found = list(filter(matches, listed))
        if len(found) == 1:
            return found[0]
        if found:
            text = _("Several are called {name}. Give one's id: {ids}")
            ids = "".join(f"\n  {id_and_label(one)}" for one in found)
            raise InputError(text.format(name=name, ids=ids))
    names = dict.fromkeys(one["name"] for listed in lists for one in listed)
    if near := [one for one in names if wanted in folded(one)]:
        advice = _("Did you mean {names}?", names=", ".join(near[:5]))
    raise InputError(Text.join(_("None is called {name}.", name=name), advice))
