"""`lab class`: the instructor's pages, for a script. It acts as the owner.

The commands about a class as a whole are here.
"""

import os
from gettext import gettext

import click

from stoplab.cli.host.classes import learners, marks
from stoplab.cli.host.classes.context import (
    SHORT_ID,
    TIME,
    ClassContext,
    Facts,
    any_learner_argument,
    class_argument,
    class_label,
    json_option,
    print_json,
)
from stoplab.cli.host.classes.preview import preview_command
from stoplab.cli.terminal import Terminal
from stoplab.hosting.admin_client import AdminClient
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Language, Text

class_command = click.Group(
    "class",
    commands={
        "preview": preview_command,
        **learners.group.commands,
        **marks.group.commands,
    },
)
_ZONE = click.option("--zone", metavar=gettext("ZONE"), help=gettext("Such as Europe/Madrid."))
_INSTRUCTOR = gettext("INSTRUCTOR")


@class_command.command("list", help=gettext("Show the classes."))
@json_option
@click.pass_obj
def list_classes(settings: Settings, as_json: bool) -> None:
    out, line = Terminal(settings.language), AdminClient(settings)
    classes = line.ask("GET", "/classes")["classes"]
    if as_json:
        print_json(classes)
    elif classes:
        size = _("Learners: {count}")
        out.rows([(_titled(one), size.format(count=one["learners"]), "") for one in classes], 0)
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
    facts = AdminClient(settings).ask("POST", "/classes", data=form)
    if as_json:
        print_json(facts)
    else:
        _show_class(Terminal(settings.language), facts)


@class_command.command(help=gettext("Show a class, its staff, learners and assignments."))
@class_argument
@json_option
@click.pass_obj
def show(settings: Settings, group: str, as_json: bool) -> None:
    desk = ClassContext(settings, group)
    facts = desk.facts | desk.get("/learners") | desk.get("/assignments")
    facts["staff"], out = desk.get("/settings")["staff"], desk.out
    if as_json:
        print_json(facts)
        return
    _show_class(out, facts)
    out.rows([(one["name"], one["in_words"], "") for one in facts["staff"]])
    out.say()
    out.rows([(one["title"], one["terms"], "") for one in facts["assignments"]])
    for note in filter(None, (one["note"] for one in facts["assignments"])):
        out.say(note, "yellow", indent=2)
    out.say()
    everyone = {one["id"]: one for one in facts["learners"] + facts["leavers"]}
    out.rows(
        [
            (f"{one['id'][:SHORT_ID]}  {one['label']}", _about(one, one in facts["leavers"]), "")
            for one in everyone.values()
        ]
    )
    for joiner, other in facts["lookalikes"]:
        text = _(
            "If {one} is {other}", one=everyone[joiner]["label"], other=everyone[other]["label"]
        )
        ids = " ".join(each[:SHORT_ID] for each in (facts["id"], joiner, other))
        out.commands((text, f"lab class merge {ids}"))


@class_command.command("set", help=gettext("Change a class's settings."))
@class_argument
@click.option("--name", metavar=gettext("NAME"))
@_ZONE
@click.option("--only-assigned/--all-modules", default=None, help=gettext("What learners may do."))
@click.option("--code/--no-code", default=None, help=gettext("Whether a code lets learners in."))
@click.option(
    "--titles",
    type=click.Choice([language.value for language in Language]),
    help=gettext("Language of the titles for Canvas"),
)
@click.pass_obj
def set_settings(
    settings: Settings,
    group: str,
    name: str | None,
    zone: str | None,
    only_assigned: bool | None,
    code: bool | None,
    titles: str | None,
) -> None:
    desk = ClassContext(settings, group)
    facts = desk.post(
        "/settings",
        name=name or desk.facts["name"],
        zone=zone or desk.facts["zone"],
        language=titles,
        only_assigned=desk.facts["only_assigned"] if only_assigned is None else only_assigned,
        has_code=bool(desk.facts["code"]) if code is None else code,
    )
    _show_class(desk.out, facts)


