"""One person's way through one module: where they are, and what they get to see next."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from stoplab.classroom.standing import Standing
from stoplab.messages import _
from stoplab.run_views import CaseView, NewRun, RunView
from stoplab.store import attempts
from stoplab.store.base import now
from stoplab.store.tables import Attempt, LastRun, OpenedHints, Work
from stoplab.views import CourseView, Heading, Hints, ModuleView, NewAttempt
from stoplab_ai.text import Language
from stoplab_grader.course import Course
from stoplab_grader.errors import InputError
from stoplab_grader.example import events_of, example_of
from stoplab_grader.markdown import INTRO, Section
from stoplab_grader.module import Module
from stoplab_grader.report import Report
from stoplab_grader.runtime import Runtime
from stoplab_grader.verdict import judge


def current_module(session: Session, person: str) -> str | None:
    query = select(Work.module).filter_by(person_id=person).order_by(Work.touched_at.desc())
    return session.scalar(query.limit(1))


def course_view(
    session: Session, standing: Standing, course: Course, language: Language
) -> CourseView:
    broken = course.broken if standing.person.teaches else {}
    return CourseView(
        modules=tuple(Study(session, standing, m, language).view() for m in course.modules),
        current=current_module(session, standing.person.id),
        pages={name: page.say(language) for name, page in course.pages.items()},
        broken={name: reason.say(language) for name, reason in broken.items()},
    )


@dataclass(frozen=True)
class Study:
    session: Session
    standing: Standing
    module: Module
    language: Language

    @property
    def person(self) -> str:
        return self.standing.person.id

    def require_open(self) -> None:
        if reason := self.standing.closed(self.module):
            raise InputError(reason)

    def view(self) -> ModuleView:
        module, sections = self.module, self.module.lessons[self.language].sections[1:]
        headings = {s.id: Heading(id=s.id, title=s.title) for s in sections}
        return ModuleView(
            id=module.id,
            title=module.manifest.title.say(self.language),
            goal=module.manifest.goal.say(self.language),
            minutes=module.manifest.minutes,
            runtimes=tuple(module.solutions),
            steps=tuple(headings[step] for step in module.steps),
            extras=tuple(h for h in headings.values() if h.id not in module.steps),
            max_score=module.max_score,
            best_score=attempts.best_score(self.session, self.person, module.id),
            steps_passed=self.steps_passed,
            unmarked=attempts.count_given_up(self.session, self.person, module.id),
            runtime=Runtime(self._work.runtime) if self._work else None,
            closed=closed.say(self.language) if (closed := self.standing.closed(module)) else None,
            solution_steps=self.standing.solution_steps(module),
            tasks=self.standing.tasks(module, self.language),
        )

    def begin(self, runtime: Runtime, *, afresh: bool = False) -> None:
        """Note that this is the module, and the programming language, being worked on."""
        self.require_open()
        self.session.merge(Work(**self._key, runtime=runtime, touched_at=now()))
        if afresh:
            attempts.note_reset(self.session, self.person, self.module.id, runtime)

    def lesson(self, part: str | None) -> str:
        """One section by its id or its step's number, or `all`. By default, the current step."""
        lesson, steps = self.module.lessons[self.language], self.module.steps
        numbered = {str(number): step for number, step in enumerate(steps, 1)}
        part = numbered.get(part or "", part or self._step)
        if part != "all" and part not in lesson.ids:
            extras = [name for name in lesson.ids[1:] if name not in steps]
            raise InputError(
                _(
                    "{name} is neither a module nor a part of this lesson. "
                    "Give a step from 1 to {last}, or one of: {names}.",
                    name=part,
                    last=len(steps),
                    names=", ".join([*extras, "all"]),
                )
            )
        shown = lesson.ids if part == "all" else [INTRO, part] if part == steps[0] else [part]
        return "\n\n".join(self._page(lesson.section(name)) for name in shown)

    def submit(self, attempt_id: str, new: NewAttempt, arrived: datetime) -> Attempt:
        self.begin(new.submission.runtime)
        return attempts.store(self.session, attempt_id, self.person, new, self.language, arrived)

    def solution(self, runtime: Runtime | None, steps: int | None) -> str:
        """By default, as much of it as they may see."""
        allowed = self.standing.solution_steps(self.module)
        if not allowed or (steps or 0) > allowed:
            raise InputError(_("Your instructor has not opened this solution. Try a hint."))
        steps = max(0, steps) if steps is not None else allowed
        return self.module.program(runtime or self.runtime, self.language, steps)

    def hints(self, *, open_next: bool = False) -> Hints:
        """The current step's ladder, as far as it has been opened."""
        section = self.module.hints[self.language].section(self._step)
        rungs = section.parts(self.runtime)
        key = {**self._key, "step": self._step}
        row = self.session.get(OpenedHints, key)
        opened = min(len(rungs), (row.opened if row else 0) + open_next)
        if open_next:
            self.require_open()
            self.session.merge(OpenedHints(**key, opened=opened))
        step = Heading(id=section.id, title=section.title)
        failed = self._report.first_failure if self._report else None
        crash = failed.example.traceback if failed and failed.example else None
        return Hints(step=step, opened=tuple(rungs[:opened]), total=len(rungs), crash=crash)

    def case(self, name: str, seed: int | None) -> CaseView:
        """A case, by default with the very words that it had in the latest attempt."""
        if seed is None:
            seed = self._attempt.seed if self._attempt else 0
        _check, case = self.module.cases_named(name, seed, self.language)[0]
        return CaseView(id=name, seed=seed, scenario=case.scenario, variables=dict(case.variables))

    def judged(self, run: NewRun) -> RunView:
        """A run from the workspace. A case's is judged as far as the current step."""
        gauges = self.module.manifest.gauges
        events = events_of(run.trace, self.language, gauges)
        view = RunView(trace=events, scales=gauges.scales(run.limits))
        if run.case:
            uses = self.module.cases_named(run.case, run.seed, self.language)
            reached = self.module.steps[: self.module.steps.index(self._step) + 1]
            for check, case in [use for use in uses if use[0].step in reached] or uses[:1]:
                failure = judge(case, run.trace, is_gate=check is self.module.checks[0])
                view = RunView(
                    trace=events,
                    scales=gauges.scales(case.variables),
                    case=case.id,
                    check=check.title.say(self.language),
                    example=failure and example_of(case, run.trace, failure, self.language, gauges),
                )
                if failure:
                    break
        return view

    def keep_run(self, view: RunView) -> None:
        self.session.merge(LastRun(**self._key, created_at=now(), view=view.model_dump_json()))

    def own_run(self) -> RunView | None:
        run = self.session.get(LastRun, self._key)
        return RunView.model_validate_json(run.view) if run else None

    def last_run(self) -> RunView:
        """The latest run in the workspace, or the latest check's failing case if that is newer."""
        run = self.session.get(LastRun, self._key)
        check = self._report.first_failure if self._report else None
        newer = self._attempt and (run is None or self._attempt.created_at > run.created_at)
        if newer and check and (example := check.example):
            return RunView(
                trace=example.trace,
                scales=example.scales,
                case=example.case,
                check=check.title,
                example=example,
            )
        if run is None:
            raise InputError(_("There is no run to show yet. Make one with `lab run`."))
        return RunView.model_validate_json(run.view)

    def latest(self, *conditions: ColumnElement[bool]) -> Attempt | None:
        runtime = Runtime(self._work.runtime) if self._work else self.runtime
        query = attempts.on_the_way(self.person, self.module.id, runtime)
        return self.session.scalar(query.where(*conditions).limit(1))

    def passed_before(self, moment: datetime) -> int:
        """A program that does not even start, as after a slip in typing, takes nobody back."""
        attempt = self.latest(Attempt.created_at < moment, Attempt.steps_passed > 0)
        return (attempt.steps_passed or 0) if attempt else 0

    @cached_property
    def steps_passed(self) -> int:
        return self.passed_before(datetime.max)

    @property
    def runtime(self) -> Runtime:
        """The programming language in which to show code."""
        runtimes = list(self.module.solutions)
        return next((r for r in runtimes if self._work and r == self._work.runtime), runtimes[0])

    def _page(self, section: Section) -> str:
        if section.id == INTRO:
            manifest = self.module.manifest
            head = (
                f"# {manifest.title.say(self.language)}\n\n**{manifest.goal.say(self.language)}**"
            )
        elif section.id in self.module.steps:
            head = "## " + _(
                "Step {number} of {count}: {title}",
                number=self.module.steps.index(section.id) + 1,
                count=len(self.module.steps),
                title=section.title,
            ).say(self.language)
        else:
            head = f"## {section.title}"
        return f"{head}\n\n{section.to_read(self.runtime)}"

    @property
    def _key(self) -> dict[str, str]:
        return {"person_id": self.person, "module": self.module.id}

    @property
    def _work(self) -> Work | None:
        return self.session.get(Work, self._key)

    @property
    def _step(self) -> str:
        return self.module.steps[min(self.steps_passed, len(self.module.steps) - 1)]

    @cached_property
    def _attempt(self) -> Attempt | None:
        return self.latest(Attempt.score.is_not(None))

    @cached_property
    def _report(self) -> Report | None:
        return attempts.view_of(self._attempt).report if self._attempt else None
