"""Times the reports of programs that hang, flood or otherwise misbehave in the Docker sandbox.

    python -m bench.unruly [NAME…]

Each program is the module's solution, which turns unruly in every case once the model has answered.
A right program is marked by the same grader service meanwhile, and must get full marks.
"""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from stoplab.bundle import course_folder
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.course.module import Module
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission

from bench.grader_service import SETTLING_SECONDS, grader_service, timed_report
from bench.throwaway import MODULE, solution, throwaway

PLACES = {
    Runtime.PYTHON: "    plan = parse(reply)",
    Runtime.JAVASCRIPT: "  const plan = parse(reply);",
}
UNRULY = {  # In Python, and in JavaScript.
    "sleeps": (
        "import time; time.sleep(999)",
        "await new Promise((wake) => setTimeout(wake, 999000));",
    ),
    "spins": ("while True: pass", "for (;;);"),
    "reads-input": (
        "input()",
        "await require('readline/promises').createInterface(process.stdin).question('?');",
    ),
    "ignores-signals": (
        "import signal\nfor n in (1, 2, 3, 15): signal.signal(n, signal.SIG_IGN)\nsignal.pause()",
        "for (const name of ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM']) process.on(name, () => {});"
        "setInterval(() => {}, 1000);",
    ),
    "calls-for-ever": ("while True: ask(PROMPT)", "for (;;) await ask(PROMPT);"),
    "leaves-children": (
        "import subprocess; subprocess.Popen(['sleep', '999'], start_new_session=True)",
        "require('child_process').spawn('sleep', ['999'], {detached: true, stdio: 'inherit'});",
    ),
    "endless-thread": (
        "import threading; threading.Thread(target=threading.Event().wait).start()",
        "new (require('worker_threads').Worker)('setInterval(() => {}, 1000)', {eval: true});",
    ),
    "endless-threads": (
        "import threading\nwhile True: threading.Thread(target=threading.Event().wait).start()",
        "for (;;) new (require('worker_threads').Worker)('for (;;);', {eval: true});",
    ),
    "fills-the-disk": (
        "for n in range(999): print('x' * 10**6, file=(file := open(str(n), 'w'))); file.close()",
        "for (let n = 0; ; n++) require('fs').writeFileSync(`${n}`, 'x'.repeat(1e6));",
    ),
    "floods-output": ("while True: print('again')", "for (;;) console.log('again');"),
}


def unruly(module: Module, runtime: Runtime, code: str) -> Submission:
    place = PLACES[runtime]
    line = f"    exec({code!r})" if runtime is Runtime.PYTHON else code
    source = module.program(runtime, Language.EN).replace(place, f"{line}\n{place}")
    return Submission.of_source(runtime, source)


def main() -> None:
    module = load_course(course_folder()).module(MODULE)
    right = Submission.of_source(Runtime.PYTHON, module.program(Runtime.PYTHON, Language.EN))
    print("| Program | Language | Seconds | Score | The report says |\n|---|---|---|---|---|")
    with grader_service() as url, ThreadPoolExecutor() as beside:
        for name in sys.argv[1:] or UNRULY:
            for runtime, code in zip(PLACES, UNRULY[name], strict=True):
                time.sleep(SETTLING_SECONDS)
                neighbour = beside.submit(timed_report, url, right)
                seconds, report = timed_report(url, unruly(module, runtime, code))
                if report.error or neighbour.result()[1].score != module.max_score:
                    sys.exit(f"{name} in {runtime} did harm: {report} {neighbour.result()[1]}")
                example = report.first_failure and report.first_failure.example
                words = f"{example.actual} {example.advice or ''}" if example else "Full marks."
                words += "".join(f" {note}" for note in report.notes)
                row = f"{name} | {runtime} | {seconds:.1f} | {report.score}"
                print(f"| {row} | {' '.join(words.split())} |", flush=True)


def beside_sleepers() -> None:
    """Time a right program alone, and then while two that sleep in every case are being marked."""
    right = solution()
    source = b"import time; time.sleep(3)\n" + right.files[right.entry]
    sleeper = Submission(entry=right.entry, files={right.entry: source})
    with throwaway() as lab:
        own, *others = lab.enrol(3)

        def seconds() -> float:
            time.sleep(SETTLING_SECONDS)
            began = time.monotonic()
            assert lab.marked(own, lab.send(own, right) or "") == 20
            return time.monotonic() - began

        alone = statistics.median(seconds() for _ in range(9))
        began, sleeping = time.monotonic(), [lab.send(token, sleeper) or "" for token in others]
        beside = statistics.median(seconds() for _ in range(9))
        scores = [lab.marked(*each) for each in zip(others, sleeping, strict=True)]
        print(f"A right program: {alone:.2f} s alone, {beside:.2f} s beside two that sleep")
        print(f"Those two got {scores} after {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
    if not sys.argv[1:]:
        beside_sleepers()
