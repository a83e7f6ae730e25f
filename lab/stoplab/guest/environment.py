"""The environment variables of a workspace's shell, and of a coding agent."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from stoplab.settings import Settings
from stoplab_ai.tools.world import CLIENT_ID, CLIENT_SECRET
from stoplab_grader.sandbox.runner.environment import mock_variables

_HTTP_PROXIES = ("http_proxy", "all_proxy")


def program_environment(ai_url: str) -> dict[str, str]:
    """Return what a program reads to find the mock AI and to sign in to its tools."""
    return mock_variables(ai_url) | {"CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET}


def without_proxy(*hosts: str, environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Return the variables that keep plain HTTP for some hosts from the proxy, if there is one.

    A name also stands for all that end in it, so `ai` would send `x.ai` past the proxy too.
    """
    if not any(environment.get(name) or environment.get(name.upper()) for name in _HTTP_PROXIES):
        return {}
    listed = environment.get("no_proxy") or environment.get("NO_PROXY") or ""
    names = dict.fromkeys(filter(None, [*map(str.strip, listed.split(",")), *hosts]))
    return dict.fromkeys(("no_proxy", "NO_PROXY"), "*" if "*" in names else ",".join(names))


def direct_environment(ai_url: str) -> dict[str, str]:
    """Return `program_environment` for a program that also gets this process's variables."""
    return program_environment(ai_url) | without_proxy(urlsplit(ai_url).hostname or "", "localhost")


def shell_environment(settings: Settings, ai_url: str) -> dict[str, str]:
    """Return the owner's variables in a lab without Docker, less the services' secrets."""
    ours = ("LAB_GRADER_", "LAB_SANDBOX", "LAB_TOKEN_FILE", "LAB_UPSTREAM_KEY", "SERVER_SOFTWARE")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(ours)},
        **direct_environment(ai_url),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}",
        "LAB_LANG": settings.language,
        "LAB_DATA": str(settings.data),
    }


def agent_environment(settings: Settings, ai_url: str, folder: Path) -> dict[str, str]:
    """Return the variables of a coding agent and of the commands that it runs in a folder."""
    return {
        **os.environ,
        **direct_environment(ai_url),
        "PATH": f"{_python_folder(settings.data)}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "PWD": str(folder),
        "LAB_LANG": settings.language,
        "LAB_DATA": str(settings.data),
        # Python would take its cache for current after an edit of the same length and second.
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def _python_folder(data: Path) -> Path:
    """Return a folder in which `python` and `python3` are both the Python that runs the lab."""
    own, names = Path(sys.executable), ("python", "python3")
    if all(own.with_name(name).exists() and own.samefile(own.with_name(name)) for name in names):
        return own.parent
    (data / "bin").mkdir(parents=True, exist_ok=True)
    for name in names:
        (data / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.quote(str(own))} "$@"\n')
        (data / "bin" / name).chmod(0o700)
    return data / "bin"
