"""Grades a submission against a module with one seed, and writes the report."""

import logging
from collections.abc import Callable, Iterator, Sequence

from stoplab_ai.text import Language, Text
from stoplab_grader.course.mistake import Mistake
from stoplab_grader.course.module import Module
from stoplab_grader.crashes.diagnosis import diagnose, typing_note
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.grading.confirmed_mistakes import confirmed_mistake
from stoplab_grader.grading.example import example_of
from stoplab_grader.grading.naming import mistake_in
from stoplab_grader.grading.verdict import Progress, Verdict, verdicts
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.report import CheckResult, NamedMistake, Report, Status, StepResult
from stoplab_grader.sandbox.interface import Sandbox, SandboxKind
from stoplab_grader.sandbox.processors import UNSHARED, Share, Work
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission
from stoplab_grader.submission.text import as_utf8
from stoplab_grader.trace import Ending

_log = logging.getLogger(__name__)


def grade(
    module: Module,
    submission: Submission,
    sandbox: Sandbox,
    seed: int,
    language: Language,
    progress: Progress = lambda settled, total: None,
    failed: Callable[[CheckResult], None] = lambda check: None,
    share: Share | None = None,
) -> Report:
    """Return the report. If the grader or a check fails, it says `error` and has no score.

    `failed` is called with the first failing check as soon as that is known.
    """
    file = submission.entry
    try:
        submission, notes = as_utf8(submission.runnable())
    except InputError as error:
        return error_report(module, seed, language, error.text)

    found: list[Verdict] = []
    share = share or Share(UNSHARED)
    try:
        share.take()
        with Program(submission, sandbox, Limits(), share) as program:
            for verdict in verdicts(module.checks, seed, language, program.run, progress):
                found.append(verdict)
                if verdict is _first_failed(found):
                    share.defer(Work.REMAINING_CASES)
                    mistake = mistake_in(module, found)
                    failed(_check_result(module, submission, verdict, language, mistake))
        mistake = confirmed_mistake(submission, found, sandbox, share)
        notes = [*notes, *_notes(found, submission, sandbox.kind)]
        report = _report(module, submission, found, mistake, seed, language, notes)
    except LabError as error:
        return error_report(module, seed, language, error.text)
    except Exception as error:
        _log.exception("Grading %s failed", module.id)
        reason = _("A check or the grader has a fault: {reason}", reason=repr(error))
        return error_report(module, seed, language, reason)
    finally:
        share.give_back()
    return report.model_copy(update={"file": file})


def _first_failed(found: Sequence[Verdict]) -> Verdict | None:
    return next((verdict for verdict in found if verdict.smallest_failure), None)


def _report(
    module: Module,
    submission: Submission,
    found: Sequence[Verdict],
    confirmed: Mistake | None,
    seed: int,
    language: Language,
    notes: Sequence[Text],
) -> Report:
    mistake = confirmed or mistake_in(module, found)
    first = _first_failed(found)
    checks = tuple(
        _check_result(module, submission, verdict, language, mistake if verdict is first else None)
        for verdict in found
    )
    named = NamedMistake(id=mistake.id, message=mistake.message.say(language)) if mistake else None
    return Report(
        module=module.id,
        version=module.version,
        seed=seed,
        status="graded",
        score=sum(check.score for check in checks),
        max_score=module.max_score,
        cases=len({result.case.id for verdict in found for result in verdict.results}),
        checks=checks,
        mistakes=(named,) if named else (),
        steps=tuple(_step_results(module, checks, language)),
        notes=tuple(note.say(language) for note in notes),
        language=language,
    )


def error_report(module: Module, seed: int, language: Language, reason: Text) -> Report:
    return Report(
        module=module.id,
        seed=seed,
        status="error",
        score=None,
        max_score=module.max_score,
        language=language,
        error=reason.say(language),
    )


def _notes(found: Sequence[Verdict], submission: Submission, kind: SandboxKind) -> Iterator[Text]:
    traces = [result.trace for verdict in found for result in verdict.results]
    if any(trace.ending is Ending.TOTAL_TIME for trace in traces):
        yield _(
            "Your program's runs took {limit} seconds in all, so the remaining checks were "
            "skipped. Take out any pause that the lesson does not ask for.",
            limit=Limits().total_seconds,
        )
    elif found[0].status is Status.PASSED and found[-1].status is Status.SKIPPED:
        yield _("Your program kept having to be stopped, so the remaining checks were skipped.")
    if note := typing_note(traces, submission.entry, submission.files):
        yield note
    if not kind.confines:
        yield _("This ran without Docker, so it was not confined: for your own code only.")


def _check_result(
    module: Module,
    submission: Submission,
    verdict: Verdict,
    language: Language,
    mistake: Mistake | None,
) -> CheckResult:
    check, failed = verdict.check, verdict.smallest_failure
    diagnosis = diagnose(failed.trace, submission.entry, submission.files) if failed else None
    return CheckResult(
        id=check.id,
        step=check.step,
        title=check.title.say(language),
        status=verdict.status,
        score=check.points if verdict.status is Status.PASSED else 0,
        max_score=check.points,
        example=failed and example_of(module, check, failed, language, mistake, diagnosis),
    )


def _step_results(
    module: Module, checks: Sequence[CheckResult], language: Language
) -> Iterator[StepResult]:
    reached = True
    for step in module.steps:
        passed = all(check.status is Status.PASSED for check in checks if check.step == step)
        yield StepResult(
            id=step,
            title=module.lessons[language].section(step).title,
            status="not-yet" if not reached else "passed" if passed else "failed",
        )
        reached &= passed
