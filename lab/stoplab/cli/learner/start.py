"""`lab start` writes a module's starter, unless the learner already has that file."""

import shlex
from gettext import gettext
from pathlib import Path

import click

from stoplab.api.schemas import NewWork, Page
from stoplab.cli.learner.context import LearnerContext, is_inside, js_option, with_context
from stoplab.guest.project import write_starter
from stoplab.messages import _
from stoplab_grader.runtime import Runtime


@click.command()
@click.argument("module", metavar=gettext("MODULE"))
@js_option
@with_context
def start_command(context: LearnerContext, module: str, js: bool) -> None:
    chosen = context.module(module)
    # Someone who comes back to a JavaScript program and leaves out --js has not changed language.
    folder = context.project / chosen.id
    only_js = [r for r in Runtime if (folder / r.entry).exists()] == [Runtime.JAVASCRIPT]
    only_js &= Runtime.JAVASCRIPT in chosen.runtimes
    runtime = Runtime.JAVASCRIPT if js or only_js else chosen.runtimes[0]
    path = folder / runtime.entry
    if write_starter(path, start_module(context, chosen.id, runtime)):
        start_module(context, chosen.id, runtime, afresh=True)
        context.out.say(_("Your file is {path}", path=path))
    else:
        text = _("You already have {path}, so it was left as it is. `lab reset` starts afresh.")
        context.out.say(text.format(path=path))
    context.out.say()
    go = [] if is_inside(folder) else [(_("Go to its folder"), _cd_command(folder))]
    context.out.commands(*go, (_("Read what to do"), "lab read"))


def start_module(
    context: LearnerContext, module: str, runtime: Runtime, *, afresh: bool = False
) -> str:
    """Tell the lab that the module is begun, and return its starter's text.

    With `afresh`, the lab also takes the learner back to step 1.
    """
    work = NewWork(runtime=runtime, afresh=afresh)
    return context.client.call(Page, "POST", f"/modules/{module}/start", work).text


def _cd_command(folder: Path) -> str:
    if folder.is_relative_to(Path.home()):
        return f"cd ~/{shlex.quote(str(folder.relative_to(Path.home())))}"
    return f"cd {shlex.quote(str(folder))}"
