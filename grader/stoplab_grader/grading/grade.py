"""Grades a submission against a module with one seed, and writes the report."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from stoplab_ai.text import Language, Text
from stoplab_grader.course.mistake import Mistake
from stoplab_grader.course.module import Module
from stoplab_grader.crashes.diagnosis import Diagnosis, diagnose, typing_note
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.grading.confirmed_mistakes import confirmed_mistake
from stoplab_grader.grading.example import examples_of
from stoplab_grader.grading.naming import mistake_in
from stoplab_grader.grading.one_case import run_case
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
_Said = TypeVar("_Said", Report, CheckResult)


def grade(
    module: Module,
    submission: Submission,
    sandbox: Sandbox,
    seed: int,
    language: Language,
    progress: Progress = lambda settled, total: None,
    failed: Callable[[CheckResult], None] = lambda check: None,
    share: Share | None = None,
    *,
    translated: bool = False,
    only_case: str | None = None,
) -> Report:
    """Return the report. If the grader or a check fails, it says `error` and has no score.

    `failed` is called with the first failing check as soon as that is known. If `translated`, both
    carry their translations. The cases are run once, in `language`. With `only_case`, the report
    is that of `run_case`.
    """

    def chosen(said: Mapping[Language, _Said]) -> _Said:
        return type(said[language]).translated(said, language) if translated else said[language]

    def unmarked(reason: Text) -> Report:
        return chosen({each: error_report(module, seed, each, reason) for each in Language})

    try:
        runnable, notes = as_utf8(submission.runnable())
    except InputError as error:
        return unmarked(error.text)

    def results_of(verdict: Verdict, mistake: Mistake | None) -> dict[Language, CheckResult]:
        case = verdict.smallest_failure
        diagnosis = diagnose(case.trace, runnable.entry, runnable.files) if case else None
        return _check_results(module, verdict, language, mistake, diagnosis)

    found: list[Verdict] = []
    share = share or Share(UNSHARED)
    try:
        share.take()
        if only_case:
            return chosen(run_case(module, runnable, sandbox, seed, language, only_case, share))
        with Program(runnable, sandbox, Limits(), share) as program:
            for verdict in verdicts(module.checks, seed, language, program.run, progress):
                found.append(verdict)
                if verdict is _first_failed(found):
                    share.defer(Work.REMAINING_CASES)
                    failed(chosen(results_of(verdict, mistake_in(module, found))))
        mistake = confirmed_mistake(runnable, found, sandbox, share) or mistake_in(module, found)
        notes = [*notes, *_notes(found, runnable, sandbox.kind)]
        first = _first_failed(found)
        checks = [results_of(verdict, mistake if verdict is first else None) for verdict in found]
        reports = {
            each: _report(module, found, [c[each] for c in checks], mistake, seed, each, notes)
            for each in Language
        }
    except (InputError, LabError) as error:
        return unmarked(error.text)
    except Exception as error:
        _log.exception("Grading %s failed", module.id)
        return unmarked(_("A check or the grader has a fault: {reason}", reason=repr(error)))
    finally:
        share.give_back()
    file = {"file": submission.entry}
    return chosen({each: report.model_copy(update=file) for each, report in reports.items()})


def _first_failed(found: Sequence[Verdict]) -> Verdict | None:
    return next((verdict for verdict in found if verdict.smallest_failure), None)


def _report(
    module: Module,
    found: Sequence[Verdict],
    checks: Sequence[CheckResult],
    mistake: Mistake | None,
    seed: int,
    language: Language,
    notes: Sequence[Text],
) -> Report:
    named = NamedMistake(id=mistake.id, message=mistake.message.say(language)) if mistake else None
    return Report(
        module=module.id,
        version=module.version,
        seed=seed,
        status="graded",
        score=sum(check.score for check in checks),
        max_score=module.max_score,
        cases=len({result.case.id for verdict in found for result in verdict.results}),
        checks=tuple(checks),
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
    has_failed_gate = found[0].check.is_gate and found[0].smallest_failure
    if any(trace.ending is Ending.TOTAL_TIME for trace in traces):
        yield _(
            "Your program's runs took {limit} seconds in all, so the remaining checks were "
            "skipped. Take out any pause that the lesson does not ask for.",
            limit=Limits().total_seconds,
        )
    elif found[-1].status is Status.SKIPPED and not has_failed_gate:
        yield _("Your program kept having to be stopped, so the remaining checks were skipped.")
    if note := typing_note(traces, submission.entry, submission.files):
        yield note
    if not kind.confines:
        yield _("This ran without Docker, so it was not confined: for your own code only.")


def _check_results(
    module: Module,
    verdict: Verdict,
    run_language: Language,
    mistake: Mistake | None,
    diagnosis: Diagnosis | None,
) -> dict[Language, CheckResult]:
    check, failed = verdict.check, verdict.smallest_failure
    examples = (
        examples_of(module, check, failed, run_language, mistake, diagnosis) if failed else {}
    )
    return {
        language: CheckResult(
            id=check.id,
            step=check.step,
            title=check.title.say(language),
            status=verdict.status,
            score=check.points if verdict.status is Status.PASSED else 0,
            max_score=check.points,
            example=examples.get(language),
        )
        for language in Language
    }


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
