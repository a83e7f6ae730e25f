"""The part of a module that an assignment covers: all of it, or its first steps."""

from collections.abc import Sequence

from stoplab.messages import _
from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Language, Text
from stoplab_grader.course.module import Module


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

    def steps_among(self, ids: Sequence[str]) -> int:
        """Count the steps covered in another version: up to our last step, or else as many."""
        if self.is_whole:
            return len(ids)
        last = self.steps[-1].id
        return ids.index(last) + 1 if last in ids else min(len(ids), len(self.steps))

    def under(self, module: Module) -> "Scope":
        """Return the same part of the module, with its present titles and points."""
        return scope_in(module, None if self.is_whole else self.steps_among(module.steps))


def scope_in(module: Module, steps: int | None) -> Scope:
    """Return the scope of a module's first `steps` steps, or of all of it for None."""

    def step(name: str) -> Step:
        english, spanish = (module.lessons[language].section(name).title for language in Language)
        points = sum(check.points for check in module.checks if check.step == name)
        return Step(id=name, title=Text(english, spanish), points=points)

    covered = tuple(map(step, module.steps[:steps]))
    return Scope(module_title=module.manifest.title, steps=covered, is_whole=steps is None)
