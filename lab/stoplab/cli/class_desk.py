"""What `lab class` commands start from: the lab, and the class, learner or module that is meant."""

import json
from collections.abc import Sequence
from gettext import gettext
from typing import Any

import click

from stoplab.cli.terminal import Terminal
from stoplab.hosting.owner import OwnersLine
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab.typed import folded
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

Facts = dict[str, Any]
class_argument = click.argument("group", metavar=gettext("CLASS"))
learner_argument = click.argument("learner", metavar=gettext("LEARNER"))
module_argument = click.argument("module", metavar=gettext("MODULE"))
json_option = click.option("--json", "as_json", is_flag=True, help=gettext("Print only JSON."))
step_option = click.option(
    "--to-step", type=int, metavar="N", help=gettext("The module only as far as this step.")
)


class ClassDesk:
    def __init__(self, settings: Settings, name: str) -> None:
        self.out, self.line = Terminal(settings.language), OwnersLine(settings)
        classes = self.line.ask("GET", "/classes")["classes"]
        where = _("`lab class list` shows them.")
        self.facts = _one(classes, name, ("id", "name", "code"), where)
        self.path = f"/classes/{self.facts['id']}"

    def get(self, path: str) -> Facts:
        return self.line.ask("GET", self.path + path)

    def post(self, path: str, **fields: object) -> Facts:
        """Sends a form, in which a box that is not ticked is left out."""
        form = {k: str(v) for k, v in fields.items() if v is not None and v is not False}
        return self.line.ask("POST", self.path + path, data=form)

    def learner(self, name: str) -> Facts:
        keys = ("id", "name", "email", "username", "login", "id_number")
        where = _("`lab class show` lists a class's learners.")
        return _one(self.get("/learners")["learners"], name, keys, where)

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


def _one(listed: Sequence[Facts], name: str, keys: Sequence[str], where: Text) -> Facts:
    found = [one for one in listed if folded(name) in (folded(one[k]) for k in keys if one[k])]
    if len(found) == 1:
        return found[0]
    if found:
        ids = ", ".join(one["id"] for one in found)
        raise InputError(_("Several are called {name}. Give one's id: {ids}", name=name, ids=ids))
    if near := [one["name"] for one in listed if folded(name) in folded(one["name"])][:5]:
        where = _("Did you mean {names}?", names=", ".join(near))
    raise InputError(Text.join(_("None is called {name}.", name=name), where))
