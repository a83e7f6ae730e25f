"""Starts opencode so that it uses only the mock AI, and leaves its owner's own settings alone."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

if sys.platform != "win32":  # `lab up` reads this file's constants there too.
    import termios

VERSION = "2.2.5"
LAYER = Path("/opt/opencode", VERSION)
"""In a workspace, this holds the program and the folder `libraries`."""
_XDG = ("DATA", "CONFIG", "CACHE", "STATE")
_PERMISSIONS = {
    "*": "deny",
    **dict.fromkeys(("read", "glob", "grep"), "allow"),
    **dict.fromkeys(("edit", "shell"), "ask"),
}
_LEAVING_SECONDS = 0.2  # The page's Stop button kills this process too, a little later.
# Leaves the alternate screen, shows the cursor, stops reporting the mouse and goes to the last row.
_PLAIN_SCREEN = b"\x1b[?1047l\x1b[?25h\x1b[?1000;1002;1003;1006l\x1b[0m\x1b[999B\n"


def configuration(base_url: str, max_steps: int | None = None) -> str:
    """Return opencode's settings. Without the policies it offers models on its makers' servers."""
    provider = {
        "package": "@opencode/ai/providers/openai-compatible",
        "settings": {"baseURL": base_url, "apiKey": "lab"},
        "models": {"lab": {}},
    }
    settings: dict[str, Any] = {
        "model": "lab/lab",
        "providers": {"lab": provider},
        "policies": [
            {"action": "provider.use", "resource": "*", "effect": "deny"},
            {"action": "provider.use", "resource": "lab", "effect": "allow"},
        ],
        "permissions": [
            {"action": action, "resource": "*", "effect": effect}
            for action, effect in _PERMISSIONS.items()
        ],
    }
    if max_steps:
        settings["agents"] = {"build": {"steps": max_steps}}
    return json.dumps(settings)


def variables(inherited: Mapping[str, str], home: Path, settings: str) -> dict[str, str]:
    """Return opencode's environment. All that it stores goes in `home`, which this makes.

    It calls nothing but the mock and itself, and a proxy could reach neither.
    """
    kept = {
        name: value
        for name, value in inherited.items()
        if not name.startswith(("OPENCODE_", "BUN_")) and not name.lower().endswith("_proxy")
    }
    for kind in _XDG:
        (home / kind.lower()).mkdir(parents=True, exist_ok=True)
        kept[f"XDG_{kind}_HOME"] = str(home / kind.lower())
    # The libraries' names hold the id of the user who unpacked them, and nobody can add more.
    with suppress(OSError):
        if (LAYER / "libraries").stat().st_uid == os.getuid():
            kept["BUN_TMPDIR"] = str(LAYER / "libraries")
    return kept | {
        "OPENCODE_CONFIG_CONTENT": settings,
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
    }


def arguments_for(task: str, *, without_asking: bool) -> list[str]:
    """Return the arguments that do one task, or with no task open the full screen."""
    if not task:
        return []
    return ["run", *["--auto"] * without_asking, f" {task}" if task.startswith("-") else task]


def standalone(arguments: Sequence[str]) -> list[str]:
    """Add the option without which opencode leaves a service running. It follows a subcommand."""
    if "--standalone" in arguments:
        return list(arguments)
    place = 1 if arguments and not arguments[0].startswith("-") else 0
    return [*arguments[:place], "--standalone", *arguments[place:]]


def run(command: list[str], folder: Path, environment: Mapping[str, str], *, reads: bool) -> int:
    """Run opencode in this terminal, and return its exit status. `reads` gives it our input."""
    modes = termios.tcgetattr(0) if os.isatty(0) and os.isatty(1) else None
    stdin = None if reads else subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, env=environment, stdin=stdin)
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is opencode's to answer.
    try:
        status = process.wait()
    finally:
        signal.signal(signal.SIGINT, before)
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_LEAVING_SECONDS)
        process.kill()
        if process.wait() < 0 and modes:  # It was killed, and could not put the terminal back.
            with suppress(OSError, termios.error):
                os.write(1, _PLAIN_SCREEN)
                termios.tcsetattr(0, termios.TCSANOW, modes)
    return status if status >= 0 else 128 - status
