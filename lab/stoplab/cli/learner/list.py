"""`lab list` shows the modules, with the learner's marks and assignments."""

import click

from stoplab.api.schemas import ModuleView
from stoplab.cli.learner.context import LearnerContext, start_command_for, with_context
from stoplab.messages import _
from stoplab_ai.text import Text


@click.command()
@with_context
def list_command(context: LearnerContext) -> None:
    out, course = context.out, context.course
    for module in course.modules:
        out.say(f"{module.id}: {module.title}", "bold")
        out.say(module.goal, indent=2)
        out.say(_size_and_mark(module), "cyan", indent=2)
        for task in module.tasks:
            out.say(task.summary, "red" if task.is_overdue else "yellow", indent=2)
        if module.closed:
            out.say(module.closed, "dim", indent=2)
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
    if following := course.to_continue:
        out.commands(*_next_commands(following))


def _next_commands(module: ModuleView) -> list[tuple[Text, str]]:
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
    if module.has_lower_mark:
        best = _("Best attempt: {score} of {most}. Steps passed: {passed}.")
    facts = {"score": module.best_score, "most": module.best_out_of, "passed": module.steps_passed}
    return Text.join(size, best.format(**facts))
