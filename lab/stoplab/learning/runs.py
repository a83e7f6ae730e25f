"""Runs in a person's own workspace: the case to replay, its verdict, and the last run."""

from sqlalchemy import select

from stoplab.api.crash_kinds import ENDLESS, OTHER, kind_of_crash
from stoplab.api.runs import CaseView, NewRun, RunView
from stoplab.learning.progress import ModuleProgress
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.tables import LastRun
from stoplab_ai.text import Language
from stoplab_grader.checks.check import Check
from stoplab_grader.checks.endings import bad_ending
from stoplab_grader.errors import InputError
from stoplab_grader.grading.example import examples_of
from stoplab_grader.grading.timeline import timeline_of
from stoplab_grader.grading.verdict import CaseResult, judge
from stoplab_grader.limits import Limits
from stoplab_grader.report import Example
from stoplab_grader.trace import Ending, Trace

_RUNS_NOTED = 30


def case_to_replay(progress: ModuleProgress, name: str, seed: int | None) -> CaseView:
    """Return a case, by default with the seed that it had in the latest marked attempt."""
    if seed is None:
        seed = progress.last_marked.seed if progress.last_marked else 0
    _check, case = progress.module.cases_named(name, seed, progress.language)[0]
    return CaseView(
        id=name,
        seed=seed,
        scenario=case.scenario,
        variables=dict(case.variables),
        commands=case.commands,
    )


def judge_run(progress: ModuleProgress, run: NewRun) -> RunView:
    """Describe a run from the workspace, with its translations."""
    module, gauges, diagnosis = progress.module, progress.module.manifest.gauges, run.diagnosis
    timeline = timeline_of(run.trace, gauges, progress.language)
    check, result = _verdict(progress, run.case, run) if run.case else (None, None)
    examples: dict[Language, Example] = {}
    if check and result:
        examples = examples_of(module, check, result, progress.language, diagnosis=diagnosis)
    title = module.case_titles.of(run.case) if run.case else None

    def said_in(language: Language) -> RunView:
        example = examples.get(language)
        return RunView(
            trace=timeline.events(language),
            scales=gauges.scales(result.case.variables if result else run.limits),
            totals=timeline.totals,
            case=run.case or None,
            title=title.say(language) if title else None,
            check=example.heading if example else check.title.say(language) if check else None,
            example=example,
            traceback=diagnosis.traceback if diagnosis else None,
            advice=diagnosis.advice.say(language) if diagnosis else None,
        )

    return RunView.translated({each: said_in(each) for each in Language}, progress.language)


def _verdict(progress: ModuleProgress, name: str, run: NewRun) -> tuple[Check, CaseResult]:
    """Judge a case by the checks up to the current step. Return the first to fail, or the last."""
    module, trace = progress.module, _as_in_marking(run.trace)
    uses = module.cases_named(name, run.seed, progress.language)
    reached = module.steps[: module.steps.index(progress.step) + 1]
    for check, case in [use for use in uses if use[0].step in reached] or uses[:1]:
        if failure := judge(case, trace, is_gate=check.is_gate):
            break
    return check, CaseResult(case, trace, failure)


def _as_in_marking(trace: Trace) -> Trace:
    """Give a run that went past a limit on requests the ending that marking would give it."""
    if trace.ending is Ending.EXITED and trace.call_count > Limits().calls:
        return trace.model_copy(update={"ending": Ending.CALLS})
    if trace.ending is Ending.EXITED and trace.use_count > Limits().tool_uses:
        return trace.model_copy(update={"ending": Ending.TOOL_USES})
    return trace


def keep_run(progress: ModuleProgress, run: NewRun, view: RunView) -> None:
    """Store a run as the last one, and note for the live page how it went."""
    crash = kind_of_crash(view.traceback)
    if not crash and bad_ending(_as_in_marking(run.trace)):
        crash = OTHER if run.trace.crashed else ENDLESS
    session, at = progress.session, now()
    earlier = session.scalar(select(LastRun.recent).filter_by(**progress.key)) or []
    recent = [*earlier, (at.isoformat(), bool(crash or view.example), crash)][-_RUNS_NOTED:]
    session.merge(
        LastRun(**progress.key, created_at=at, view=view.model_dump_json(), recent=recent)
    )


def workspace_run(progress: ModuleProgress) -> RunView | None:
    run = progress.session.get(LastRun, progress.key)
    return RunView.model_validate_json(run.view).in_language(progress.language) if run else None


def last_run(progress: ModuleProgress) -> RunView:
    """Return the latest run in the workspace, or the last check's failing case if that is newer."""
    run = progress.session.get(LastRun, progress.key)
    check = progress.last_report.first_failure if progress.last_report else None
    attempt = progress.last_marked
    newer = attempt and (run is None or attempt.created_at > run.created_at)
    if newer and (view := RunView.of_check(check)):
        return view
    if run is None:
        raise InputError(_("There is no run to show yet. Make one with `lab run`."))
    return RunView.model_validate_json(run.view).in_language(progress.language)
