"""`lab history` lists a learner's attempts, shows what changed between two, and restores one."""

from collections.abc import Mapping
from gettext import gettext

import click

from stoplab.api.changes import changes, own_files
from stoplab.api.schemas import History, ModuleView
from stoplab.cli.learner.context import LearnerContext, module_argument, with_context
from stoplab.cli.learner.start import start_module
from stoplab.cli.terminal import Terminal
from stoplab.guest.project import make_main, put_files
from stoplab.messages import _
from stoplab_grader.submission.model import Submission

_STYLES = {"+": "green", "-": "red", " ": "", "@": "dim"}


@click.command()
@module_argument
@click.option("--diff", is_flag=True, help=gettext("Show what changed since the last that passed."))
@click.option("--from", "old", type=int, metavar="N", help=gettext("Compare from this attempt."))
@click.option("--to", "new", type=int, metavar="N", help=gettext("Compare with this attempt."))
@click.option("--restore", type=int, metavar="N", help=gettext("Bring back this attempt's files."))
@with_context
def history_command(
    context: LearnerContext,
    module: str | None,
    diff: bool,
    old: int | None,
    new: int | None,
    restore: int | None,
) -> None:
    chosen = context.module(module)
    history = context.client.call(History, "GET", f"/modules/{chosen.id}/history")
    if not history.attempts:
        context.out.say(_("You have no attempts here yet. Each check is kept as one."))
    elif restore is not None:
        _restore(context, chosen, restore)
    elif diff or old is not None or new is not None:
        _compare(context, chosen, history.to_compare if old is None else old, new)
    else:
        _show_list(context.out, chosen, history)


def _files(context: LearnerContext, module: ModuleView, number: int) -> Submission:
    return context.client.call(Submission, "GET", f"/modules/{module.id}/history/{max(number, 0)}")


def _show_list(out: Terminal, module: ModuleView, history: History) -> None:
    out.rows(
        [
            (str(one.number), f"{one.when}  {one.file}  {out.words(one.mark)}", "")
            for one in history.attempts
        ]
    )
    for thread in history.comments:
        out.say()
        where, *said = thread.splitlines()
        out.say(where, "bold")
        for line in said:
            out.say(line, indent=2)
    out.say()
    number, command = history.to_compare, f"lab history {module.id}"
    out.commands(
        (_("What changed since attempt {number}", number=number), f"{command} --from {number}"),
        (_("Bring back attempt {number}", number=number), f"{command} --restore {number}"),
    )


def _compare(context: LearnerContext, module: ModuleView, old: int, new: int | None) -> None:
    out, before = context.out, _files(context, module, old).files
    after = _present_files(context, module) if new is None else _files(context, module, new).files
    title = _("From attempt {old} to your files now", old=old)
    out.say(title if new is None else _("From attempt {old} to {new}", old=old, new=new), "bold")
    for name, lines in (changed := changes(before, after)).items():
        out.say()
        out.say(name, "bold")
        for sign, number, text in lines:
            out.verbatim(
                "   …" if sign == "@" else f"{number:4} {sign} {text}", style=_STYLES[sign]
            )
        if not lines:
            out.say(_("This file differs, but has no lines that can be compared."))
    if not changed:
        out.say(_("Nothing has changed."))


def _present_files(context: LearnerContext, module: ModuleView) -> Mapping[str, bytes]:
    sent = context.submission(context.target(module.id, None))
    return own_files(sent.entry, sent.files)


def _restore(context: LearnerContext, module: ModuleView, number: int) -> None:
    attempt, folder = _files(context, module, number), context.project / module.id
    for backup in put_files(folder, attempt.files):
        context.out.say(_("Your work is kept in {path}", path=folder / backup))
    make_main(folder / attempt.entry)
    if not module.closed and attempt.runtime in module.runtimes:
        start_module(context, module.id, attempt.runtime)
    text = _("{path} is as it was in attempt {number}. Your marks have not changed.")
    path = folder if module.main else folder / attempt.entry
    context.out.say(text.format(path=path, number=number))
