"""`lab watch` has the learner's program marked each time that it is saved."""

import click
import watchfiles

from stoplab.cli.learner.check_view import await_report, show_check
from stoplab.cli.learner.context import LearnerContext, file_argument, module_argument
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import InputError, LabError


@click.command()
@module_argument
@file_argument
@click.pass_obj
def watch_command(settings: Settings, module: str | None, file: str | None) -> None:
    context = LearnerContext(settings)
    folder = context.target(module, file).entry.parent
    # We poll, because a save on a Windows or macOS host sends no event into the container. The
    # first check waits until the watch is set, so that a save during that check is not missed.
    saves = watchfiles.watch(folder, force_polling=True, yield_on_timeout=True, rust_timeout=300)
    marked = None
    for number, changes in enumerate(saves):
        if number and not changes:
            continue
        try:
            context = LearnerContext(settings)
            target = context.target(module, file)
            if (submission := context.submission(target)) == marked:
                continue
            report = await_report(context, target, context.client.send(target.module, submission))
            marked = submission
            context.out.console.clear()
            show_check(context, target, report, everything=False)
        except (InputError, LabError) as error:
            marked = None
            context.out.say(error.text, "red")
        context.out.say()
        context.out.say(_("Waiting for you to save. Ctrl+C ends this."), "dim")
