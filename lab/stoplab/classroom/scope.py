"""What an assignment covers: a module, as far as a step."""

from stoplab.messages import _
from stoplab.store.class_tables import Assignment
from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Language, Text
from stoplab_grader.course import Course
from stoplab_grader.module import Module


class Step(Frozen):
    id: str
    title: Text
    points: int


class Scope(Frozen):
    module_title: Text
    steps: tuple[Step, ...]
    is_whole: bool

    @property
    def points(self) -> int:
        return sum(step.points for step in self.steps)

    @property
    def title(self) -> Text:
        if self.is_whole:
            return self.module_title
        return _("{title}, to step {number}", title=self.module_title, number=len(self.steps))


def scope_in(module: Module, last_step: str | None) -> Scope:
    def step(name: str) -> Step:
        english, spanish = (module.lessons[language].section(name).title for language in Language)
        points = sum(check.points for check in module.checks if check.step == name)
        return Step(id=name, title=Text(english, spanish), points=points)

    names = module.steps[: module.steps.index(last_step) + 1] if last_step else module.steps
    steps = tuple(map(step, names))
    return Scope(module_title=module.manifest.title, steps=steps, is_whole=last_step is None)


def scope_of(assignment: Assignment, course: Course) -> Scope:
    """As the module is now or, if it or the step is gone, as it was."""
    if assignment.module in course.ids:
        module = course.module(assignment.module)
        if assignment.last_step in (None, *module.steps):
            return scope_in(module, assignment.last_step)
    return Scope.model_validate(assignment.scope)
