"""`lab class`: the instructor's pages, for a script. It acts as the owner."""

import os
import time
from gettext import gettext
from pathlib import Path

import click

from stoplab.cli.class_desk import (
    ClassDesk,
    Facts,
    class_argument,
    json_option,
    learner_argument,
    module_argument,
    print_json,
    step_option,
)
from stoplab.cli.roster import preview_command, read_file
from stoplab.cli.saving import new_file
from stoplab.cli.terminal import Terminal
from stoplab.hosting.owner import OwnersLine
from stoplab.messages import _
from stoplab.settings import Settings

class_command = click.Group("class", commands=[preview_command])
_TIME = gettext("TIME")
_ZONE = click.option("--zone", metavar=gettext("ZONE"), help=gettext("Such as Europe/Madrid."))


@class_command.command("list", help=gettext("Show the classes."))
@json_option
@click.pass_obj
def list_classes(settings: Settings, as_json: bool) -> None:
    out, classes = (
        Terminal(settings.language),
        OwnersLine(settings).ask("GET", "/classes")["classes"],
    )
    if as_json:
        print_json(classes)
    elif classes:
        out.rows([(c["name"], _("Learners: {count}", count=c["learners"]), "") for c in classes], 0)
    else:
        out.commands((_("There is no class yet. To make one"), "lab class create 4B"))


@class_command.command(help=gettext("Make a class."))
@click.argument("name", metavar=gettext("NAME"))
@_ZONE
@click.option("--instructor", metavar=gettext("USERNAME"), help=gettext("Whose class it is."))
@json_option
@click.pass_obj
def create(
    settings: Settings, name: str, zone: str | None, instructor: str | None, as_json: bool
) -> None:
    own_zone = os.path.realpath("/etc/localtime").partition("zoneinfo/")[2] or "UTC"
    form = {"name": name, "zone": zone or own_zone, "instructor": instructor or ""}
    facts = OwnersLine(settings).ask("POST", "/classes", data=form)
    if as_json:
        print_json(facts)
    else:
        _show_class(Terminal(settings.language), facts)


@class_command.command(help=gettext("Show a class, its learners and its assignments."))
@class_argument
@json_option
@click.pass_obj
def show(settings: Settings, group: str, as_json: bool) -> None:
    desk = ClassDesk(settings, group)
    facts = desk.facts | desk.get("/learners") | desk.get("/assignments")
    if as_json:
        print_json(facts)
        return
    _show_class(desk.out, facts)
    desk.out.say()
    desk.out.rows([(one["title"], one["terms"], "") for one in facts["assignments"]])
    desk.out.say()
    desk.out.rows([(one["name"], one["login"] or _("Not in yet"), "") for one in facts["learners"]])


@class_command.command("set", help=gettext("Change a class's settings."))
@class_argument
@click.option("--name", metavar=gettext("NAME"))
@_ZONE
@click.option("--only-assigned/--all-modules", default=None, help=gettext("What learners may do."))
@click.option("--code/--no-code", default=None, help=gettext("Whether a code lets learners in."))
@click.pass_obj
def set_settings(
    settings: Settings,
    group: str,
    name: str | None,
    zone: str | None,
    only_assigned: bool | None,
    code: bool | None,
) -> None:
    desk = ClassDesk(settings, group)
    facts = desk.post(
        "/settings",
        name=name or desk.facts["name"],
        zone=zone or desk.facts["zone"],
        only_assigned=desk.facts["only_assigned"] if only_assigned is None else only_assigned,
        has_code=bool(desk.facts["code"]) if code is None else code,
    )
    _show_class(desk.out, facts)


@class_command.command("import", help=gettext("Add the people of a roster."))
@class_argument
@click.argument("file", metavar=gettext("FILE"))
@click.pass_obj
def import_roster(settings: Settings, group: str, file: str) -> None:
    desk = ClassDesk(settings, group)
    saved = desk.line.ask(
        "POST", f"{desk.path}/roster", files={"file": ("roster", read_file(file))}
    )
    for note in saved["notes"]:
        desk.out.say(note, "yellow")
    desk.out.say(saved["message"])


@class_command.command(
    help=gettext("Make personal links."),
    epilog=gettext(
        "For all who have no password yet. With LEARNER, it resets that one's password."
    ),
)
@class_argument
@click.argument("learner", required=False, metavar=gettext("[LEARNER]"))
@click.option("--replace", is_flag=True, help=gettext("Also for those who have an unused link."))
@json_option
@click.pass_obj
def links(
    settings: Settings, group: str, learner: str | None, replace: bool, as_json: bool
) -> None:
    desk = ClassDesk(settings, group)
    path = f"/learners/{desk.learner(learner)['id']}/reset" if learner else "/links"
    made = desk.post(path, replace=replace)
    if as_json:
        print_json(made["links"])
    for one in [] if as_json else made["links"]:
        desk.out.verbatim(f"{one['link']}  {one['name']}")


