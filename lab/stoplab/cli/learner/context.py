"""What a learner's commands start from: the lab, the module that they mean, and its program."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from gettext import gettext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stoplab.guest.client import Client, WorkspaceConfig
from stoplab.guest.project import main_file
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.files import entry_at

if TYPE_CHECKING:
    from stoplab.api.schemas import CourseView, ModuleView
    from stoplab.cli.terminal import Terminal

module_argument = click.argument("module", required=False, metavar=gettext("[MODULE]"))
file_argument = click.argument("file", required=False, metavar=gettext("[FILE]"))


@dataclass(frozen=True)
class Target:
    module: str
    entry: Path
    replay: Callable[[str], str]
    """Gives the command that replays a case with this same program."""


class LearnerContext:
    def __init__(self, settings: Settings) -> None:
        self._language = settings.language
        self.client = Client(find_workspace(settings), settings.language)
        self.project = self.client.workspace.project
        self._listed = json.loads(self.client.ask("GET", "/modules"))
        self.ids: list[str] = [module["id"] for module in self._listed["modules"]]

    # These two load their libraries late, so that a check is being marked meanwhile.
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
        """The named one, or the one whose folder we are in, or the one last worked on."""
        known = [*self.ids, *self._listed["broken"]]
        if name is None:
            here = [one for one in known if self._is_in(self.project / one)]
            name = here[0] if here else self._listed["current"]
        if name is None:
            raise InputError(
                _(
                    "You have not begun a module. Run: lab start {name}",
                    name=next(iter(known), "plan-and-stop"),
                )
            )
        name = name.rstrip("/")  # As the shell completes a folder's name.
        if name not in known:
            from difflib import get_close_matches

            raise InputError(
                _(
                    "There is no module called {name}. Did you mean {names}?",
                    name=name,
                    names=", ".join(get_close_matches(name, self.ids) or self.ids),
                )
            )
        return name

    def target(self, name: str | None, file: str | None) -> Target:
        """The program meant by `[MODULE] [FILE]`. A file may also be given alone."""
        if name and file is None and (Runtime.of(name) or Path(name).is_file() or name == "."):
            name, file = None, name
        module = self._id_of(name)
        if file is None:
            entry = main_file(self.project, module)
        else:
            beside = self.project / module / file
            entry = entry_at(beside if beside.exists() and not Path(file).exists() else Path(file))
        words = ["lab", "run", module, *([as_argument(file)] if file else []), "--case"]
        return Target(module, entry, lambda case: shlex.join([*words, case]))

    def go_to(self, folder: Path) -> str | None:
        """The command that enters a folder, unless we are in it."""
        if self._is_in(folder):
            return None
        if folder.is_relative_to(Path.home()):
            return f"cd ~/{shlex.quote(str(folder.relative_to(Path.home())))}"
        return f"cd {shlex.quote(str(folder))}"

    @staticmethod
    def _is_in(folder: Path) -> bool:
        return Path.cwd().is_relative_to(folder.resolve())


def as_argument(path: str) -> str:
    """A path that no command takes for an option."""
    return f"./{path}" if path.startswith("-") else path


def find_workspace(settings: Settings) -> WorkspaceConfig:
    """The one that this command runs in, or that of the lab that is running without Docker."""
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
