"""`lab status` shows what the owner's status page shows."""

import json
from gettext import gettext

import click

from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.hosting.admin_client import AdminClient
from stoplab.messages import _
from stoplab.settings import Settings

_ERRORS_SHOWN = 10


@click.command()
@click.option("--json", "as_json", is_flag=True, help=gettext("Print it as JSON."))
@click.pass_obj
def status_command(settings: Settings, as_json: bool) -> ExitStatus:
    out, told = Terminal(settings.language), AdminClient(settings).ask("GET", "/school/status")
    if as_json:
        click.echo(json.dumps(told["figures"] | {"warnings": told["warnings"]}, indent=2))
    else:
        out.rows([(label, text, "") for label, text in told["rows"]], 0)
        if errors := told["figures"]["errors"][-_ERRORS_SHOWN:]:
            out.say()
            out.say(_("Recent errors"), "bold")
            for line in errors:
                out.say(line, indent=2)
        out.say()
        out.rows([("✗", warning, "red") for warning in told["warnings"]], 0)
        if not told["warnings"]:
            out.say(_("All is well."), "bold green")
    return ExitStatus.FALLS_SHORT if told["warnings"] else ExitStatus.ALL_WELL
