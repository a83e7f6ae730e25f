"""The commands of a case that places files, or runs more than the program once."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath

from pydantic import Field, field_validator

from stoplab_ai.frozen import Frozen
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _
from stoplab_grader.trace import Ending, Trace

Files = Mapping[str, bytes]
_CACHE = "__pycache__"


class Command(Frozen):
    """One run in a copy of the learner's folder. By default it runs their main file."""

    program: str | None = None
    """Another program to run, such as `python`."""
    arguments: tuple[str, ...] = ()
    files: dict[str, str | None] = Field(default_factory=dict)
    """The texts to place first, by path and in order. None removes a file or a whole folder."""
    variables: dict[str, str] = Field(default_factory=dict)
    """These are added to the case's, for this run alone."""
    may_fail: bool = False
    """An error that ends the run is left to the expectations, and does not count as a crash."""

    @field_validator("files")
    @classmethod
    def _stay_inside(cls, files: dict[str, str | None]) -> dict[str, str | None]:
        if outside := [path for path in files if not is_inside(path)]:
            text = _("Give a path such as data/prices.csv, and not {path}.", path=repr(outside[0]))
            raise MisuseError(text)
        return files

    def words(self, main: Sequence[str]) -> list[str]:
        """Return the command line, given the one that starts the learner's main file."""
        return [*([self.program] if self.program else main), *self.arguments]

    def placed_among(self, files: Files) -> dict[str, bytes]:
        """Return the folder as the run finds it. A placed file displaces whatever is in its way."""
        folder = dict(files)
        for path, text in self.files.items():
            folder = {name: data for name, data in folder.items() if not _collide(name, path)}
            folder |= {} if text is None else {path: text.encode()}
        return folder


def is_inside(path: str) -> bool:
    return "\0" not in path and all(part not in ("", ".", "..") for part in path.split("/"))


def run_in_turn(
    commands: Sequence[Command],
    files: Files,
    main: Sequence[str],
    run: Callable[[Command, Files], Trace],
) -> Trace:
    """Run each command on the files that the one before it left, until one ends badly."""
    runs: list[Trace] = []
    for command in commands:
        found = command.placed_among(files)
        trace = run(command, found)
        files = trace.files
        changed = (name for name in {*found, *files} if found.get(name) != files.get(name))
        facts = {
            "command": shlex.join(command.words(main)),
            "placed": tuple(path for path, text in command.files.items() if text is not None),
            "changed": tuple(sorted(name for name in changed if _CACHE not in name.split("/"))),
            "may_fail": command.may_fail,
        }
        runs.append(trace := trace.model_copy(update=facts))
        if trace.ending is not Ending.EXITED or trace.crashed:
            break
    return runs[-1].model_copy(update={"earlier": tuple(runs[:-1])})


def _collide(one: str, other: str) -> bool:
    return PurePosixPath(one).is_relative_to(other) or PurePosixPath(other).is_relative_to(one)
