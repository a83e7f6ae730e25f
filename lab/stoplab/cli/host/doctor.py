"""`lab doctor` examines this machine and its lab, and says how to mend what is wrong."""

import click

from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.hosting.address import with_address
from stoplab.hosting.doctor import examine
from stoplab.settings import Settings


@click.command()
@click.pass_obj
def doctor_command(settings: Settings) -> ExitStatus:
    out, status = Terminal(settings.language), ExitStatus.ALL_WELL
    for finding in examine(with_address(settings)):
        out.rows([("✓" if finding.well else "✗", finding.text, "" if finding.well else "red")], 0)
        if not finding.well:
            status = ExitStatus.FALLS_SHORT
    return status
