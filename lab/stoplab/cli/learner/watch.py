"""`lab watch` has the learner's program marked each time that it is saved."""

import time
from collections.abc import Iterator

import click

from stoplab.cli.learner.check_view import await_report, show_check
from stoplab.cli.learner.context import LearnerContext, file_argument, module_argument
from stoplab.guest.project import as_sent, notes_on
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import InputError, LabError


@click.command()
@module_argument
@file_argument
@click.pass_obj
def watch_command(settings: Settings, module: str | None, file: str | None) -> None:
    context = LearnerContext(settings)
    context.target(module, file)  # With no program to watch, the command ends here and says why.
    marked = None
    for _save in _saves(context, module, file):
        try:
            context = LearnerContext(settings)
            target = context.target(module, file)
            if (submission := context.submission(target)) == marked:
                continue
            path = context.client.send(target.module, as_sent(submission))
            notes = notes_on(target.entry, submission, was_named=bool(file))
            report = await_report(context, target, path, notes)
            marked = submission
            context.out.console.clear()
            show_check(context, target, report, everything=False)
        except (InputError, LabError) as error:
            marked = None
            context.out.say(error.text, "red")
        context.out.say()
        context.out.say(_("Waiting for you to save. Ctrl+C ends this."), "dim")


def _saves(context: LearnerContext, module: str | None, file: str | None) -> Iterator[None]:
    """Yield at the start, and whenever the files have changed and then stayed the same a moment.

    We compare the files themselves. A save on a Windows or macOS host sends no event into the
    container, and a watcher that polls their times misses a second save within one second.
    """
    previous = yielded = None
    while True:
        try:
            target = context.target(module, file)
            current: object = context.submission(target), target.entry.stat().st_mtime_ns
        except (InputError, OSError) as error:
            current = str(error)
        if current == previous != yielded:
            yielded = current
            yield
        previous = current
        time.sleep(0.25)
