"""Marks a right program and ten slips for each module, and counts the slips that are caught.

    python -m bench.slips [MODULE…]

A model wrote the programs in `programs/` from the lessons alone. Each slip is a list of edits, with
a model-labelled `name`: a mistake whose sentence is true of it. Read any other name by yourself.
"""

import sys
import tomllib
from collections import Counter
from functools import reduce
from pathlib import Path

from stoplab.bundle import course_folder
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.course.module import Module
from stoplab_grader.grading.grade import grade
from stoplab_grader.report import Report
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission

PROGRAMS = Path(__file__).with_name("programs")


def tally(module: Module) -> Counter[str]:
    written = tomllib.loads((PROGRAMS / f"{module.id}.toml").read_text(encoding="utf-8"))

    def report_on(edits: list[list[str]]) -> Report:
        source = reduce(lambda text, edit: text.replace(*edit), edits, written["right"])
        submission = Submission(entry=written["file"], files={written["file"]: source.encode()})
        report = grade(module, submission, ProcessSandbox(), 1, Language.EN)
        if report.error:
            sys.exit(report.error)
        return report

    counts = Counter({"right programs with full marks": int(not report_on([]).first_failure)})
    for slip in written["slips"]:
        report = report_on(slip["edits"])
        names = [mistake.id for mistake in report.mistakes]
        counts["slips"] += 1
        counts["lost marks"] += report.first_failure is not None
        counts["got their name"] += names == [slip["name"]]
        if names != [slip["name"]]:
            print(f"{module.id}: {report.score} points, named {names}: {slip['does']}")
    return counts


def main() -> None:
    course = load_course(course_folder())
    total: Counter[str] = Counter()
    for name in sys.argv[1:] or sorted(file.stem for file in PROGRAMS.glob("*.toml")):
        total.update(tally(course.module(name)))
    print(", ".join(f"{label}: {count}" for label, count in total.items()))


if __name__ == "__main__":
    main()
