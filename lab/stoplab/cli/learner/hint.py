"""`lab hint` opens the next hint for the learner's current step."""

import click

from stoplab.api.schemas import Hints
from stoplab.cli.learner.context import LearnerContext, module_argument, with_context
from stoplab.messages import _


@click.command()
@module_argument
@with_context
def hint_command(context: LearnerContext, module: str | None) -> None:
    out, chosen = context.out, context.module(module)
    if chosen.steps_passed == len(chosen.steps):
        out.say(_("You have passed every step, so there is nothing to hint at."))
        return
    hints = context.client.call(Hints, "POST", f"/modules/{chosen.id}/hints")
    if hints.crash:
        text = _("Your last check crashed. Mend that first: the error names its line.")
        out.say(text, "yellow")
        out.verbatim(hints.crash, indent=4)
        out.say()
    for number, hint in enumerate(hints.opened, 1):
        title = _("{step}: hint {number} of {total}")
        out.say(title.format(step=hints.step.title, number=number, total=hints.total), "bold")
        out.markdown(hint)
        out.say()
    if len(hints.opened) < hints.total:
        out.commands((_("Try it first. For the next hint"), "lab hint"))
    elif chosen.solution_steps <= chosen.steps_passed:
        out.say(_("That was the last hint. If you are still stuck, ask your instructor."))
    else:
        command = f"lab solution --step {chosen.steps_passed + 1}"
        out.commands((_("That was the last. To see the code"), command))
