"""`lab start` and `lab reset`."""

from gettext import gettext
from pathlib import Path

import click

from stoplab.api.schemas import ModuleView, NewWork, Page
from stoplab.cli.learner.context import LearnerContext, module_argument
from stoplab.guest.project import set_aside, write_starter
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.runtime import Runtime


@click.command()
@click.argument("module", metavar=gettext("MODULE"))
@click.option("--js", is_flag=True, help=gettext("In JavaScript."))
@click.pass_obj
def start_command(settings: Settings, module: str, js: bool) -> None:
    desk = LearnerContext(settings)
    chosen = desk.module(module)
    # Someone who comes back to a JavaScript program and leaves out --js has not changed language.
    folder = desk.project / chosen.id
    only_js = [r for r in Runtime if (folder / r.entry).exists()] == [Runtime.JAVASCRIPT]
    only_js &= Runtime.JAVASCRIPT in chosen.runtimes
    runtime = Runtime.JAVASCRIPT if js or only_js else chosen.runtimes[0]
    path, starter = _starter(desk, chosen, runtime)
    if write_starter(path, starter):
        _starter(desk, chosen, runtime, afresh=True)
        desk.out.say(_("Your file is {path}", path=path))
    else:
        desk.out.say(
            _(
                "You already have {path}, so it was left as it is. `lab reset` starts afresh.",
                path=path,
            )
        )
    desk.out.say()
    go = desk.go_to(folder)
    desk.out.commands(
        *([(_("Go to its folder"), go)] if go else []), (_("Read what to do"), "lab read")
    )


@click.command()
@module_argument
@click.pass_obj
def reset_command(settings: Settings, module: str | None) -> None:
    desk = LearnerContext(settings)
    chosen = desk.module(module)
    runtime = chosen.runtime if chosen.runtime in chosen.runtimes else chosen.runtimes[0]
    path, starter = _starter(desk, chosen, runtime)
    if backup := set_aside(path, starter):
        desk.out.say(_("Your work is kept in {path}", path=backup))
    write_starter(path, starter)
    _starter(desk, chosen, runtime, afresh=True)
    desk.out.say(_("{path} is the starter again. Your marks have not changed.", path=path))


def _starter(
    desk: LearnerContext, module: ModuleView, runtime: Runtime, *, afresh: bool = False
) -> tuple[Path, str]:
    """With `afresh`, the lab also takes the learner back to step 1."""
    work = NewWork(runtime=runtime, afresh=afresh)
    page = desk.client.call(Page, "POST", f"/modules/{module.id}/start", work)
    return desk.project / module.id / runtime.entry, page.text