@class_command.command(
    help=gettext("Assign a module, or change the terms that you give."),
    epilog=gettext('TIME is in the class\'s time zone: "2027-03-15 23:59", or a date alone.'),
)
@class_argument
@module_argument
@step_option
@click.option("--opens", metavar=_TIME)
@click.option("--due", metavar=_TIME)
@click.option("--penalty", metavar="N", help=gettext("Per cent lost for each late day."))
@click.option(
    "--solution/--no-solution", "shows_solution", default=None, help=gettext("Show the solution.")
)
@click.pass_obj
def assign(
    settings: Settings, /, group: str, module: str, to_step: int | None, **terms: object
) -> None:
    desk = ClassDesk(settings, group)
    for old in desk.get("/assignments")["assignments"]:
        if old["module"] == module and (old["steps"] == to_step if to_step else old["is_whole"]):
            terms = {name: old[name] if given is None else given for name, given in terms.items()}
    desk.out.say(desk.post("/assignments", module=module, to_step=to_step, **terms)["message"])


@class_command.command(help=gettext("Take an assignment away. Attempts are kept."))
@class_argument
@module_argument
@step_option
@click.pass_obj
def withdraw(settings: Settings, group: str, module: str, to_step: int | None) -> None:
    desk = ClassDesk(settings, group)
    desk.out.say(desk.post(f"/assignments/{desk.assignment(module, to_step)}/withdraw")["message"])


@class_command.command(
    help=gettext("Give one learner a later due time, or with none take it back.")
)
@class_argument
@learner_argument
@module_argument
@click.argument("until", default="", metavar=f"[{_TIME}]")
@step_option
@click.pass_obj
def extend(
    settings: Settings, group: str, learner: str, module: str, until: str, to_step: int | None
) -> None:
    desk = ClassDesk(settings, group)
    path, chosen = f"/learners/{desk.learner(learner)['id']}", desk.assignment(module, to_step)
    desk.out.say(desk.post(f"{path}/extension", assignment=chosen, until=until)["message"])


@class_command.command(help=gettext("Set one learner's mark, or with none take that back."))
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
    desk = ClassDesk(settings, group)
    path, chosen = f"/learners/{desk.learner(learner)['id']}", desk.assignment(module, to_step)
    desk.out.say(desk.post(f"{path}/override", assignment=chosen, **mark)["message"])


@class_command.command(help=gettext("Mark the class's attempts at a module again."))
@class_argument
@module_argument
@step_option
@click.pass_obj
def regrade(settings: Settings, group: str, module: str, to_step: int | None) -> None:
    desk = ClassDesk(settings, group)
    path = f"/assignments/{desk.assignment(module, to_step)}"
    batch = desk.post(f"{path}/regrade")
    title = _("Marking again. It goes on if you leave")
    with desk.out.progress(title) as show_progress:
        while batch["done"] < batch["total"]:
            show_progress(title, batch["done"], batch["total"])
            time.sleep(0.5)
            batch = desk.get(path)
    desk.out.say(batch["progress"])


@class_command.command(help=gettext("Write the marks to a file, or print them as CSV."))
@class_argument
@click.argument("file", required=False, metavar=gettext("[FILE]"))
@click.option("--format", "kind", type=click.Choice(["csv", "xlsx", "moodle", "canvas"]))
@click.option("--out-of", default="", metavar="N", help=gettext("The highest mark, such as 10."))
@click.pass_obj
def export(settings: Settings, group: str, file: str | None, kind: str | None, out_of: str) -> None:
    desk, aside = ClassDesk(settings, group), Terminal(settings.language, errors=True)
    kind = kind or ("xlsx" if file and file.lower().endswith(".xlsx") else "csv")
    if kind == "xlsx" and not file:
        raise click.UsageError(gettext("Give a file's name for xlsx."))
    _fetch(desk, "/marks", file, kind=kind, out_of=out_of)
    for name in desk.get("/export")["left_out"][kind]:
        text = _("Left out, as {system} would not know them: {name}")
        aside.say(text.format(system=kind.title(), name=name), "yellow")


@class_command.command(help=gettext("Write all of one learner's data to a zip."))
@class_argument
@learner_argument
@click.argument("file", metavar=gettext("FILE"))
@click.pass_obj
def data(settings: Settings, group: str, learner: str, file: str) -> None:
    desk = ClassDesk(settings, group)
    _fetch(desk, f"/learners/{desk.learner(learner)['id']}/data", file)


@class_command.command(help=gettext("Delete a class, or one learner, with all their data."))
@class_argument
@click.argument("learner", required=False, metavar=gettext("[LEARNER]"))
@click.option("--yes", is_flag=True, help=gettext("Do not ask first."))
@click.pass_obj
def delete(settings: Settings, group: str, learner: str | None, yes: bool) -> None:
    desk = ClassDesk(settings, group)
    facts = desk.facts if learner is None else desk.learner(learner)
    question = desk.out.words(
        _("This cannot be undone. To confirm, type {name}", name=facts["name"])
    )
    path = "/delete" if learner is None else f"/learners/{facts['id']}/delete"
    desk.out.say(
        desk.post(path, confirm=facts["name"] if yes else click.prompt(question))["message"]
    )


def _show_class(out: Terminal, facts: Facts) -> None:
    out.say(f"{facts['name']} ({facts['zone']})", "bold")
    if facts["code"]:
        out.commands((_("Class code"), facts["code"]), (_("Learners join at"), facts["join"]))


def _fetch(desk: ClassDesk, path: str, file: str | None, **query: str) -> None:
    with desk.line.stream("GET", desk.path + path, params=query) as response:
        if not file or file == "-":
            click.echo(response.read(), nl=False)
            return
        with new_file(Path(file)) as opened:
            opened.writelines(response.iter_bytes())
    desk.out.say(_("Written to {path}", path=file))
