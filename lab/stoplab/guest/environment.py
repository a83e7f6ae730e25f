"""The environment variables of a workspace's shell."""

import os
import sys
from pathlib import Path

from stoplab.settings import Settings
from stoplab_ai.tools.world import CLIENT_ID, CLIENT_SECRET
from stoplab_grader.sandbox.runner.environment import mock_variables


def program_environment(ai_url: str) -> dict[str, str]:
    """Return what a program reads to find the mock AI and to sign in to its tools."""
    return mock_variables(ai_url) | {"CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET}


def shell_environment(settings: Settings, ai_url: str) -> dict[str, str]:
    """Return the owner's variables in a lab without Docker, less the services' secrets."""
    ours = ("LAB_GRADER_", "LAB_SANDBOX", "LAB_TOKEN_FILE", "LAB_UPSTREAM_KEY", "SERVER_SOFTWARE")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(ours)},
        **program_environment(ai_url),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}",
        "LAB_LANG": settings.language,
        "LAB_DATA": str(settings.data),
    }
