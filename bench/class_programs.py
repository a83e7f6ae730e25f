"""The programs that a class hands in during a lesson. Most of them are wrong."""

import random
from dataclasses import dataclass
from itertools import cycle, islice

from stoplab.bundle import course_folder
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.course.module import Module
from stoplab_grader.runtime import Runtime
from stoplab_grader.verify.mistakes import wrong_program

SHARES = {"mistake": 56, "starter": 24, "hangs": 9, "part-done": 6, "right": 5}
MODULES = 5
HANGS = {  # Each comes after all that the program does. One spins and one sleeps.
    Runtime.PYTHON: ("while True: pass", "import time; time.sleep(999)"),
    Runtime.JAVASCRIPT: (
        "process.on('exit', () => { for (;;); });",
        "setInterval(() => {}, 1000);",
    ),
}
# Each of these is one slip in both languages, so that their marking can be compared.
SLIPS = {
    "plan-and-stop": (
        (("used == BUDGET", "used > BUDGET"), ("used === BUDGET", "used > BUDGET")),
        (("failures == 2", "failures == 3"), ("failures === 2", "failures === 3")),
        (("step.lower()", "step.lowr()"), ("step.toLowerCase()", "step.toLowercase()")),
        (("return FIXED_PLAN", "raise"), ("return FIXED_PLAN", "throw new Error('No plan')")),
    ),
    "agent-loop": (
        (("MAX_STEPS + 1", "MAX_STEPS"), ("step <= MAX_STEPS", "step < MAX_STEPS")),
        (("messages.append(message)", "pass"), ("messages.push(message)", "")),
        (('"length"', '"cut"'), ('"length"', '"cut"')),
    ),
}


@dataclass(frozen=True)
class Handed:
    kind: str
    module: str
    runtime: Runtime
    source: str


def slips_of(module: Module, runtime: Runtime) -> list[str]:
    """Return the module's solution with each of `SLIPS` in turn."""
    right = module.program(runtime, Language.EN)
    edits = [pair[list(Runtime).index(runtime)] for pair in SLIPS[module.id]]
    assert all(old in right for old, _new in edits), f"The solution of {module.id} has changed."
    return [right.replace(old, new) for old, new in edits]


def programs_of(module: Module, runtime: Runtime, kind: str) -> list[str]:
    stages = [module.program(runtime, Language.EN, n) for n in range(len(module.steps) + 1)]
    if kind != "mistake":
        return {
            "starter": stages[:1],
            "hangs": [f"{stages[-1]}\n{line}\n" for line in HANGS[runtime]],
            "part-done": stages[1:-1],
            "right": stages[-1:],
        }[kind]
    edits = [edit for each in module.mistakes for edit in each.edits if edit.runtime is runtime]
    catalogued = [wrong_program(module, edit)[0][runtime.entry] for edit in edits]
    return catalogued + (slips_of(module, runtime) if runtime is Runtime.JAVASCRIPT else [])


def lesson_of(learners: int, checks: int) -> list[list[Handed]]:
    """Return what each learner checks, in order. In `SLIPS`' modules, half write JavaScript."""
    chance, total = random.Random(1), learners * checks
    kinds = [kind for kind, share in SHARES.items() for _ in range(share)]
    deck = [kinds[(2 * number + 1) * len(kinds) // (2 * total)] for number in range(total)]
    chance.shuffle(deck)
    modules = load_course(course_folder()).modules[:MODULES]
    lesson = []
    for number, module in enumerate(islice(cycle(modules), learners)):
        runtime = Runtime.JAVASCRIPT if module.id in SLIPS and number % 2 else Runtime.PYTHON
        lesson.append(
            [
                Handed(kind, module.id, runtime, chance.choice(programs_of(module, runtime, kind)))
                for kind in deck[number::learners]
            ]
        )
    return lesson
