"""`lab logs` shows the logs of the lab's services together, in order of time."""

from gettext import gettext

import click

from stoplab.cli.terminal import Terminal
from stoplab.hosting.service_logs import SERVICES, followed, read_logs
from stoplab.settings import Settings


@click.command()
@click.argument(
    "services", nargs=-1, type=click.Choice(SERVICES), metavar=f"[{'|'.join(SERVICES)}]..."
)
@click.option(
    "-n",
    "--lines",
    type=click.IntRange(min=1),
    default=100,
    metavar="N",
    help=gettext("Show the last N lines, and not the last 100."),
)
@click.option("-f", "--follow", is_flag=True, help=gettext("Keep showing new lines."))
@click.pass_obj
def logs_command(settings: Settings, services: tuple[str, ...], lines: int, follow: bool) -> None:
    out, read = Terminal(settings.language), followed if follow else read_logs
    for line in read(settings, services or SERVICES, lines):
        out.verbatim(f"{line.time[:19]}Z {line.service:6} {line.text}")
