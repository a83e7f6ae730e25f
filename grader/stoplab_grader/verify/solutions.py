"""Proofs about the starter and the solution."""

import re
from collections.abc import Iterator
from dataclasses import replace

from stoplab_ai.text import Language, Text
from stoplab_grader.course.fault import Fault, text_of
from stoplab_grader.course.module import Module
from stoplab_grader.course.reading import PHRASES
from stoplab_grader.course.solution import line_numbers
from stoplab_grader.crashes.diagnosis import cause_of, final_stack, own_traceback
from stoplab_grader.grading.verdict import CaseResult, Verdict
from stoplab_grader.messages import _
from stoplab_grader.report import Status
from stoplab_grader.runtime import Runtime
from stoplab_grader.verify.proof import Harness

_NO_CODE = _(
    "What follows BEFORE goes into the learner's file, and this cannot be read as code. Mend it, "
    "or make it a comment, as in: # BEFORE # Write here."
)


def starter(runtime: Runtime, language: Language, harness: Harness) -> Iterator[Fault]:
    """Prove that the starter passes no check but the gate."""
    module = harness.module
    for verdict in harness.verdicts(module.files(runtime, language, 0), module.steps):
        failed = verdict.smallest_failure
        if failed and (crash := _crash(module, runtime, 0, failed)) and crash.text is _NO_CODE:
            yield crash
        if verdict.status is Status.PASSED and not verdict.check.is_gate:
            text = _(
                "The starter already passes `{check}`. Put the lines that pass it between the "
                "markers STEP {step} and END, or give it a case that the starter fails.",
                check=verdict.check.id,
                step=verdict.check.step,
            )
            yield _at_step(module, runtime, verdict.check.step, text)


def up_to_step(runtime: Runtime, count: int, harness: Harness) -> Iterator[Fault]:
    """Prove that the solution as far as a step passes up to that step, and fails the next."""
    module, steps = harness.module, harness.module.steps
    verdict = harness.first_failure(module.files(runtime, None, count), steps[: count + 1])
    if verdict and verdict.check.step in steps[:count]:
        # If the step before fails in the same way, its own proof says so.
        is_old = verdict.check.step != steps[count - 1]
        if not (is_old and next(passes(runtime, count - 1, harness), None)):
            yield _failure(module, runtime, count, verdict)
    elif not verdict and count < len(steps):
        text = _(
            "The solution as far as `{step}` passes the next step too. Put the lines of `{next}` "
            "between the markers STEP {next} and END, or give it a case that fails without them.",
            step=steps[count - 1],
            next=steps[count],
        )
        yield _at_step(module, runtime, steps[count], text)


def passes(runtime: Runtime, count: int, harness: Harness) -> Iterator[Fault]:
    """Prove only that the solution as far as a step passes up to that step."""
    module = harness.module
    if verdict := harness.first_failure(module.files(runtime, None, count), module.steps[:count]):
        yield _failure(module, runtime, count, verdict)


def in_spanish(runtime: Runtime, harness: Harness) -> Iterator[Fault]:
    """Prove that the Spanish solution passes the cases of either language."""
    module, count = harness.module, len(harness.module.steps)
    differ = any(check.is_bilingual for check in module.checks)
    for language in module.languages if differ else [harness.language]:
        cases = replace(harness, language=language)
        if not (verdict := cases.first_failure(module.files(runtime, Language.ES), module.steps)):
            continue
        if not (as_written := next(passes(runtime, count, cases), None)):
            text = _(
                "With these phrases put in, the solution fails the case `{case}`. Mend the phrase "
                "that changes what it does.",
                case=_failed(verdict).case.id,
            )
            yield Fault(module.folder / PHRASES, None, _with_details(text, _failed(verdict)))
        elif language is not harness.language:
            yield as_written
        return


def _failure(module: Module, runtime: Runtime, count: int, verdict: Verdict) -> Fault:
    failed, step = _failed(verdict), module.steps[count - 1]
    if crash := _crash(module, runtime, count, failed):
        return crash
    text = _(
        "The solution as far as `{step}` fails `{check}` in the case `{case}`. Mend the solution, "
        "or what the case expects.",
        step=step,
        check=verdict.check.id,
        case=failed.case.id,
    )
    if _forgets_replies(failed):
        forgets = _(
            "It never sends the model's replies back, so it gets the first of `replies` every "
            'time. Add each one to the messages, with the role "assistant".'
        )
        text = Text.join(text, forgets)
    if not _changed_by(module, runtime, step):
        unmarked = _("No line is between the markers STEP {step} and END.", step=step)
        text = Text.join(text, unmarked)
    return _at_step(module, runtime, step, _with_details(text, failed))


def _forgets_replies(failed: CaseResult) -> bool:
    calls = [call for call in failed.trace.calls if call.messages]
    has_turns = any(rule.when.turn for rule in failed.case.scenario.rules)
    roles = {message.role for call in calls for message in call.messages}
    return has_turns and len(calls) > 1 and "assistant" not in roles


def _crash(module: Module, runtime: Runtime, count: int, failed: CaseResult) -> Fault | None:
    """Explain a known kind of crash, at its line in the author's file and not the learner's."""
    files = {name: text.encode() for name, text in module.files(runtime, None, count).items()}
    stack = final_stack(failed.trace)
    if not (stack and (cause := cause_of(stack, files))):
        return None
    if cause.file not in module.solutions[runtime]:
        return None
    file = module.folder / "solution" / cause.file
    source = text_of(file)
    line = dict(enumerate(line_numbers(source, module.steps[:count]), 1)).get(cause.line)
    advice = cause.sentence
    if "expected an indented block" in stack.error:  # Its usual sentence has a line's number.
        advice = _("The line above ends with a colon. Put an indented line after it.")
    elif line and stack.is_syntax_error and " BEFORE " in source.splitlines()[line - 1]:
        return Fault(file, line, _NO_CODE)
    elif (calls := failed.trace.calls) and calls[-1].error and not calls[-1].messages:
        advice = _("The model refused its last call, and said: {error}", error=calls[-1].error)
    text = _(
        "The solution as far as `{step}`, without the lines of any later step, crashes here "
        "in the case `{case}`. {advice}",
        step=module.steps[count - 1],
        case=failed.case.id,
        advice=advice,
    )
    return Fault(file, line, text)


def _failed(verdict: Verdict) -> CaseResult:
    return next(result for result in verdict.results if result.failure)


def _with_details(text: Text, failed: CaseResult) -> Text:
    crash = own_traceback(failed.trace) if failed.trace.crashed else ""
    failure = [failed.failure.actual] if failed.failure else []
    actual = Text.join(*failure, *map(Text, crash.splitlines()[-1:]))
    return _(
        "{text}\n    Expected: {expected}\n    Happened: {actual}",
        text=text,
        expected=Text.join(*(each.expected for each in failed.case.expect)),
        actual=Text(*(actual.say(language).replace("\n", " ") for language in Language)),
    )


def _changed_by(module: Module, runtime: Runtime, step: str) -> list[str]:
    files = module.solutions[runtime].items()
    return [name for name, file in files if any(r.step == step and r.lines for r in file.regions())]


def _at_step(module: Module, runtime: Runtime, step: str, text: Text) -> Fault:
    name = next(iter(_changed_by(module, runtime, step)), module.entry(runtime))
    marker = re.compile(rf"STEP +{re.escape(step)}\s*$")
    return Fault.at(module.folder / "solution" / name, marker, text)
