"""Writes a result as a row of CSV or as JSON. The keys are the same in every language."""

import codecs
import json
from decimal import Decimal

from stoplab.batch.result import UploadResult
from stoplab.formats.spreadsheet import csv_of
from stoplab.formats.terminal import printable

CSV_START = codecs.BOM_UTF8 + b"name,id,score,max_score,"
_SCALED = ("scaled_score", "out_of")
_REST = ("status", "first_failing_step", "mistake", "reason", "seed", "late", "file")


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def csv_head(out_of: Decimal | None) -> bytes:
    return csv_of([("name", "id", "score", "max_score", *(_SCALED if out_of else ()), *_REST)])


def csv_row(result: UploadResult, out_of: Decimal | None) -> bytes:
    learner, report = result.learner, result.report
    failing = (f"{n}. {s.title}" for n, s in enumerate(report.steps, 1) if s.status == "failed")
    row = (
        learner.name,
        learner.id,
        report.score,
        report.max_score,
        *_scaled(result, out_of).values(),
        result.status,
        next(failing, None),
        report.mistakes[0].id if report.mistakes else None,
        result.reason,
        report.seed,
        "late" if learner.late else None,
        result.file,
    )
    cells = [one_line(cell) if isinstance(cell, str) else cell for cell in row]
    return csv_of([cells]).removeprefix(codecs.BOM_UTF8)


def json_row(result: UploadResult, out_of: Decimal | None) -> bytes:
    """Return the report as JSON, with the learner's details added."""
    learner = result.learner
    row = {
        "name": learner.name,
        "id": learner.id,
        "late": learner.late,
        **result.report.model_dump(),
        "file": printable(result.file),
        "status": result.status,
        "error": result.report.error and printable(result.report.error),
        **_scaled(result, out_of),
    }
    return json.dumps(row).encode()


def _scaled(result: UploadResult, out_of: Decimal | None) -> dict[str, float | None]:
    if out_of is None:
        return {}
    score = result.report.score
    scaled = None if score is None else result.scaled(score, out_of)
    return dict(zip(_SCALED, (scaled, float(out_of)), strict=True))
