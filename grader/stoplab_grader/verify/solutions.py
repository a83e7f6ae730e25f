"""Proofs about the starter and the solution."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from stoplab_ai.text import Language, Text
from stoplab_grader.checks.endings import own_traceback
from stoplab_grader.course.module import Module
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.verify.proof import Fault, Harness, Proof


def proofs(module: Module) -> Iterator[Proof]:
    for runtime in module.solutions:
        for language in Language:
            yield Proof(f"starter-{runtime}-{language}", partial(_starter, runtime, language))
        for count, step in enumerate(module.steps, 1):
            yield Proof(f"solution-{runtime}-{step}", partial(_step, runtime, Language.EN, count))
        yield Proof(f"solution-{runtime}-es", partial(_in_spanish, runtime))


def _in_spanish(runtime: Runtime, harness: Harness) -> Iterator[Fault]:
    """The Spanish solution passes the cases of either language."""
    checks = harness.module.checks
    differ = any(check.is_bilingual for check in checks)
    for language in Language if differ else [harness.language]:
        on = replace(harness, language=language)
        yield from _step(runtime, Language.ES, len(harness.module.steps), on)


def _starter(runtime: Runtime, language: Language, harness: Harness) -> Iterator[Fault]:
    module = harness.module
    passed = harness.passed(runtime, module.program(runtime, language, 0))
    if extra := [check for check in passed if check != module.checks[0].id]:
        text = _("The starter already passes {checks}.", checks=", ".join(extra))
        yield Fault(module.folder / "solution" / runtime.entry, 1, text)


def _step(runtime: Runtime, language: Language, count: int, harness: Harness) -> Iterator[Fault]:
    """The solution as far as a step passes up to that step, and leaves the next one to do."""
    module, step = harness.module, harness.module.steps[count - 1]
    source = module.program(runtime, language, count)
    verdict = harness.first_failure(runtime, source, module.steps[: count + 1])
    failed = verdict.smallest_failure if verdict else None
    if verdict and failed and failed.failure and verdict.check.step in module.steps[:count]:
        crash = own_traceback(failed.trace) if failed.trace.crashed else ""
        error = "".join(crash.splitlines()[-1:])
        text = _(
            "The solution as far as {step} fails {check} in the case {case}: {actual}",
            step=step,
            check=verdict.check.id,
            case=failed.case.id,
            actual=Text.join(failed.failure.actual, Text(error, error)),
        )
    elif not verdict and count < len(module.steps):
        text = _("The solution as far as {step} passes the next step too.", step=step)
    else:
        return
    yield Fault.at(module.folder / "solution" / runtime.entry, f"STEP {step}", text)
