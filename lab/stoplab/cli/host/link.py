"""`lab link` prints a link that signs the owner in."""

import click

from stoplab.hosting.admin_client import AdminClient
from stoplab.settings import Settings


@click.command()
@click.pass_obj
def link_command(settings: Settings) -> None:
    click.echo(AdminClient(settings).link())
