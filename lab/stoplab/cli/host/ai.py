"""`lab ai` serves the mock AI alone, with no lab around it."""

import os
import re
from collections.abc import Sequence
from gettext import gettext
from pathlib import Path

import click

from stoplab.cli.terminal import Terminal
from stoplab.hosting.ports import is_free
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.exchange import ApiError
from stoplab_ai.scenario import MAX_SCENARIO_BYTES, Scenario, read_scenario
from stoplab_ai.text import Text
from stoplab_ai.words import fold
from stoplab_grader.errors import InputError, LabError


@click.command()
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=4000,
    metavar="N",
    help=gettext("The port to listen on. By default, 4000."),
)
@click.option(
    "--scenario",
    "files",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar=gettext("FILE"),
    help=gettext("Play this JSON scenario under a base URL of its own. May be repeated."),
)
@click.pass_obj
def ai_command(settings: Settings, port: int, files: Sequence[Path]) -> None:
    if os.name != "posix":
        raise LabError(_("On Windows the lab needs Docker Desktop, or WSL."))
    from stoplab.services.ai import serve  # Gunicorn cannot be imported on Windows.

    scenarios = _read(files)
    if not is_free(port):
        raise InputError(_("Port {port} is taken. Choose another with --port.", port=port))
    out, url = Terminal(settings.language), f"http://127.0.0.1:{port}"
    out.say(_("The mock AI runs until you press Ctrl+C. Point your program at it with:"))
    out.verbatim(f"export OPENAI_BASE_URL={url}/v1 OPENAI_API_KEY=lab OPENAI_MODEL=lab", indent=2)
    out.verbatim(f"export AI_URL={url} TOOLS_URL={url}/tools", indent=2)
    for name in scenarios:
        out.say(_("For the scenario {name}:", name=name))
        out.verbatim(f"export OPENAI_BASE_URL={url}/scenarios/{name}/v1", indent=2)
    if real := settings.upstream:
        out.say(_("What no scenario answers goes to the real model {model}.", model=real.model))
    serve(f"127.0.0.1:{port}", settings, scenarios)


def _read(files: Sequence[Path]) -> dict[str, Scenario]:
    """Read the scenarios, and name each after its file in a form that fits in a URL."""
    scenarios = {}
    for file in files:
        name = re.sub("[^a-z0-9_]+", "-", fold(file.stem)).strip("-") or "scenario"
        if name in scenarios:
            raise InputError(_("Two scenarios would be called {name}. Rename one file.", name=name))
        try:
            with file.open("rb") as opened:
                scenarios[name] = read_scenario(opened.read(MAX_SCENARIO_BYTES + 1))
        except ApiError as error:
            raise InputError(Text.join(Text(f"{file}:", f"{file}:"), error.text)) from error
    return scenarios
