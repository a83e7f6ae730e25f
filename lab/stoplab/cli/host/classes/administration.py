"""The `lab class` commands about a class as a whole: its settings, staff and history."""

import os
from gettext import gettext

import click

from stoplab.cli.host.classes.context import (
    SHORT_ID,
    TIME,
    ClassContext,
    JsonObject,
    id_and_label,
    json_option,
    labelled,
    optional_learner_argument,
    print_json,
    step_option,
    with_class,
)
from stoplab.cli.host.classes.learners import show_links
from stoplab.cli.terminal import Terminal
from stoplab.hosting.admin_client import AdminClient
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Language, Text

subcommands = click.Group()
_ZONE = click.option("--zone", metavar=gettext("ZONE"), help=gettext("Such as Europe/Madrid."))
_INSTRUCTOR = gettext("INSTRUCTOR")


@subcommands.command("list", help=gettext("Show the classes."))
@click.option("--archived", is_flag=True, help=gettext("Show the archived ones instead."))
@json_option
@click.pass_obj
def list_classes(settings: Settings, archived: bool, as_json: bool) -> None:
    out = Terminal(settings.language)
    every = AdminClient(settings).ask("GET", "/classes")["classes"]
    classes = [one for one in every if one["is_archived"] == archived]
    if as_json:
        print_json(classes)
    elif classes:
        size, rows = _("Learners: {count}"), map(labelled, classes)
        out.rows([(id_and_label(one), size.format(count=one["learners"]), "") for one in rows], 0)
    elif archived:
        out.say(_("Archived classes: {count}", count=0))
    elif every:
        out.commands((_("Every class is archived. To see them"), "lab class list --archived"))
    else:
        out.commands((_("There is no class yet. To make one"), "lab class create 4B"))


@subcommands.command(help=gettext("Make a class."))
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
    school_class = AdminClient(settings).ask("POST", "/classes", data=form)
    if as_json:
        print_json(school_class)
    else:
        _show_class(Terminal(settings.language), school_class)


@subcommands.command(help=gettext("Show a class, its staff, learners and assignments."))
@with_class
@json_option
def show(context: ClassContext, as_json: bool) -> None:
    school_class = context.school_class | context.get("/learners") | context.get("/assignments")
    school_class["staff"] = context.get("/settings")["staff"]
    if as_json:
        print_json(school_class)
        return
    out, assignments, leavers = context.out, school_class["assignments"], school_class["leavers"]
    _show_class(out, school_class)
    out.rows([(one["name"], one["in_words"], "") for one in school_class["staff"]])
    out.say()
    out.rows([(one["title"], one["terms"], "") for one in assignments])
    for note in filter(None, (one["note"] for one in assignments)):
        out.say(note, "yellow", indent=2)
    out.say()
    everyone = school_class["learners"] + leavers
    out.rows([(id_and_label(one), _about(one, one in leavers), "") for one in everyone])
    labels = {one["id"]: one["label"] for one in everyone}
    for joiner, other in school_class["lookalikes"]:
        text = _("If {one} is {other}", one=labels[joiner], other=labels[other])
        ids = " ".join(each[:SHORT_ID] for each in (school_class["id"], joiner, other))
        out.commands((text, f"lab class merge {ids}"))


@subcommands.command("set", help=gettext("Change a class's settings."))
@with_class
@click.option("--name", metavar=gettext("NAME"))
@_ZONE
@click.option("--only-assigned/--all-modules", default=None, help=gettext("What learners may do."))
@click.option("--code/--no-code", default=None, help=gettext("Whether a code lets learners in."))
@click.option(
    "--titles",
    "--language",
    "titles",
    type=click.Choice([language.value for language in Language]),
    help=gettext("Language of the class"),
)
@click.option("--out-of", metavar="N", help=gettext("The highest total, such as 10 or 100."))
@click.option(
    "--missing",
    type=click.Choice(["zero", "exempt"]),
    help=gettext("What missing work does to a total."),
)
def set_settings(context: ClassContext, titles: str | None, **options: object) -> None:
    given = {name: value for name, value in options.items() if value not in (None, "")}
    new = context.school_class | given
    form = {name: new[name] for name in ("name", "zone", "only_assigned")}
    form |= {name: given.get(name) for name in ("out_of", "missing")}
    changed = context.post("/settings", **form, language=titles, has_code=bool(new["code"]))
    _show_class(context.out, changed)


@subcommands.command(
    help=gettext("Copy a class for next year, with its dates moved and no learners."),
    epilog=gettext("Dates move by whole weeks: 52, unless you give --starts or --weeks."),
)
@with_class
@click.argument("name", metavar=gettext("NAME"))
@click.option(
    "--starts",
    metavar=gettext("DAY"),
    help=gettext("The first date falls on this day, or in the six after it."),
)
@click.option("--weeks", metavar="N", help=gettext("Weeks later"))
@click.option("--dry-run", is_flag=True, help=gettext("Only show what it would do."))
def copy(context: ClassContext, **form: object) -> None:
    context.submit("/copy", **form)


