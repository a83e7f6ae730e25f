"""`lab list` shows the modules, and then the learner's assignments, the most pressing first."""

import click

from stoplab.api.schemas import ModuleView
from stoplab.cli.learner.context import LearnerContext, start_command_for, with_context
from stoplab.messages import _
from stoplab_ai.text import Text

_COLOURS = {"good": "green", "warn": "yellow", "bad": "red", "": "cyan"}


@click.command()
@with_context
def list_command(context: LearnerContext) -> None:
    out, course = context.out, context.course
    for module in course.modules:
        closed = f" ({out.words(_('closed'))})" if module.closed else ""
        out.say(f"{module.id}: {module.title}{closed}", "bold")
        out.say(module.goal, indent=2)
        out.say(_size_and_mark(module), "cyan", indent=2)
        if module.unmarked:
            text = _(
                "Attempts that could not be marked: {count}. They are stored, and will be tried "
                "again.",
                count=module.unmarked,
            )
            out.say(text, "yellow", indent=2)
        out.say()
    for name, page in course.pages.items():
        out.say(f"{name}: {''.join(page.splitlines()[:1]).lstrip('# ')}", "bold")
        out.say(_("A page to read, with no mark: lab read {name}", name=name), "cyan", indent=2)
        out.say()
    for name, reason in course.broken.items():
        out.say(f"{name}: {reason}", "yellow")
        out.say()
    if course.assignments:
        out.say(_("Your assignments"), "bold")
        for task in course.assignments:
            out.say(f"{task.module}: {task.state_name}. {task.what}", _COLOURS[task.tone], indent=2)
            for line in filter(None, (task.due, task.mark)):
                out.say(line, indent=4)
        out.say()
    if following := course.to_continue:
        out.commands(*_next_commands(following))
    else:
        out.say(course.why_no_next)


def _next_commands(module: ModuleView) -> list[tuple[Text, str]]:
    if module.needs_another_check:
        return [(_("Check it again, so that it counts"), f"lab check {module.id}")]
    if module.runtime:
        return [(_("Go on"), f"lab read {module.id}")]
    begin = _("Begin in {language}")
    return [
        (begin.format(language=runtime.label), start_command_for(module.id, runtime))
        for runtime in module.runtimes
    ]


def _size_and_mark(module: ModuleView) -> Text:
    size = _(
        "{steps} steps, about {minutes} minutes.", steps=len(module.steps), minutes=module.minutes
    )
    if module.best_score is None:
        return size
    best = _("Best mark: {score} of {most}. Steps passed: {passed}.")
    as_marked = (module.best_score, module.best_out_of)
    if any((task.points, task.out_of) != as_marked for task in module.opened_tasks):
        best = _("Best attempt: {score} of {most}. Steps passed: {passed}.")
    passed = len(module.steps) if module.has_passed else module.steps_passed
    facts = {"score": module.best_score, "most": module.best_out_of, "passed": passed}
    return Text.join(size, best.format(**facts))
