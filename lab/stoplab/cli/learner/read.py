"""`lab list`, `read`, `hint` and `solution`."""

from gettext import gettext

import click

from stoplab.api.schemas import Hints, ModuleView, Page
from stoplab.cli.learner.context import LearnerContext, module_argument
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError
from stoplab_grader.runtime import Runtime


@click.command()
@click.pass_obj
def list_command(settings: Settings) -> None:
    desk = LearnerContext(settings)
    for module in desk.course.modules:
        desk.out.say(f"{module.id}: {module.title}", "bold")
        desk.out.say(module.goal, indent=2)
        desk.out.say(_standing(module), "cyan", indent=2)
        for task in module.tasks:
            said = " ".join(filter(None, (task.what, task.due, task.mark)))
            desk.out.say(said, "red" if task.is_overdue else "yellow", indent=2)
        if module.closed:
            desk.out.say(module.closed, "dim", indent=2)
        if module.unmarked:
            text = _(
                "Attempts that could not be marked: {count}. They are stored, and will be tried "
                "again.",
                count=module.unmarked,
            )
            desk.out.say(text, "yellow", indent=2)
        desk.out.say()
    for name, page in desk.course.pages.items():
        desk.out.say(f"{name}: {''.join(page.splitlines()[:1]).lstrip('# ')}", "bold")
        desk.out.say(
            _("A page to read, with no mark: lab read {name}", name=name), "cyan", indent=2
        )
        desk.out.say()
    for name, reason in desk.course.broken.items():
        desk.out.say(f"{name}: {reason}", "yellow")
        desk.out.say()
    if following := desk.course.to_continue:
        desk.out.commands(*_ways_on(following))


def _ways_on(module: ModuleView) -> list[tuple[Text, str]]:
    if module.runtime:
        return [(_("Go on"), f"lab read {module.id}")]
    ways = {
        Runtime.PYTHON: (_("Begin in Python"), f"lab start {module.id}"),
        Runtime.JAVASCRIPT: (_("Begin in JavaScript"), f"lab start {module.id} --js"),
    }
    return [ways[runtime] for runtime in module.runtimes]


def _standing(module: ModuleView) -> Text:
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


@click.command(epilog=gettext("PART is a step's number, a name such as rules, or all."))
@module_argument
@click.argument("part", required=False, metavar=gettext("[PART]"))
@click.option("--teacher", is_flag=True, help=gettext("Read the teacher guide."))
@click.pass_obj
def read_command(settings: Settings, module: str | None, part: str | None, teacher: bool) -> None:
    desk = LearnerContext(settings)
    if module and module in desk.course.pages:
        desk.out.markdown(desk.course.pages[module])
        return
    if part is None and module and module.rstrip("/") not in {*desk.ids, *desk.course.broken}:
        module, part = None, module
    chosen = desk.module(module or (None if desk.course.current else desk.ids[0]))
    path = f"/modules/{chosen.id}/{'guide' if teacher else 'lesson'}"
    desk.out.markdown(desk.client.call(Page, "GET", path, part=part).text)
    if teacher or part == "all":
        return
    desk.out.say()
    if chosen.runtime is None:
        desk.out.commands((_("To get your file"), f"lab start {chosen.id}"))
    else:
        also = " | ".join([f"1-{len(chosen.steps)}", *(extra.id for extra in chosen.extras), "all"])
        desk.out.say(_("Other parts: lab read {parts}", parts=also), "dim")


@click.command()
@module_argument
@click.pass_obj
def hint_command(settings: Settings, module: str | None) -> None:
    desk = LearnerContext(settings)
    chosen = desk.module(module)
    if chosen.steps_passed == len(chosen.steps):
        desk.out.say(_("You have passed every step, so there is nothing to hint at."))
        return
    hints = desk.client.call(Hints, "POST", f"/modules/{chosen.id}/hints")
    if hints.crash:
        text = _("Your last check crashed. Mend that first: the error names its line.")
        desk.out.say(text, "yellow")
        desk.out.verbatim(hints.crash, indent=4)
        desk.out.say()
    for number, hint in enumerate(hints.opened, 1):
        title = _(
            "{step}: hint {number} of {total}",
            step=hints.step.title,
            number=number,
            total=hints.total,
        )
        desk.out.say(title, "bold")
        desk.out.markdown(hint)
        desk.out.say()
    if len(hints.opened) < hints.total:
        desk.out.commands((_("Try it first. For the next hint"), "lab hint"))
    elif chosen.solution_steps <= chosen.steps_passed:
        desk.out.say(_("That was the last hint. If you are still stuck, ask your instructor."))
    else:
        desk.out.commands(
            (
                _("That was the last. To see the code"),
                f"lab solution --step {chosen.steps_passed + 1}",
            )
        )


@click.command()
@module_argument
@click.option("--step", type=int, metavar="N", help=gettext("Only as far as this step."))
@click.option("--js", is_flag=True, help=gettext("In JavaScript."))
@click.pass_obj
def solution_command(settings: Settings, module: str | None, step: int | None, js: bool) -> None:
    desk = LearnerContext(settings)
    chosen = desk.module(module)
    if step is not None and not 1 <= step <= len(chosen.steps):
        raise InputError(_("Give a step from 1 to {last}.", last=len(chosen.steps)))
    path, runtime = f"/modules/{chosen.id}/solution", Runtime.JAVASCRIPT if js else None
    click.echo(desk.client.call(Page, "GET", path, steps=step, runtime=runtime).text, nl=False)
