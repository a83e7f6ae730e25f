"""Writes each result as soon as it is known, so that a batch which stops keeps what it has."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import IO

from stoplab.batch.destinations import Destinations
from stoplab.batch.gradescope import gradescope_results
from stoplab.batch.junit import JUNIT_END, JUNIT_START, junit_suite
from stoplab.batch.result import UploadResult
from stoplab.batch.table import csv_head, csv_row, json_row


@dataclass(frozen=True)
class Format:
    start: bytes
    row: Callable[[UploadResult], bytes]
    between: bytes = b""
    end: bytes = b""


def csv_format(out_of: Decimal | None) -> Format:
    return Format(csv_head(out_of), partial(csv_row, out_of=out_of))


def json_format(out_of: Decimal | None) -> Format:
    return Format(b"[\n", partial(json_row, out_of=out_of), b",\n", b"\n]\n")


@contextmanager
def listing(file: IO[bytes], form: Format) -> Iterator[Callable[[UploadResult], None]]:
    """Gives the function that adds a result. However it is left, the document is whole."""
    separator = b""

    def write(data: bytes) -> None:
        file.write(data)
        file.flush()

    def add(result: UploadResult) -> None:
        nonlocal separator
        write(separator + form.row(result))
        separator = form.between

    write(form.start)
    try:
        yield add
    finally:
        write(form.end)


@contextmanager
def result_files(
    where: Destinations, out_of: Decimal | None, *, everything: bool
) -> Iterator[Callable[[int, UploadResult], None]]:
    """Gives the function that writes a result, with its place in the batch, to every file."""
    junit = Format(JUNIT_START, junit_suite, end=JUNIT_END)
    with ExitStack() as stack:
        lists = [
            stack.enter_context(listing(stack.enter_context(path.open("wb")), form))
            for path, form in ((where.csv, csv_format(out_of)), (where.junit, junit))
            if path
        ]

        def write(place: int, result: UploadResult) -> None:
            for add in lists:
                add(result)
            if where.gradescope:
                file = where.gradescope[place]
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(gradescope_results(result, out_of, everything=everything))

        yield write
