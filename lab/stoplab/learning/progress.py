"""One person's progress in a module: the step they have reached, and what they see next."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from stoplab.api.schemas import CourseView, Heading, Hints, ModuleView, NewAttempt
from stoplab.classroom.attribution import link_new_attempt
from stoplab.classroom.module_access import ModuleAccess
from stoplab.messages import _
from stoplab.store import attempts
from stoplab.store.base import now
from stoplab.store.tables import Attempt, OpenedHints, Result, Work
from stoplab_ai.text import Language, Text
from stoplab_grader.course.cells import Cell
from stoplab_grader.course.lesson import INTRO, Section
from stoplab_grader.course.module import Module, Sources
from stoplab_grader.errors import InputError
from stoplab_grader.report import Report
from stoplab_grader.runtime import Runtime

_ONLY = Text(
    _("This module is written only in Spanish.").en, _("This module is written only in English.").es
)
"""What each reader is told of a module that exists only in the other language."""


def course_view(module_access: ModuleAccess, language: Language) -> CourseView:
    begun = select(Work.module).filter_by(person_id=module_access.person.id)
    current = module_access.session.scalar(begun.order_by(Work.touched_at.desc()).limit(1))
    course = module_access.course
    return CourseView(
        modules=tuple(ModuleProgress(module_access, m, language).view() for m in course.modules),
        current=current if current in (*course.ids, *course.broken) else None,
        pages={name: page.say(language) for name, page in course.pages.items()},
        broken={name: reason.say(language) for name, reason in course.broken.items()},
        blocked=module_access.blocked_tasks(language),
        why_no_next=module_access.why_no_next().say(language),
    )


def submit(
    module_access: ModuleAccess, attempt_id: str, new: NewAttempt, language: Language
) -> Attempt:
    """Store an attempt. The client chooses its id, so sending it twice stores it only once."""
    session, person = module_access.session, module_access.person.id
    if stored := session.get(Attempt, attempt_id):
        return stored
    access, runtime = module_access.require_open(new.module), new.submission.runtime
    session.merge(Work(person_id=person, module=new.module, runtime=runtime, touched_at=now()))
    attempt = attempts.store(session, attempt_id, person, new, language, module_access.at)
    link_new_attempt(session, attempt, access.made_for)
    return attempt


@dataclass(frozen=True)
class ModuleProgress:
    module_access: ModuleAccess
    module: Module
    language: Language

    @property
    def session(self) -> Session:
        return self.module_access.session

    @property
    def person(self) -> str:
        return self.module_access.person.id

    def require_open(self) -> None:
        self.module_access.require_open(self.module.id)

    def view(self) -> ModuleView:
        module, sections = self.module, self.module.lessons[self.language].sections[1:]
        headings = {s.id: Heading(id=s.id, title=s.title) for s in sections}
        access = self.module_access.to(module.id)
        best = attempts.best_score(self.session, self.person, module.id)
        return ModuleView(
            id=module.id,
            title=module.manifest.title.say(self.language),
            goal=module.manifest.goal.say(self.language),
            minutes=module.manifest.minutes,
            runtimes=tuple(module.solutions),
            main=module.manifest.main,
            steps=tuple(headings[step] for step in module.steps),
            extras=tuple(h for h in headings.values() if h.id not in module.steps),
            max_score=module.max_score,
            best_score=best[0] if best else None,
            best_out_of=best[1] if best else module.max_score,
            steps_passed=self.steps_passed,
            unmarked=attempts.count_unmarked(self.session, self.person, module.id),
            runtime=Runtime(self._work.runtime) if self._work else None,
            closed=access.closed.say(self.language) if access.closed else None,
            solution_steps=access.solution_steps,
            tasks=self.module_access.tasks(module.id, self.language),
            language_note=None if self.language in module.languages else _ONLY.say(self.language),
        )

    def begin(self, runtime: Runtime, *, afresh: bool = False) -> None:
        """Record that the person is working on this module, in this programming language."""
        self.require_open()
        self.session.merge(Work(**self.key, runtime=runtime, touched_at=now()))
        if afresh:
            attempts.note_reset(self.session, self.person, self.module.id, runtime)

    def lesson(self, part: str | None) -> str:
        """Return a section by its id or step number, or `all`. The default is the current step."""
        lesson, steps = self.module.lessons[self.language], self.module.steps
        numbered = {str(number): step for number, step in enumerate(steps, 1)}
        part = numbered.get(part or "", part or self.step)
        if part != "all" and part not in lesson.ids:
            extras = [name for name in lesson.ids[1:] if name not in steps]
            text = _(
                "{name} is neither a module nor a part of this lesson. "
                "Give a step from 1 to {last}, or one of: {names}."
            )
            names = ", ".join([*extras, "all"])
            raise InputError(text.format(name=part, last=len(steps), names=names))
        shown = lesson.ids if part == "all" else [INTRO, part] if part == steps[0] else [part]
        return "\n\n".join(self._page(lesson.section(name)) for name in shown)

    def solution(self, runtime: Runtime | None, steps: int | None) -> str:
        """Return the solution's first steps, by default as many as the person may see."""
        allowed = self.module_access.to(self.module.id).solution_steps
        if not allowed or (steps or 0) > allowed:
            raise InputError(_("Your instructor has not opened this solution. Try a hint."))
        steps = max(0, steps) if steps is not None else allowed
        files = self.module.files(runtime := runtime or self.runtime, self.language, steps)
        if len(names := self.module.written_by_learners(runtime)) == 1:
            return files[names[0]]
        return "\n\n".join(f"{runtime.comment} ===== {name} =====\n{files[name]}" for name in names)

    def starter(self, runtime: Runtime) -> Sources:
        return self.module.files(runtime, self.language, 0)

    def hints(self, *, open_next: bool = False) -> Hints:
        """Return the current step's opened hints, after opening one more if `open_next`."""
        section = self.module.hints[self.language].section(self.step)
        hints = section.hints(self.runtime)
        key = {**self.key, "step": self.step}
        row = self.session.get(OpenedHints, key)
        opened = min(len(hints), (row.opened if row else 0) + open_next)
        if open_next:
            self.require_open()
            self.session.merge(OpenedHints(**key, opened=opened))
        step = Heading(id=section.id, title=section.title)
        crash = self.last_report.crash if self.last_report else None
        return Hints(step=step, opened=tuple(hints[:opened]), total=len(hints), crash=crash)

    def latest(self, *conditions: ColumnElement[bool]) -> Attempt | None:
        query = attempts.since_last_reset(self.person, self.module.id, self.working_in)
        return self.session.scalar(query.where(*conditions).limit(1))

    def passed_before(self, moment: datetime) -> int:
        """Count the steps that the latest attempt before that moment passed.

        An attempt that crashed, or passed no step, sets nobody back: it is often a typing slip.
        """
        passed, before = 0, Attempt.created_at < moment
        while attempt := self.latest(before, Result.steps_passed > passed):
            if passed and self._has_gone_back(attempt.created_at, moment):
                break
            assert attempt.result
            passed = attempt.result.steps_passed
        return min(passed, len(self.module.steps))

    def _has_gone_back(self, since: datetime, until: datetime) -> bool:
        """Say whether an attempt between these moments passed some steps and did not crash."""
        query = attempts.since_last_reset(self.person, self.module.id, self.working_in)
        between = (Attempt.created_at > since, Attempt.created_at < until, Result.steps_passed > 0)
        reports = self.session.scalars(query.where(*between).with_only_columns(Result.report))
        return any(not Report.model_validate_json(report).crash for report in reports)

    @cached_property
    def steps_passed(self) -> int:
        return self.passed_before(datetime.max)

    @cached_property
    def runtime(self) -> Runtime:
        """The language in which to show code: the learner's here, or else in their last module."""
        latest = select(Work.runtime).filter_by(person_id=self.person)
        latest = latest.order_by(Work.touched_at.desc()).limit(1)
        used = self._work.runtime if self._work else self.session.scalar(latest)
        runtimes = list(self.module.solutions)
        return next((runtime for runtime in runtimes if runtime == used), runtimes[0])

    @property
    def working_in(self) -> Runtime:
        """The language of the learner's program, for which the module may have no code to show."""
        return Runtime(self._work.runtime) if self._work else next(iter(self.module.solutions))

    @cached_property
    def cells(self) -> dict[str, Cell]:
        """The lesson's cells, in the words that this learner reads."""
        sections = self.module.lessons[self.language].sections
        return {cell.id: cell for section in sections for cell in section.cells_for(self.runtime)}

    def _page(self, section: Section) -> str:
        manifest, steps, language = self.module.manifest, self.module.steps, self.language
        if section.id == INTRO:
            head = f"# {manifest.title.say(language)}\n\n**{manifest.goal.say(language)}**"
        elif section.id in steps:
            position = {"number": steps.index(section.id) + 1, "count": len(steps)}
            title = _("Step {number} of {count}: {title}", title=section.title, **position)
            head = f"## {title.say(language)}"
        else:
            head = f"## {section.title}"
        return f"{head}\n\n{section.to_read(self.runtime)}"

    @property
    def key(self) -> dict[str, str]:
        return {"person_id": self.person, "module": self.module.id}

    @cached_property
    def _work(self) -> Work | None:
        return self.session.get(Work, self.key)

    @property
    def step(self) -> str:
        return self.module.steps[min(self.steps_passed, len(self.module.steps) - 1)]

    @cached_property
    def last_marked(self) -> Attempt | None:
        return self.latest(Result.score.is_not(None))

    @cached_property
    def last_report(self) -> Report | None:
        attempt = self.last_marked
        return attempts.view_of(attempt, self.language).report if attempt else None
