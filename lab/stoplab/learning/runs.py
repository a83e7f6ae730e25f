"""Runs in a person's own workspace: the case to replay, its verdict, and the last run."""

from stoplab.api.runs import CaseView, NewRun, RunView
from stoplab.learning.progress import ModuleProgress
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.tables import LastRun
from stoplab_grader.errors import InputError
from stoplab_grader.grading.example import events_of, example_of
from stoplab_grader.grading.verdict import CaseResult, judge


def case_to_replay(progress: ModuleProgress, name: str, seed: int | None) -> CaseView:
    """Return a case, by default with the seed that it had in the latest marked attempt."""
    if seed is None:
        seed = progress.last_marked.seed if progress.last_marked else 0
    _check, case = progress.module.cases_named(name, seed, progress.language)[0]
    return CaseView(id=name, seed=seed, scenario=case.scenario, variables=dict(case.variables))


def judge_run(progress: ModuleProgress, run: NewRun) -> RunView:
    """Describe a run from the workspace. A case is judged by the checks up to the current step."""
    gauges, language, diagnosis = progress.module.manifest.gauges, progress.language, run.diagnosis
    view = RunView(
        trace=events_of(run.trace, language, gauges),
        scales=gauges.scales(run.limits),
        traceback=diagnosis.traceback if diagnosis else None,
        advice=diagnosis.advice.say(language) if diagnosis else None,
    )
    if run.case:
        uses = progress.module.cases_named(run.case, run.seed, language)
        reached = progress.module.steps[: progress.module.steps.index(progress.step) + 1]
        for check, case in [use for use in uses if use[0].step in reached] or uses[:1]:
            failure = judge(case, run.trace, is_gate=check is progress.module.checks[0])
            result = CaseResult(case, run.trace, failure)
            example = example_of(progress.module, check, result, language, diagnosis=diagnosis)
            title = example.heading if example else check.title.say(language)
            verdict = {"case": case.id, "check": title, "example": example}
            view = view.model_copy(update={"scales": gauges.scales(case.variables), **verdict})
            if failure:
                break
    return view


def keep_run(progress: ModuleProgress, view: RunView) -> None:
    progress.session.merge(LastRun(**progress.key, created_at=now(), view=view.model_dump_json()))


def workspace_run(progress: ModuleProgress) -> RunView | None:
    run = progress.session.get(LastRun, progress.key)
    return RunView.model_validate_json(run.view) if run else None


def last_run(progress: ModuleProgress) -> RunView:
    """Return the latest run in the workspace, or the last check's failing case if that is newer."""
    run = progress.session.get(LastRun, progress.key)
    check = progress.last_report.first_failure if progress.last_report else None
    attempt = progress.last_marked
    newer = attempt and (run is None or attempt.created_at > run.created_at)
    if newer and check and (example := check.example):
        trace, scales, case = example.trace, example.scales, example.case
        return RunView(trace=trace, scales=scales, case=case, check=check.heading, example=example)
    if run is None:
        raise InputError(_("There is no run to show yet. Make one with `lab run`."))
    return RunView.model_validate_json(run.view)
