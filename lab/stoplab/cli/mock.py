"""`lab ai`."""

from gettext import gettext

import click

from stoplab.cli.terminal import Terminal
from stoplab.hosting.ports import is_free
from stoplab.messages import _
from stoplab.serve import serve
from stoplab.settings import Settings
from stoplab_grader.text import InputError


@click.command()
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=4000,
    metavar="N",
    help=gettext("The port to listen on. By default, 4000."),
)
@click.pass_obj
def ai_command(settings: Settings, port: int) -> None:
    if not is_free(port):
        raise InputError(_("Port {port} is taken. Choose another with --port.", port=port))
    out = Terminal(settings.language)
    out.say(_("The mock AI runs until you press Ctrl+C. Point your program at it with:"))
    out.verbatim(f"export OPENAI_BASE_URL=http://127.0.0.1:{port}/v1 OPENAI_API_KEY=lab", indent=2)
    serve("ai", f"127.0.0.1:{port}", settings)
