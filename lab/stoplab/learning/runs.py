"""Runs in a person's own workspace: the case to replay, its verdict, and the last run."""

from stoplab.api.runs import CaseView, NewRun, RunView
from stoplab.learning.progress import ModuleProgress
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.tables import LastRun
from stoplab_grader.errors import InputError
from stoplab_grader.grading.example import events_of, example_of
from stoplab_grader.grading.verdict import judge


def case_to_replay(study: ModuleProgress, name: str, seed: int | None) -> CaseView:
    """A case, by default with the very words that it had in the latest attempt."""
    if seed is None:
        seed = study.last_marked.seed if study.last_marked else 0
    _check, case = study.module.cases_named(name, seed, study.language)[0]
    return CaseView(id=name, seed=seed, scenario=case.scenario, variables=dict(case.variables))


def judged(study: ModuleProgress, run: NewRun) -> RunView:
    """A run from the workspace. A case's is judged as far as the current step."""
    gauges = study.module.manifest.gauges
    events = events_of(run.trace, study.language, gauges)
    view = RunView(trace=events, scales=gauges.scales(run.limits))
    if run.case:
        uses = study.module.cases_named(run.case, run.seed, study.language)
        reached = study.module.steps[: study.module.steps.index(study.step) + 1]
        for check, case in [use for use in uses if use[0].step in reached] or uses[:1]:
            failure = judge(case, run.trace, is_gate=check is study.module.checks[0])
            view = RunView(
                trace=events,
                scales=gauges.scales(case.variables),
                case=case.id,
                check=check.title.say(study.language),
                example=failure and example_of(case, run.trace, failure, study.language, gauges),
            )
            if failure:
                break
    return view


def keep_run(study: ModuleProgress, view: RunView) -> None:
    study.session.merge(LastRun(**study.key, created_at=now(), view=view.model_dump_json()))


def own_run(study: ModuleProgress) -> RunView | None:
    run = study.session.get(LastRun, study.key)
    return RunView.model_validate_json(run.view) if run else None


def last_run(study: ModuleProgress) -> RunView:
    """The latest run in the workspace, or the latest check's failing case if that is newer."""
    run = study.session.get(LastRun, study.key)
    check = study.last_report.first_failure if study.last_report else None
    newer = study.last_marked and (run is None or study.last_marked.created_at > run.created_at)
    if newer and check and (example := check.example):
        trace, scales, case = example.trace, example.scales, example.case
        return RunView(trace=trace, scales=scales, case=case, check=check.title, example=example)
    if run is None:
        raise InputError(_("There is no run to show yet. Make one with `lab run`."))
    return RunView.model_validate_json(run.view)
