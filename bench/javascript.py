"""Holds the warm Node to plain `node`, and times JavaScript against the same program in Python.

python -m bench.javascript same     # every case of every JavaScript program that we have
python -m bench.javascript speed    # the wait for a report in a lab on Docker
"""

import re
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from stoplab.bundle import course_folder
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.crashes.diagnosis import diagnose
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission
from stoplab_grader.trace import Ending, Trace

from bench.class_programs import HANGS, SLIPS, programs_of, slips_of
from bench.grader_service import SETTLING_SECONDS
from bench.throwaway import Throwaway, throwaway

PROGRAMS = Path(__file__).parents[1] / "tests" / "programs"
PYTHON, JAVASCRIPT = Runtime.PYTHON, Runtime.JAVASCRIPT
ROUNDS = 3
ENDLESS = {  # Each comes last in the solution of plan-and-stop.
    "calls for ever": ("while True: ask(PROMPT)", "(async () => { for (;;) await ask(PROMPT) })()"),
    "prints for ever": (
        "while True: print('again')",
        "setTimeout(() => { for (;;) console.log('again') }, 30)",
    ),
    "crashes every time": ("None.price", "process.on('exit', () => null.price)"),
    "spins": (HANGS[PYTHON][0], HANGS[JAVASCRIPT][0]),
}


def in_folder(folder: Path) -> Submission:
    files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    entry = next(name for name in files if name.startswith("agent."))
    return Submission(entry=entry, files={name: p.read_bytes() for name, p in files.items()})


@cache
def every_program() -> dict[str, tuple[str, Submission]]:
    """Return each JavaScript program by a name, with the module that it is for."""
    course, found = load_course(course_folder()), {}
    for module in (course.module(name) for name in SLIPS):
        for kind in ("starter", "part-done", "right", "mistake"):
            for number, source in enumerate(programs_of(module, JAVASCRIPT, kind), 1):
                submission = Submission.of_source(JAVASCRIPT, source)
                found[f"{module.id}/{kind}-{number}"] = module.id, submission
    for folder in sorted(PROGRAMS.glob("javascript/*/*")):
        found[f"{folder.parent.name}/{folder.name}"] = folder.parent.name, in_folder(folder)
    found["plan-and-stop/es-module"] = "plan-and-stop", in_folder(PROGRAMS / "es-module")
    second = (PROGRAMS / "second" / "spot_the_loop.js").read_text(encoding="utf-8")
    found["spot-the-loop/second"] = "spot-the-loop", Submission.of_source(JAVASCRIPT, second)
    return found


def behaviour(submission: Submission, trace: Trace) -> object:
    """Return all of a run that a mark or a report can depend on."""
    if trace.ending is not Ending.EXITED:  # How far it had come by then is chance.
        return trace.ending
    # Requests that are sent together arrive in any order, under plain `node` too.
    uses = sorted(str((u.method, u.path, u.query, u.sent, u.status)) for u in trace.uses)
    diagnosis = diagnose(trace, submission.entry, submission.files)
    told = re.sub(r"/tmp/\S+/project", "", repr(diagnosis))
    calls = [call.messages for call in trace.calls]
    return trace.lines, calls, uses, trace.exit_code, trace.crashed, told


def differences(name: str) -> tuple[int, list[str]]:
    """Return how many cases a program has, and those in which the two ways of running differ."""
    module, submission = every_program()[name]
    checks = load_course(course_folder()).module(module).checks
    cases = {case.id: case for check in checks for case in check.cases(1, Language.EN)}
    limits = Limits(total_seconds=3600)
    with (
        Program(submission, ProcessSandbox(), limits) as warm,
        Program(submission, ProcessSandbox(), limits, warm=False) as plain,
    ):
        return len(cases), [
            case.id
            for case in cases.values()
            if behaviour(submission, warm.run(case.scenario, case.variables))
            != behaviour(submission, plain.run(case.scenario, case.variables))
        ]


def compare_all() -> None:
    with ThreadPoolExecutor(2) as pool:
        found = dict(zip(every_program(), pool.map(differences, every_program()), strict=True))
    print(f"{len(found)} programs, {sum(count for count, _cases in found.values())} runs each way")
    if differing := {name: cases for name, (_count, cases) in found.items() if cases}:
        sys.exit(f"These differ: {differing}")


def pairs() -> dict[str, tuple[str, Submission, Submission]]:
    """Return programs that do the same in both languages, each with its module."""
    course, found = load_course(course_folder()), {}
    for module in (course.module(name) for name in SLIPS):
        right = [module.program(runtime, Language.EN) for runtime in Runtime]
        both = {
            "starter": [module.program(runtime, Language.EN, 0) for runtime in Runtime],
            "right": right,
            "right, with require": [right[0], f"const fs = require('node:fs');\n{right[1]}"],
            "right, with import": [right[0], f"import fs from 'node:fs';\n{right[1]}"],
        }
        slips = zip(slips_of(module, PYTHON), slips_of(module, JAVASCRIPT), strict=True)
        both |= {f"mistake {number}": list(slip) for number, slip in enumerate(slips, 1)}
        for name, ends in ENDLESS.items() if module.id == "plan-and-stop" else ():
            both[name] = [f"{start}\n{end}" for start, end in zip(right, ends, strict=True)]
        for name, (python, javascript) in both.items():
            sent = (
                Submission.of_source(PYTHON, python),
                Submission.of_source(JAVASCRIPT, javascript),
            )
            found[f"{module.id}, {name}"] = module.id, *sent
    return found


def time_all(lab: Throwaway) -> None:
    token = lab.enrol(1, *SLIPS)[0]

    def seconds(module: str, submission: Submission) -> float:
        time.sleep(SETTLING_SECONDS / 2)
        began = time.monotonic()
        lab.marked(token, lab.send(token, submission, module) or "")
        return time.monotonic() - began

    print("| Program | Python | JavaScript | Ratio |\n|---|---|---|---|")
    for name, (module, *both) in pairs().items():
        ours, theirs = (statistics.median(seconds(module, s) for _ in range(ROUNDS)) for s in both)
        print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] in ([], ["same"]):
        compare_all()
    if sys.argv[1:] in ([], ["speed"]):
        with throwaway() as throwaway_lab:
            time_all(throwaway_lab)
