"""Writes Gradescope's results.json, which holds one submission and is shown to the learner."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from stoplab.batch.result import Learner, UploadResult, feedback_on
from stoplab.formats.terminal import printable
from stoplab.messages import _
from stoplab_grader.report import CheckResult, Status

RESULTS = "results.json"
GRADESCOPE_START = b'{\n  "extra_data": {\n    "grader": "stoplab"'
_MAX_NAME_LENGTH = 50


def gradescope_results(result: UploadResult, out_of: Decimal | None, everything: bool) -> bytes:
    """Return the file. Without `everything`, it explains only the first failing check."""
    report = result.report

    def test(check: CheckResult) -> dict[str, object]:
        if check.status is Status.SKIPPED:
            output = _("skipped").say(report.language)
        elif check.status is Status.FAILED and not everything and check is not report.first_failure:
            output = _("not yet").say(report.language)
        else:
            output = feedback_on(check, report)
        return {
            "name": check.title,
            "score": result.scaled(check.score, out_of),
            "max_score": result.scaled(check.max_score, out_of),
            "status": "passed" if check.status is Status.PASSED else "failed",
            "output": printable(output),
            "visibility": "visible",
        }

    reason = replace(result, warning=None).reason  # The warning is among the notes.
    marked = report.file and _("File marked: {name}", name=report.file).say(report.language)
    results: dict[str, object] = {
        "extra_data": {
            "grader": "stoplab",
            "module": report.module,
            "file": report.file,
            "seed": report.seed,
            "status": result.status,
        },
        "output": printable("\n".join(filter(None, (marked, reason, *report.notes)))),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
    }
    # With no mark there are no tests either, since an empty list of them adds up to 0.
    if report.score is not None:
        results["score"] = result.scaled(report.score, out_of)
        results["tests"] = [test(check) for check in report.checks]
    return json.dumps(results, indent=2).encode() + b"\n"


def folder_names(learners: Sequence[Learner]) -> list[str]:
    """Return a safe folder name for each learner, unique even where letter case is ignored."""
    names: dict[str, str] = {}
    for learner in learners:
        words = filter(None, (learner.name[:_MAX_NAME_LENGTH], (learner.id or "")[:20]))
        name = plain = re.sub(r"[^\w-]+", "_", "_".join(words)).strip("_-") or "_"
        copies = 1
        while name.casefold() in names:
            copies += 1
            name = f"{plain}-{copies}"
        names[name.casefold()] = name
    return [os.fsdecode(name.encode()) for name in names.values()]  # Any locale then writes UTF-8.
