"""Where results are to go, and the proof, before anything is marked, that they can go there."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from stoplab.batch.gradescope import GRADESCOPE_START
from stoplab.batch.junit import JUNIT_START
from stoplab.batch.table import CSV_START
from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.runtime import Runtime


@dataclass(frozen=True)
class Destinations:
    csv: Path | None
    junit: Path | None
    gradescope: Sequence[Path]
    """A file for each submission, or none. Their folders are made as they are needed."""


def check_destinations(where: Destinations, inputs: Sequence[Path], *, batch: bool) -> None:
    """Raises `InputError`, and leaves everything as it was."""
    protected = set(map(_real, inputs))
    taken: set[Path] = set()
    for path in filter(None, (where.csv, where.junit, *where.gradescope)):
        target, makes_folders = _real(path), path not in (where.csv, where.junit)
        among_inputs = not protected.isdisjoint((target, *target.parents))
        if not taken.isdisjoint((target, *target.parents)):
            raise InputError(
                _("Two outputs would go to {path}. Give each a name of its own.", path=path)
            )
        taken.add(target)
        if among_inputs and makes_folders and batch:  # The next run would take it for a learner's.
            raise InputError(
                _("{path} would be among the submissions. Choose a folder outside them.", path=path)
            )
        with _writing(path):
            if among_inputs and target.is_file() and not _is_ours(target):
                raise InputError(
                    _(
                        "{path} is among the files to be marked, so it is not overwritten. "
                        "Choose another name.",
                        path=path,
                    )
                )
            if not path.exists():
                folder = next(p for p in target.parents if p.exists() or not makes_folders)
                tempfile.TemporaryFile(dir=folder).close()
            elif not path.is_fifo():  # Opening and closing a pipe would end its reader.
                path.open("ab").close()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            _(
                "{path} cannot be written ({reason}). Check that its folder exists, that you may "
                "write there, and that no other program has it open.",
                path=path,
                reason=error.strerror,
            )
        ) from error


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_ours(file: Path) -> bool:
    """An earlier run's output may be replaced, and so may a file that was made ready for one."""
    with file.open("rb") as opened:
        start = opened.read(200)
    ours = not start or start.startswith((CSV_START, JUNIT_START, GRADESCOPE_START))
    return ours and not Runtime.of(file.name)