@class_command.command(help=gettext("Make an instructor's account, and print its link."))
@click.argument("name", metavar=gettext("NAME"))
@click.pass_obj
def instructor(settings: Settings, name: str) -> None:
    line = AdminClient(settings)
    made = line.ask("POST", "/school/instructors", data={"name": name})
    learners.show_links(Terminal(settings.language), line.ask("GET", made["sheet"])["links"])


@class_command.command(
    help=gettext("Give an instructor a role in a class, or take it away."),
    epilog=gettext("An assistant sees and comments. A substitute teaches until a date."),
)
@class_argument
@click.argument("who", metavar=_INSTRUCTOR)
@click.argument("role", type=click.Choice(["teacher", "assistant", "substitute", "none"]))
@click.option("--until", metavar=TIME)
@click.pass_obj
def staff(settings: Settings, group: str, who: str, role: str, until: str | None) -> None:
    desk = ClassContext(settings, group)
    desk.decide("/staff", who=who, role=None if role == "none" else role, until=until)


@class_command.command("hand-over", help=gettext("Make an instructor the class's only teacher."))
@class_argument
@click.argument("who", metavar=_INSTRUCTOR)
@click.pass_obj
def hand_over(settings: Settings, group: str, who: str) -> None:
    ClassContext(settings, group).decide("/hand-over", to=who)


@class_command.command(help=gettext("Show every change to a class's list and marks."))
@class_argument
@any_learner_argument
@json_option
@click.pass_obj
def history(settings: Settings, group: str, learner: str | None, as_json: bool) -> None:
    desk = ClassContext(settings, group)
    lines = desk.get("/history", learner=desk.learner(learner)["id"] if learner else "")["history"]
    if as_json:
        print_json(lines)
    for line in [] if as_json else reversed(lines):
        parts = (line["by"], line["learner"], line["what"], line["private"])
        desk.out.rows([(line["when"].replace("T", " "), " · ".join(filter(None, parts)), "")], 0)


@class_command.command(
    help=gettext("Erase a class, or one learner, for good. It says what will go."),
    epilog=gettext("For a learner who has only left, use `lab class remove`."),
)
@class_argument
@any_learner_argument
@click.option(
    "--accounts",
    is_flag=True,
    help=gettext("Also the accounts that were made for the class, or that one learner's account."),
)
@click.option("--yes", is_flag=True, help=gettext("Do not ask first."))
@click.pass_obj
def delete(settings: Settings, group: str, learner: str | None, accounts: bool, yes: bool) -> None:
    desk = ClassContext(settings, group)
    if learner is None:
        path, facts = desk.path, desk.facts | desk.get("/settings")
    else:
        facts = desk.learner(learner)
        own = f"/school/people/{facts['person_id']}"
        path = own if accounts else f"{desk.path}/learners/{facts['id']}"
        facts |= desk.line.ask("GET", path)
    desk.out.say(facts["what_goes"], "yellow")
    if accounts and (names := facts.get("own_learners")):
        text = _("But these lose their accounts, files and attempts too: {names}")
        desk.out.say(text.format(names="; ".join(names)), "yellow")
    question = _("This cannot be undone. To confirm, type {name}", name=facts["name"])
    form = {"confirm": facts["name"] if yes else click.prompt(desk.out.words(question))}
    form |= {"with_learners": "yes"} if accounts else {}
    desk.tell(desk.line.ask("POST", f"{path}/delete", data=form))


def _titled(facts: Facts) -> str:
    return f"{facts['id'][:SHORT_ID]}  {class_label(facts)}"


def _show_class(out: Terminal, facts: Facts) -> None:
    out.say(f"{_titled(facts)}, {facts['zone_label']}", "bold")
    if facts["code"]:
        out.commands((_("Class code"), facts["code"]), (_("Learners join at"), facts["join"]))


def _about(learner: Facts, has_left: bool) -> Text:
    login = learner["login"]
    parts = [Text(login, login) if login else _("Not in yet")]
    if learner["own_name"] != learner["name"]:
        parts.append(_("Their account's name: {name}", name=learner["own_name"]))
    if not learner["is_listed"]:
        parts.append(_("not on the list"))
    return Text.join(*parts, *[_("has left")] * has_left, separator="; ")
