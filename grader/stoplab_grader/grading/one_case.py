"""Runs a program on one case, and shows the run whether it passes or fails."""

from stoplab_ai.text import Language
from stoplab_grader.checks.check import Case, Check, Failure
from stoplab_grader.course.module import Module
from stoplab_grader.crashes.diagnosis import diagnose
from stoplab_grader.errors import InputError
from stoplab_grader.grading.example import examples_of
from stoplab_grader.grading.verdict import CaseResult, judge
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.report import CheckResult, Report, Status
from stoplab_grader.sandbox.interface import Sandbox
from stoplab_grader.sandbox.processors import Share
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission


def cases_of(module: Module, seed: int, language: Language) -> dict[str, tuple[Check, Case]]:
    """Return every case as `CHECK/CASE`, since two checks may expect different things of one."""
    return {
        f"{check.id}/{case.id}": (check, case)
        for check in module.checks
        for case in check.cases(seed, language)
    }


def case_named(module: Module, name: str, seed: int, language: Language) -> tuple[Check, Case]:
    if not (found := cases_of(module, seed, language).get(name)):
        raise InputError(_("The module has no such case now. Choose one from the list."))
    return found


def run_case(
    module: Module,
    runnable: Submission,
    sandbox: Sandbox,
    seed: int,
    language: Language,
    name: str,
    share: Share,
) -> dict[Language, Report]:
    """Return a report of one check, which has an example even if it passed, and no points."""
    check, case = case_named(module, name, seed, language)
    with Program(runnable, sandbox, Limits(), share) as program:
        trace = program.run(case.scenario, case.variables, case.commands)
    failure = judge(case, trace, is_gate=check.is_gate)
    diagnosis = diagnose(trace, runnable.entry, runnable.files)
    shown = failure or Failure(_("All that was expected."), "ok", heading=check.title)
    examples = examples_of(module, check, CaseResult(case, trace, shown), language, None, diagnosis)
    advice = {} if failure or diagnosis else {"advice": None}

    def said_in(each: Language) -> Report:
        result = CheckResult(
            id=check.id,
            step=check.step,
            title=check.title.say(each),
            status=Status.FAILED if failure else Status.PASSED,
            score=0,
            max_score=0,
            example=examples[each].model_copy(update=advice),
        )
        return Report(
            module=module.id,
            version=module.version,
            seed=seed,
            status="graded",
            score=0,
            max_score=0,
            cases=1,
            checks=(result,),
            language=each,
        )

    return {each: said_in(each) for each in Language}
