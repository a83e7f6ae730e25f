"""The `lab class` commands about assignments and marks."""

import time
from gettext import gettext
from urllib.parse import quote

import click

from stoplab.cli.host.classes.context import (
    TIME,
    ClassContext,
    dry_run_option,
    learner_argument,
    module_argument,
    step_option,
    with_class,
)
from stoplab.cli.terminal import Terminal
from stoplab.hosting.admin_client import AdminClient
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import LabError

subcommands = click.Group()


@subcommands.command(
    help=gettext("Assign a module, or change the terms that you give."),
    epilog=gettext('TIME is in the class\'s time zone: "2027-03-15 23:59", or a date alone.'),
)
@with_class
@module_argument
@step_option
@click.option("--opens", metavar=TIME, help=gettext("Nothing earlier counts."))
@click.option("--due", metavar=TIME)
@click.option("--closes", metavar=TIME, help=gettext("Nothing later counts."))
@click.option("--penalty", metavar="N", help=gettext("Per cent lost for each late day."))
@click.option(
    "--practice/--no-practice",
    "counts_practice",
    default=None,
    help=gettext("Whether earlier practice counts."),
)
@click.option(
    "--solution/--no-solution", "shows_solution", default=None, help=gettext("Show the solution.")
)
@click.option("--weight", metavar="N", help=gettext("How much it counts in a total."))
@click.option("--period", metavar=gettext("NAME"), help=gettext("The period whose total it is in."))
@click.option(
    "--also",
    metavar=gettext("CLASS"),
    multiple=True,
    help=gettext("Another class to assign it to. It can be given several times."),
)
@dry_run_option
def assign(
    context: ClassContext,
    also: tuple[str, ...],
    counts_practice: bool | None,
    shows_solution: bool | None,
    **form: object,
) -> None:
    if counts_practice is not None:
        form["ignores_practice"] = "" if counts_practice else "on"
    if shows_solution is not None:
        form["shows_solution"] = "on" if shows_solution else ""
    form |= {f"also-{context.find_class(name)['id']}": "on" for name in also}
    context.submit("/assignments", keeps_the_rest=True, **form)


@subcommands.command(help=gettext("Take an assignment away. Attempts are kept."))
@with_class
@module_argument
@step_option
@dry_run_option
def withdraw(context: ClassContext, module: str, to_step: int | None, dry_run: bool) -> None:
    path = f"/assignments/{context.assignment_id(module, to_step)}"
    context.submit(f"{path}/withdraw", dry_run=dry_run)


@subcommands.command(help=gettext("Let anyone read one of your own modules."))
@module_argument
@click.option("--undo", is_flag=True, help=gettext("Make it private again."))
@click.pass_obj
def publish(settings: Settings, module: str, undo: bool) -> None:
    path, form = f"/modules/{quote(module, safe='')}/publish", {"undo": "yes"} if undo else {}
    Terminal(settings.language).say(AdminClient(settings).ask("POST", path, data=form)["message"])


@subcommands.command(help=gettext("Give one learner a later due time, or with none take it back."))
@with_class
@learner_argument
@module_argument
@click.argument("until", default="", metavar=f"[{TIME}]")
@step_option
def extend(
    context: ClassContext, learner: str, module: str, until: str, to_step: int | None
) -> None:
    context.submit(f"{context.mark_path(learner, module, to_step)}/extension", until=until)


@subcommands.command(help=gettext("Set one learner's mark, or with none take that back."))
@with_class
@learner_argument
@module_argument
@click.argument("points", default="", metavar=gettext("[POINTS]"))
@click.option("--comment", metavar=gettext("TEXT"), help=gettext("Why. The learner sees it."))
@step_option
def override(
    context: ClassContext, learner: str, module: str, to_step: int | None, **mark: object
) -> None:
    context.submit(f"{context.mark_path(learner, module, to_step)}/override", **mark)


@subcommands.command(help=gettext("Comment on one learner's assignment. It changes no mark."))
@with_class
@learner_argument
@module_argument
@click.argument("text", metavar=gettext("TEXT"))
@step_option
def comment(
    context: ClassContext, learner: str, module: str, text: str, to_step: int | None
) -> None:
    context.submit(f"{context.mark_path(learner, module, to_step)}/comment", text=text)


