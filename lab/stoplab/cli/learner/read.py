"""`lab read` shows a part of a lesson, a teacher guide or an unmarked page."""

from gettext import gettext

import click

from stoplab.api.schemas import Page
from stoplab.cli.learner.context import LearnerContext, module_argument, with_context
from stoplab.messages import _


@click.command(epilog=gettext("PART is a step's number, a name such as rules, or all."))
@module_argument
@click.argument("part", required=False, metavar=gettext("[PART]"))
@click.option("--teacher", is_flag=True, help=gettext("Read the teacher guide."))
@with_context
def read_command(
    context: LearnerContext, module: str | None, part: str | None, teacher: bool
) -> None:
    if module and module in context.course.pages:
        context.out.markdown(context.course.pages[module])
        return
    if part is None and module and module.rstrip("/") not in {*context.ids, *context.course.broken}:
        module, part = None, module  # The only argument is a part, as in `lab read 3`.
    chosen = context.module(module or (None if context.course.current else context.ids[0]))
    path = f"/modules/{chosen.id}/{'guide' if teacher else 'lesson'}"
    page = context.client.call(Page, "GET", path, part=part)
    if chosen.language_note:
        context.out.say(chosen.language_note, "yellow")
    context.out.markdown(page.text)
    if teacher or part == "all":
        return
    context.out.say()
    if chosen.runtime is None:
        context.out.commands((_("To get your file"), f"lab start {chosen.id}"))
    else:
        also = " | ".join([f"1-{len(chosen.steps)}", *(extra.id for extra in chosen.extras), "all"])
        context.out.say(_("Other parts: lab read {parts}", parts=also), "dim")
