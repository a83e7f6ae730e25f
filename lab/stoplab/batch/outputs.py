"""Checks the output files before anything is marked, and writes each result when it is known."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import IO

from stoplab.batch.gradescope import GRADESCOPE_START, gradescope_results
from stoplab.batch.junit import JUNIT_END, JUNIT_START, junit_suite
from stoplab.batch.result import UploadResult
from stoplab.batch.table import CSV_START, csv_head, csv_row, json_row
from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.runtime import Runtime


@dataclass(frozen=True)
class Outputs:
    """What the options of `lab grade` ask to be written."""

    csv: Path | None = None
    junit: Path | None = None
    gradescope: Sequence[Path] = ()  # One file for each upload. Missing folders are made.
    out_of: Decimal | None = None
    as_json: bool = False
    everything: bool = False


@contextmanager
def listing(
    file: IO[bytes], kind: str, out_of: Decimal | None
) -> Iterator[Callable[[UploadResult], None]]:
    """Yield a function that appends a result. The document is ended properly even on an error."""
    start, row, between, end = {
        "csv": (csv_head(out_of), csv_row, b"", b""),
        "json": (b"[\n", json_row, b",\n", b"\n]\n"),
        "junit": (JUNIT_START, lambda result, out_of: junit_suite(result), b"", JUNIT_END),
    }[kind]
    separator = b""

    def write(data: bytes) -> None:
        file.write(data)
        file.flush()  # A batch that is stopped then keeps the results that it has.

    def add(result: UploadResult) -> None:
        nonlocal separator
        write(separator + row(result, out_of))
        separator = between

    write(start)
    try:
        yield add
    finally:
        write(end)


@contextmanager
def result_files(outputs: Outputs) -> Iterator[Callable[[int, UploadResult], None]]:
    """Yield a function that writes a result to every file, given its index in the batch."""
    with ExitStack() as stack:
        listings = [
            stack.enter_context(listing(stack.enter_context(path.open("wb")), kind, outputs.out_of))
            for kind, path in (("csv", outputs.csv), ("junit", outputs.junit))
            if path
        ]

        def write(index: int, result: UploadResult) -> None:
            for add in listings:
                add(result)
            if outputs.gradescope:
                file = outputs.gradescope[index]
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(gradescope_results(result, outputs.out_of, outputs.everything))

        yield write


def check_outputs(outputs: Outputs, inputs: Sequence[Path], *, batch: bool) -> None:
    """Raise `InputError` if an output cannot be written or would do harm. Nothing is changed."""
    protected = {Path(os.path.realpath(path)) for path in inputs}
    taken: set[Path] = set()
    for path in filter(None, (outputs.csv, outputs.junit, *outputs.gradescope)):
        target = Path(os.path.realpath(path))
        makes_folders = path not in (outputs.csv, outputs.junit)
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
        try:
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
        except OSError as error:
            text = _(
                "{path} cannot be written ({reason}). Check that its folder exists, that you may "
                "write there, and that no other program has it open."
            )
            raise InputError(text.format(path=path, reason=error.strerror)) from error


def _is_ours(file: Path) -> bool:
    """Return whether a file is an earlier run's output or is empty, and so may be replaced."""
    with file.open("rb") as opened:
        start = opened.read(200)
    ours = not start or start.startswith((CSV_START, JUNIT_START, GRADESCOPE_START))
    return ours and not Runtime.of(file.name)
