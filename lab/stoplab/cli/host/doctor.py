"""`lab doctor` examines this machine and its lab, and says how to mend what is wrong."""

import click

from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.hosting.address import with_address
from stoplab.hosting.doctor import Level, examine
from stoplab.settings import Settings

_STYLES = {Level.WELL: "", Level.NOTE: "yellow", Level.TROUBLE: "red"}


@click.command()
@click.pass_obj
def doctor_command(settings: Settings) -> ExitStatus:
    out, status = Terminal(settings.language), ExitStatus.ALL_WELL
    for finding in examine(with_address(settings)):
        out.rows([(finding.level.value, finding.text, _STYLES[finding.level])], 0)
        if finding.level is Level.TROUBLE:
            status = ExitStatus.FALLS_SHORT
    return status