@subcommands.command(help=gettext("Archive a class. Its marks are kept, and can no longer change."))
@with_class
@click.option("--dry-run", is_flag=True, help=gettext("Only show what it would do."))
def archive(context: ClassContext, dry_run: bool) -> None:
    context.submit("/archive", dry_run=dry_run)


@subcommands.command(help=gettext("Bring an archived class back."))
@with_class
@click.option("--name", metavar=gettext("NAME"), help=gettext("A new name, if its own is taken."))
def unarchive(context: ClassContext, name: str | None) -> None:
    context.submit("/unarchive", name=name)


@subcommands.command(
    help=gettext("Write everyone's counted code to a zip, which `lab grade --batch` reads.")
)
@with_class
@click.argument("file", metavar=gettext("FILE"))
@click.option("--module", metavar=gettext("MODULE"), help=gettext("Only this assignment."))
@step_option
def code(context: ClassContext, file: str, module: str | None, to_step: int | None) -> None:
    assignment = context.assignment_id(module, to_step) if module else ""
    context.download("/code", file, assignment=assignment)


@subcommands.command(help=gettext("Make an instructor's account, and print its link."))
@click.argument("name", metavar=gettext("NAME"))
@click.pass_obj
def instructor(settings: Settings, name: str) -> None:
    client = AdminClient(settings)
    made = client.ask("POST", "/school/instructors", data={"name": name})
    show_links(Terminal(settings.language), client.ask("GET", made["sheet"])["links"])


@subcommands.command(
    help=gettext("Give an instructor a role in a class, or take it away."),
    epilog=gettext("An assistant sees and comments. A substitute teaches until a date."),
)
@with_class
@click.argument("who", metavar=_INSTRUCTOR)
@click.argument("role", type=click.Choice(["teacher", "assistant", "substitute", "none"]))
@click.option("--until", metavar=TIME)
def staff(context: ClassContext, who: str, role: str, until: str | None) -> None:
    context.submit("/staff", who=who, role=None if role == "none" else role, until=until)


@subcommands.command("hand-over", help=gettext("Make an instructor the class's only teacher."))
@with_class
@click.argument("who", metavar=_INSTRUCTOR)
def hand_over(context: ClassContext, who: str) -> None:
    context.submit("/hand-over", to=who)


@subcommands.command(help=gettext("Show every change to a class's list and marks."))
@with_class
@optional_learner_argument
@json_option
def history(context: ClassContext, learner: str | None, as_json: bool) -> None:
    learner_id = context.find_learner(learner)["id"] if learner else ""
    lines = context.get("/history", learner=learner_id)["history"]
    if as_json:
        print_json(lines)
        return
    for line in reversed(lines):
        parts = (line["by"], line["learner"], line["what"], line["private"])
        context.out.rows([(line["when"].replace("T", " "), " · ".join(filter(None, parts)), "")], 0)


@subcommands.command(
    help=gettext("Erase a class, or one learner, for good. It says what will go."),
    epilog=gettext("For a learner who has only left, use `lab class remove`."),
)
@with_class
@optional_learner_argument
@click.option(
    "--accounts",
    is_flag=True,
    help=gettext("Also the accounts that were made for the class, or that one learner's account."),
)
@click.option("--yes", is_flag=True, help=gettext("Do not ask first."))
def delete(context: ClassContext, learner: str | None, accounts: bool, yes: bool) -> None:
    if learner is None:
        path, subject = context.path, context.school_class | context.get("/settings")
    else:
        subject = context.find_learner(learner)
        own = f"/school/people/{subject['person_id']}"
        path = own if accounts else f"{context.path}/learners/{subject['id']}"
        subject |= context.client.ask("GET", path)
    context.out.say(subject["what_goes"], "yellow")
    if accounts and (names := subject.get("own_learners")):
        text = _("With --accounts, these learners lose their accounts, files and attempts: {names}")
        context.out.say(text.format(names="; ".join(names)), "yellow")
    question = _("Only a backup can undo this. To confirm, type {name}", name=subject["name"])
    form = {"confirm": subject["name"] if yes else click.prompt(context.out.words(question))}
    form |= {"with_learners": "yes"} if accounts else {}
    context.show_answer(context.client.ask("POST", f"{path}/delete", data=form))


def _show_class(out: Terminal, school_class: JsonObject) -> None:
    out.say(f"{id_and_label(labelled(school_class))}, {school_class['zone_label']}", "bold")
    if school_class["is_archived"]:
        out.say(_("Archived on {day}", day=school_class["archived_on"]), "yellow")
    elif class_code := school_class["code"]:
        out.commands((_("Class code"), class_code), (_("Learners join at"), school_class["join"]))


def _about(learner: JsonObject, has_left: bool) -> Text:
    login = learner["login"]
    parts = [Text(login, login) if login else _("Not in yet")]
    if learner["own_name"] != learner["name"]:
        parts.append(_("Their account's name: {name}", name=learner["own_name"]))
    if not learner["is_listed"]:
        parts.append(_("not on the list"))
    return Text.join(*parts, *[_("has left")] * has_left, separator="; ")
