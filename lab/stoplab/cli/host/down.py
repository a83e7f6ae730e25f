"""`lab down` stops the lab, whether it runs on Docker or as local processes."""

import click

from stoplab.cli.terminal import Terminal
from stoplab.hosting import local, opencode_layer, stack
from stoplab.hosting.engine import Engine, engine_state, engine_trouble
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import LabError


@click.command()
@click.pass_obj
def down_command(settings: Settings) -> None:
    out, state = Terminal(settings.language), engine_state()
    with out.working() as say:
        opencode_layer.stop(settings)
        stopped = local.down(settings)
        if state is Engine.READY:
            stopped |= stack.down(settings, say)
        elif state is Engine.FORBIDDEN and not stopped:
            raise LabError(engine_trouble(state))
    if stopped:
        out.say(_("The lab has stopped. Files and marks are kept."))
    else:
        out.say(_("The lab was not running."))
