"""Proofs about the starter and the solution."""

from collections.abc import Iterator
from dataclasses import replace

from stoplab_ai.text import Language, Text
from stoplab_grader.crashes.diagnosis import own_traceback
from stoplab_grader.messages import _
from stoplab_grader.report import Status
from stoplab_grader.runtime import Runtime
from stoplab_grader.verify.proof import Fault, Harness


def starter(runtime: Runtime, language: Language, harness: Harness) -> Iterator[Fault]:
    """Prove that the starter passes no check but the gate."""
    module = harness.module
    found = harness.verdicts(module.files(runtime, language, 0), module.steps)
    if passed := [v.check.id for v in found if v.status is Status.PASSED and not v.check.is_gate]:
        text = _("The starter already passes {checks}.", checks=", ".join(passed))
        yield Fault(module.folder / "solution" / module.entry(runtime), 1, text)


def in_spanish(runtime: Runtime, harness: Harness) -> Iterator[Fault]:
    """Prove that the Spanish solution passes the cases of either language."""
    differ = any(check.is_bilingual for check in harness.module.checks)
    for language in Language if differ else [harness.language]:
        count = len(harness.module.steps)
        yield from up_to_step(runtime, Language.ES, count, replace(harness, language=language))


def up_to_step(
    runtime: Runtime, language: Language, count: int, harness: Harness
) -> Iterator[Fault]:
    """Prove that the solution as far as a step passes up to that step, and fails the next."""
    module, step = harness.module, harness.module.steps[count - 1]
    verdict = harness.first_failure(
        module.files(runtime, language, count), module.steps[: count + 1]
    )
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
    files = module.solutions[runtime].items()
    changed = (name for name, file in files if any(r.step == step for r in file.regions()))
    yield Fault.at(
        module.folder / "solution" / next(changed, module.entry(runtime)), f"STEP {step}", text
    )
