"""Gives a learner's command its lab, and works out which module and program are meant."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from gettext import gettext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stoplab.guest.client import Client, WorkspaceConfig
from stoplab.guest.project import main_file
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.disk import entry_at, read_program
from stoplab_grader.submission.sending import Sent

if TYPE_CHECKING:
    from stoplab.api.schemas import CourseView, ModuleView
    from stoplab.cli.terminal import Terminal

module_argument = click.argument("module", required=False, metavar=gettext("[MODULE]"))
file_argument = click.argument("file", required=False, metavar=gettext("[FILE]"))


def runtime_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add `--python` and `--js`. The command's `runtime` is None if neither is given."""
    python = click.option("--python", "runtime", flag_value="python", help=gettext("In Python."))
    js = click.option("--js", "runtime", flag_value="javascript", help=gettext("In JavaScript."))
    return python(js(command))


@dataclass(frozen=True)
class Target:
    """The program that a command works on."""

    module: str
    entry: Path
    replay: Callable[[str], str]
    """Returns the command that replays a case with this same program."""


class LearnerContext:
    def __init__(self, settings: Settings) -> None:
        self._language = settings.language
        self.client = Client(find_workspace(settings), settings.language)
        self.project = self.client.workspace.project
        self._listed = json.loads(self.client.ask("GET", "/modules"))
        self.ids: list[str] = [module["id"] for module in self._listed["modules"]]

    # These two import their libraries late, so that `lab check` can send its attempt first.
    @cached_property
    def course(self) -> CourseView:
        from stoplab.api.schemas import CourseView

        return CourseView.model_validate(self._listed)

    @cached_property
    def out(self) -> Terminal:
        from stoplab.cli.terminal import Terminal

        return Terminal(self._language)

    def module(self, name: str | None) -> ModuleView:
        if (name := self._id_of(name)) not in self.ids:
            raise LabError(Text(self.course.broken[name], self.course.broken[name]))
        return self.course.modules[self.ids.index(name)]

    def _id_of(self, name: str | None) -> str:
        """Return the named module's id, or else the current folder's, or else the latest one's."""
        known = [*self.ids, *self._listed["broken"]]
        if name is None:
            here = [one for one in known if is_inside(self.project / one)]
            name = here[0] if here else self._listed["current"]
        if name is None:
            first = next(iter(known), "plan-and-stop")
            raise InputError(_("You have not begun a module. Run: lab start {name}", name=first))
        name = name.rstrip("/")  # The shell adds a slash when it completes a folder's name.
        if name not in known:
            from difflib import get_close_matches

            text = _("There is no module called {name}. Did you mean {names}?")
            names = ", ".join(get_close_matches(name, self.ids) or self.ids)
            raise InputError(text.format(name=name, names=names))
        return name

    def target(self, name: str | None, file: str | None) -> Target:
        """Return the program that `[MODULE] [FILE]` means. A file may also be given alone."""
        if name and file is None and (Runtime.of(name) or Path(name).is_file() or name == "."):
            name, file = None, name
        module = self._id_of(name)
        named = next((one["main"] for one in self._listed["modules"] if one["id"] == module), None)
        if file is None:
            entry = main_file(self.project, module, named)
        else:
            beside = self.project / module / file
            given = beside if beside.exists() and not Path(file).exists() else Path(file)
            entry = entry_at(given, set(self.ids) - {module}, named)
        words = ["lab", "run", module, *([as_argument(file)] if file else []), "--case"]
        return Target(module, entry, lambda case: shlex.join([*words, case]))

    def submission(self, target: Target) -> Sent:
        """Read the program's files as they are sent, without other modules' folders."""
        return read_program(target.entry, set(self.ids) - {target.module})[1]


def with_context(command: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a command so that it gets a `LearnerContext` as its first argument."""

    @wraps(command)
    def run(settings: Settings, /, **arguments: object) -> Any:
        return command(LearnerContext(settings), **arguments)

    return click.pass_obj(run)


def start_command_for(module: str, runtime: Runtime | None) -> str:
    return f"lab start {module} --js" if runtime is Runtime.JAVASCRIPT else f"lab start {module}"


def is_inside(folder: Path) -> bool:
    return Path.cwd().is_relative_to(folder.resolve())


def as_argument(path: str) -> str:
    """Return the path in a form that no command can mistake for an option."""
    return f"./{path}" if path.startswith("-") else path


def find_workspace(settings: Settings) -> WorkspaceConfig:
    """Return the workspace that this command runs in, or that of a lab without Docker."""
    if settings.url:
        return WorkspaceConfig(
            settings.url,
            settings.ai_url,
            settings.project,
            lambda: settings.token or settings.token_file.read_text(),
        )
    from stoplab.hosting import local  # It loads httpx, which a workspace need not wait for.

    if lab := local.running(settings):
        return WorkspaceConfig(
            lab.url, lab.ai_url, Path(lab.project), (settings.data / "token").read_text
        )
    raise InputError(
        _("This command works inside your lab. Start it with `lab up`; enter it with `lab shell`.")
    )