@subcommands.command(help=gettext("Say why one learner's mark is what it is."))
@with_class
@learner_argument
@module_argument
@step_option
def explain(context: ClassContext, learner: str, module: str, to_step: int | None) -> None:
    _show_explained(context, *context.get(context.mark_path(learner, module, to_step))["said"])


@subcommands.command(help=gettext("Show one learner's totals, and how each comes about."))
@with_class
@learner_argument
def totals(context: ClassContext, learner: str) -> None:
    for total in context.get(f"{context.learner_path(learner)}/totals")["totals"]:
        _show_explained(context, *total["said"])


def _show_explained(context: ClassContext, figure: str, *reasons: str) -> None:
    context.out.say(figure, "bold")
    for reason in reasons:
        context.out.say(reason, indent=2)


@subcommands.command(
    help=gettext("Mark the class's attempts again, and show which marks would move."),
    epilog=gettext("With --apply, the regrade that was shown is applied, or else a new one."),
)
@with_class
@module_argument
@step_option
@click.option("--apply", is_flag=True, help=gettext("Change the marks."))
def regrade(context: ClassContext, module: str, to_step: int | None, apply: bool) -> None:
    path = f"/assignments/{context.assignment_id(module, to_step)}"
    batch = context.get(path)
    if not (apply and batch) or batch["failed"] or batch["is_stale"]:
        batch = context.post(f"{path}/regrade")
    title = _("Marking again. It goes on if you leave")
    with context.out.progress(title) as show_progress:
        while batch["done"] < batch["total"] and not batch["is_stale"]:
            show_progress(title, batch["done"], batch["total"])
            time.sleep(0.5)
            batch = context.get(path) or {"total": 0, "done": 0, "failed": 0, "is_stale": False}
    if batch["failed"] or batch["is_stale"]:
        raise LabError(Text(batch["progress"], batch["progress"]))
    if apply:
        context.submit(f"{path}/regrade/apply")
    else:
        context.out.say(batch.get("progress", ""))
        context.submit(f"{path}/regrade/apply", dry_run=True)
        context.out.say(_("To apply it, give the same command with --apply."))


class _ExportFormat(click.Choice[str]):
    """The formats in `EXPORTS`. They are imported late, as that would slow every other command."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from stoplab.classroom.exports import EXPORTS

        return tuple(EXPORTS)


@subcommands.command(
    help=gettext("Write the marks to a file, or print them as CSV."),
    epilog=gettext("It says who is still being marked, and who is left out."),
)
@with_class
@click.argument("file", required=False, metavar=gettext("[FILE]"))
@click.option("--format", "kind", type=_ExportFormat())
@click.option("--out-of", default="", metavar="N", help=gettext("The highest mark, such as 10."))
@click.option("--module", metavar=gettext("MODULE"), help=gettext("Only this assignment."))
@step_option
@click.option("--period", metavar=gettext("TEXT"), help=gettext("Only this period's total."))
@click.option("--year", is_flag=True, help=gettext("Only the year's total."))
def export(
    context: ClassContext,
    file: str | None,
    kind: str | None,
    out_of: str,
    module: str | None,
    to_step: int | None,
    period: str | None,
    year: bool,
) -> None:
    from stoplab.classroom.exports import EXPORTS

    if sum(map(bool, (module, period, year))) > 1:
        raise click.UsageError(gettext("Give only one of --module, --period and --year."))
    fitting = (name for name, each in EXPORTS.items() if (file or "").lower().endswith(each.ending))
    kind = kind or next(fitting, "csv")
    if kind == "xlsx" and not file:
        raise click.UsageError(gettext("Give a file's name for xlsx."))
    assignment = context.assignment_id(module, to_step) if module else ""
    assignment = f"total:{period or ''}" if period or year else assignment
    query = {"out_of": out_of, "assignment": assignment}
    for note in context.get("/export", **query)[kind]:
        Terminal(context.out.language, errors=True).say(note, "yellow")
    context.download("/marks", file, kind=kind, **query)
