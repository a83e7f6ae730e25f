"""The --sandbox and --seed options, which `lab grade` and `lab verify` share."""

import secrets
from gettext import gettext

import click

from stoplab.cli.terminal import Terminal
from stoplab.hosting.engine import Engine, engine_state, engine_trouble
from stoplab.hosting.images import WORKSPACE, ensure_images
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import LabError
from stoplab_grader.sandbox.backends import create_sandbox
from stoplab_grader.sandbox.interface import Sandbox, SandboxKind

sandbox_option = click.option(
    "--sandbox",
    type=click.Choice([kind.value for kind in SandboxKind]),
    help=gettext("Where programs run. `process` needs no Docker, and is for your own code only."),
)
seed_option = click.option(
    "--seed",
    type=int,
    metavar="N",
    default=lambda: secrets.randbelow(10**9),
    help=gettext("Fixes the cases' random words."),
)


def ready_sandbox(kind: str | None, settings: Settings) -> Sandbox:
    """Return the sandbox that was asked for, which is Docker by default. Raises `LabError`."""
    chosen = SandboxKind(kind or SandboxKind.DOCKER)
    if chosen is SandboxKind.DOCKER:
        if (state := engine_state()) is not Engine.READY:
            otherwise = _("For code of your own, you can do without it: add --sandbox process")
            raise LabError(Text.join(engine_trouble(state), otherwise))
        with Terminal(settings.language).working() as say:
            ensure_images([WORKSPACE], settings.base_image, say)
    # The label differs from the lab's, whose grader removes all of its own sandboxes at start.
    return create_sandbox(chosen, WORKSPACE.name, owner=f"{settings.name}-command")
