"""What `lab class` commands start from: the lab, and the class, learner or module that is meant."""

import json
from collections.abc import Sequence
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

Facts = dict[str, Any]
SHORT_ID = 6
TIME = gettext("TIME")
class_argument = click.argument("group", metavar=gettext("CLASS"))
learner_argument = click.argument("learner", metavar=gettext("LEARNER"))
any_learner_argument = click.argument("learner", required=False, metavar=gettext("[LEARNER]"))
module_argument = click.argument("module", metavar=gettext("MODULE"))
json_option = click.option("--json", "as_json", is_flag=True, help=gettext("Print only JSON."))
step_option = click.option(
    "--to-step", type=int, metavar="N", help=gettext("The module only as far as this step.")
)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help=gettext("Only show which marks it would move.")
)


class ClassContext:
    def __init__(self, settings: Settings, name: str) -> None:
        self.out, self.line = Terminal(settings.language), AdminClient(settings)
        self.facts = self.class_called(name)
        self.path = f"/classes/{self.facts['id']}"

    def get(self, path: str, **query: str) -> Facts:
        return self.line.ask("GET", self.path + path, params=query)

    def post(self, path: str, **fields: object) -> Facts:
        """Sends a form, in which a box that is not ticked is left out."""
        form = {k: str(v) for k, v in fields.items() if v is not None and v is not False}
        return self.line.ask("POST", self.path + path, data=form)

    def decide(self, path: str, **fields: object) -> None:
        """Sends a form, and says what it did."""
        self.tell(self.post(path, **fields))

    def tell(self, answer: Facts) -> None:
        self.out.say(answer["message"])
        self.out.rows([(learner, move, "") for learner, move in answer.get("moves", ())])

    def fetch(self, path: str, file: str | None, **query: str) -> None:
        with self.line.stream("GET", self.path + path, params=query) as response:
            if not file or file == "-":
                click.echo(response.read(), nl=False)
                return
            with new_file(Path(file)) as opened:
                opened.writelines(response.iter_bytes())
        self.out.say(_("Written to {path}", path=file))

    def class_called(self, name: str) -> Facts:
        classes = self.line.ask("GET", "/classes")["classes"]
        listed = [one | {"label": class_label(one)} for one in classes]
        return _one([listed], name, ("name", "code"), _("`lab class list` shows them."))

    def learner(self, name: str) -> Facts:
        """A leaver is meant only where nobody in the class answers to that name."""
        keys, listed = ("name", "email", "username", "login", "id_number"), self.get("/learners")
        where = _("`lab class show` lists a class's learners.")
        return _one([listed["learners"], listed["leavers"]], name, (*keys, "label"), where)

    def learners_path(self, name: str) -> str:
        return f"/learners/{self.learner(name)['id']}"

    def marks_path(self, learner: str, module: str, to_step: int | None) -> str:
        return f"{self.learners_path(learner)}/marks/{self.assignment(module, to_step)}"

    def assignment(self, module: str, to_step: int | None) -> str:
        listed = [a for a in self.get("/assignments")["assignments"] if a["module"] == module]
        found = [a for a in listed if to_step in (None, a["steps"])]
        if not found:
            raise InputError(_("That is not assigned here. `lab class show` says what is."))
        if len(found) > 1:
            raise InputError(_("That module is assigned more than once. Choose with --to-step."))
        return str(found[0]["id"])


def print_json(data: object) -> None:
    click.echo(json.dumps(data))


def class_label(facts: Facts) -> str:
    return f"{facts['name']} ({', '.join(facts['teachers'])})"


def _one(groups: Sequence[Sequence[Facts]], name: str, keys: Sequence[str], where: Text) -> Facts:
    """From the first of `groups` that has any. The start of an id will do."""
    wanted = folded(name)

    def answers(one: Facts) -> bool:
        by_id = len(wanted) >= SHORT_ID and one["id"].startswith(wanted)
        return by_id or wanted in (folded(one[key]) for key in keys if one[key])

    found = next(filter(None, (list(filter(answers, group)) for group in groups)), [])
    if len(found) == 1:
        return found[0]
    if found:
        ids = "".join(f"\n  {one['id'][:SHORT_ID]}  {one['label']}" for one in found)
        raise InputError(_("Several are called {name}. Give one's id: {ids}", name=name, ids=ids))
    if near := [one["name"] for group in groups for one in group if wanted in folded(one["name"])]:
        where = _("Did you mean {names}?", names=", ".join(near[:5]))
    raise InputError(Text.join(_("None is called {name}.", name=name), where))
