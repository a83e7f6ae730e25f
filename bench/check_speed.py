"""Times `lab check` and check50 on the same right plan-and-stop program.

    python -m bench.check_speed PATH-OF-CHECK50 [--grader-only]

Ours is `docker exec … lab check` in a throw-away lab, timed from the host. `--grader-only` times
`/grade` of a grader service alone.

check50 runs offline, with its default parallelism and no isolation. It has one independent check
for each of the module's cases, with the same scenario from `lab ai`, and looks for the result line.
Its programs run on this Python and this machine's Node, and ours on the sandbox's.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx

from stoplab.bundle import course_folder
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.course.module import Module
from stoplab_grader.report import Report
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission

from bench.grader_service import SETTLING_SECONDS, grader_service, timed_report
from bench.serving import serving
from bench.throwaway import MODULE, throwaway

PROGRAMS = Path(__file__).parents[1] / "tests" / "programs"
CHECK = '''
@check50.check()
def case_{number}():
    """{name}"""
    variables = dict(OPENAI_BASE_URL={url!r}, OPENAI_API_KEY="lab", OPENAI_MODEL="lab")
    program = check50.run(os.environ["PROGRAM"], env=variables)
    program.stdout({result!r}, timeout=60).exit(0, timeout=60)
'''


def programs(module: Module) -> dict[str, Submission]:
    python, javascript = Runtime.PYTHON, Runtime.JAVASCRIPT
    sources = {
        "urllib": (python, module.program(python, Language.EN)),
        "httpx": (python, (PROGRAMS / "httpx" / "agent.py").read_text(encoding="utf-8")),
        "openai": (python, (PROGRAMS / "sdk" / "agent.py").read_text(encoding="utf-8")),
        "javascript": (javascript, module.program(javascript, Language.EN)),
    }
    return {name: Submission.of_source(*source) for name, source in sources.items()}


def write_checks(module: Module, ai: str, folder: Path) -> int:
    """Write the checks for check50, and return how many cases they have."""
    cases = {case.id: case for check in module.checks for case in check.cases(1, Language.EN)}
    source = "import os\nimport check50\n"
    for number, case in enumerate(cases.values()):
        scenario = case.scenario.model_dump(mode="json", exclude_defaults=True)
        posted = httpx.post(f"{ai}/scenarios", json=scenario, trust_env=False).raise_for_status()
        stated = [line for line in case.expected.en.splitlines() if line.startswith("Result: ")]
        result = stated[0].rstrip("s") if stated else "Result: "
        url = posted.json()["base_url"]
        source += CHECK.format(number=number, name=case.id, url=url, result=result)
    (folder / "__init__.py").write_text(source)
    (folder / ".cs50.yaml").write_text("check50: true\n")
    return len(cases)


def time_check50(check50: str, checks: Path, cases: int, submission: Submission) -> float:
    interpreter = sys.executable if submission.runtime is Runtime.PYTHON else "node"
    variables = os.environ | {"PROGRAM": f"{interpreter} {submission.entry}"}
    command = [check50, "--dev", str(checks), "--output", "json", "--log-level", "error"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, submission.entry).write_bytes(submission.files[submission.entry])
        started = time.perf_counter()
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        seconds = time.perf_counter() - started
    if done.returncode or sum(r["passed"] for r in json.loads(done.stdout)["results"]) != cases:
        sys.exit(f"check50 did not pass every case:\n{done.stdout}{done.stderr}")
    return seconds


def time_lab_check(container: str, submission: Submission) -> tuple[float, Report]:
    inside = ["docker", "exec", "--interactive", container]
    folder = subprocess.check_output([*inside, "mktemp", "-d"], input="", text=True).strip()
    path = f"{folder}/{submission.entry}"
    try:
        subprocess.check_output([*inside, "tee", path], input=submission.files[submission.entry])
        command = ["docker", "exec", container, "lab", "check", MODULE, path]
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        if done.returncode:
            sys.exit(f"`lab check` did not give full marks:\n{done.stdout}{done.stderr}")
        # What is timed is what a learner reads. The number of cases is only in the JSON.
        return seconds, Report.model_validate_json(subprocess.check_output([*command, "--json"]))
    finally:
        subprocess.run([*inside, "rm", "-r", folder], input=b"")


def time_ours(
    mark: Callable[[Submission], tuple[float, Report]], cases: int, submission: Submission
) -> float:
    time.sleep(SETTLING_SECONDS)
    seconds, report = mark(submission)
    if report.error or (report.score, report.cases) != (report.max_score, cases):
        sys.exit(f"We did not pass every case:\n{report.model_dump_json(indent=1)}")
    time.sleep(SETTLING_SECONDS)  # Or refilling the pool would slow check50.
    return seconds


def main() -> None:
    module = load_course(course_folder()).module(MODULE)
    submissions = programs(module)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check50", type=os.path.abspath, help="the path of its command")
    parser.add_argument("--grader-only", action="store_true")
    parser.add_argument("--rounds", type=int, default=3, help="the median of so many is shown")
    parser.add_argument("--programs", nargs="+", choices=submissions, default=submissions)
    options = parser.parse_args()
    with ExitStack() as stack:
        checks = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ai = stack.enter_context(
            serving(Path(sys.executable).with_name("lab"), "ai", "--port", "PORT")
        )
        cases = write_checks(module, ai, checks)
        if options.grader_only:
            title, mark = "`/grade`", partial(timed_report, stack.enter_context(grader_service()))
        else:
            title, mark = (
                "`lab check`",
                partial(time_lab_check, stack.enter_context(throwaway()).container("agent")),
            )
        print(f"| Program, on {cases} cases | {title} | check50 | Ratio |\n|---|---|---|---|")
        for name in options.programs:
            rounds = [
                (
                    time_ours(mark, cases, submissions[name]),
                    time_check50(options.check50, checks, cases, submissions[name]),
                )
                for _round in range(options.rounds)
            ]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
