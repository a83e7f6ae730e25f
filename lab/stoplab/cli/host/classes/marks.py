"""The `lab class` commands about assignments and marks."""

import time
from gettext import gettext
from urllib.parse import quote

import click

from stoplab.cli.host.classes.context import (
    TIME,
    ClassContext,
    class_argument,
    dry_run_option,
    learner_argument,
    module_argument,
    step_option,
)
from stoplab.cli.terminal import Terminal
from stoplab.hosting.admin_client import AdminClient
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import LabError

group = click.Group()


@group.command(
    help=gettext("Assign a module, or change the terms that you give."),
    epilog=gettext('TIME is in the class\'s time zone: "2027-03-15 23:59", or a date alone.'),
)
@class_argument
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
@dry_run_option
@click.pass_obj
def assign(
    settings: Settings,
    /,
    group: str,
    module: str,
    to_step: int | None,
    dry_run: bool,
    **terms: object,
) -> None:
    desk = ClassContext(settings, group)
    path = "/assignments"
    for old in desk.get(path)["assignments"]:
        if old["module"] == module and (old["steps"] == to_step if to_step else old["is_whole"]):
            terms = {name: old[name] if given is None else given for name, given in terms.items()}
            path = f"/assignments/{old['id']}"
    terms["ignores_practice"] = terms.pop("counts_practice") is False
    desk.decide(path, module=module, to_step=to_step, dry_run=dry_run, **terms)


@group.command(help=gettext("Take an assignment away. Attempts are kept."))
@class_argument
@module_argument
@step_option
@dry_run_option
@click.pass_obj
def withdraw(
    settings: Settings, group: str, module: str, to_step: int | None, dry_run: bool
) -> None:
    desk = ClassContext(settings, group)
    desk.decide(f"/assignments/{desk.assignment(module, to_step)}/withdraw", dry_run=dry_run)


@group.command(help=gettext("Let anyone read one of your own modules."))
@module_argument
@click.option("--undo", is_flag=True, help=gettext("Make it private again."))
@click.pass_obj
def publish(settings: Settings, module: str, undo: bool) -> None:
    path, form = f"/modules/{quote(module, safe='')}/publish", {"undo": "yes"} if undo else {}
    Terminal(settings.language).say(AdminClient(settings).ask("POST", path, data=form)["message"])


@group.command(help=gettext("Give one learner a later due time, or with none take it back."))
@class_argument
@learner_argument
@module_argument
@click.argument("until", default="", metavar=f"[{TIME}]")
@step_option
@click.pass_obj
def extend(
    settings: Settings, group: str, learner: str, module: str, until: str, to_step: int | None
) -> None:
    desk = ClassContext(settings, group)
    desk.decide(f"{desk.marks_path(learner, module, to_step)}/extension", until=until)


@group.command(help=gettext("Set one learner's mark, or with none take that back."))
@class_argument
@learner_argument
@module_argument
@click.argument("points", default="", metavar=gettext("[POINTS]"))
@click.option("--comment", metavar=gettext("TEXT"), help=gettext("Why. The learner sees it."))
@step_option
@click.pass_obj
def override(
    settings: Settings,
    /,
    group: str,
    learner: str,
    module: str,
    to_step: int | None,
    **mark: object,
) -> None:
    desk = ClassContext(settings, group)
    desk.decide(f"{desk.marks_path(learner, module, to_step)}/override", **mark)


@group.command(help=gettext("Comment on one learner's assignment. It changes no mark."))
@class_argument
@learner_argument
@module_argument
@click.argument("text", metavar=gettext("TEXT"))
@step_option
@click.pass_obj
def comment(
    settings: Settings, group: str, learner: str, module: str, text: str, to_step: int | None
) -> None:
    desk = ClassContext(settings, group)
    desk.decide(f"{desk.marks_path(learner, module, to_step)}/comment", text=text)


@group.command(help=gettext("Say why one learner's mark is what it is."))
@class_argument
@learner_argument
@module_argument
@step_option
@click.pass_obj
def explain(settings: Settings, group: str, learner: str, module: str, to_step: int | None) -> None:
    desk = ClassContext(settings, group)
    mark, *reasons = desk.get(desk.marks_path(learner, module, to_step))["said"]
    desk.out.say(mark, "bold")
    for reason in reasons:
        desk.out.say(reason, indent=2)


@group.command(
    help=gettext("Mark the class's attempts again, and show which marks would move."),
    epilog=gettext("With --apply, the regrade that was shown is applied, or else a new one."),
)
@class_argument
@module_argument
@step_option
@click.option("--apply", is_flag=True, help=gettext("Change the marks."))
@click.pass_obj
def regrade(settings: Settings, group: str, module: str, to_step: int | None, apply: bool) -> None:
    desk = ClassContext(settings, group)
    path = f"/assignments/{desk.assignment(module, to_step)}"
    batch = desk.get(path)
    if not (apply and batch) or batch["failed"] or batch["is_stale"]:
        batch = desk.post(f"{path}/regrade")
    title = _("Marking again. It goes on if you leave")
    with desk.out.progress(title) as show_progress:
        while batch["done"] < batch["total"] and not batch["is_stale"]:
            show_progress(title, batch["done"], batch["total"])
            time.sleep(0.5)
            batch = desk.get(path) or {"total": 0, "done": 0, "failed": 0, "is_stale": False}
    if batch["failed"] or batch["is_stale"]:
        raise LabError(Text(batch["progress"], batch["progress"]))
    if not apply:
        desk.out.say(batch.get("progress", ""))
    desk.decide(f"{path}/regrade/apply", dry_run=not apply)
    if not apply:
        desk.out.say(_("To apply it, give the same command with --apply."))


@group.command(
    help=gettext("Write the marks to a file, or print them as CSV."),
    epilog=gettext("It says who is still being marked, and who is left out."),
)
@class_argument
@click.argument("file", required=False, metavar=gettext("[FILE]"))
@click.option("--format", "kind", type=click.Choice(["csv", "xlsx", "moodle", "canvas"]))
@click.option("--out-of", default="", metavar="N", help=gettext("The highest mark, such as 10."))
@click.option("--module", metavar=gettext("MODULE"), help=gettext("Only this assignment."))
@step_option
@click.pass_obj
def export(
    settings: Settings,
    group: str,
    file: str | None,
    kind: str | None,
    out_of: str,
    module: str | None,
    to_step: int | None,
) -> None:
    desk, aside = ClassContext(settings, group), Terminal(settings.language, errors=True)
    kind = kind or ("xlsx" if file and file.lower().endswith(".xlsx") else "csv")
    if kind == "xlsx" and not file:
        raise click.UsageError(gettext("Give a file's name for xlsx."))
    query = {"out_of": out_of, "assignment": desk.assignment(module, to_step) if module else ""}
    for note in desk.get("/export", **query)[kind]:
        aside.say(note, "yellow")
    desk.fetch("/marks", file, kind=kind, **query)
