"""The environment variables of a learner's program."""

import os
import sys

# An interpreter reads these as it starts, so the runner, a fresh start and a replay all get them.
START_VARIABLES = {
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",  # A set of strings then has the same order in every run.
    "PYTHONUTF8": "1",
    "PYTHONUNBUFFERED": "1",
}
# These say where Python and its libraries are installed. The runner passes its own on.
INSTALL_VARIABLES = (
    "LD_LIBRARY_PATH",
    "PYTHONHOME",
    "PYTHONNOUSERSITE",
    "PYTHONPATH",
    "PYTHONUSERBASE",
)
CERTIFICATES = "/etc/ssl/certs"


def mock_variables(url: str) -> dict[str, str]:
    """Return the variables that lead a program to the mock AI, in a sandbox or a workspace."""
    return {
        "AI_URL": url,
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": "lab",
        "OPENAI_MODEL": "lab",
        "TOOLS_URL": f"{url}/tools",
    }


def sandbox_variables(root: str, url: str, confined: bool) -> dict[str, str]:
    variables = {
        "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}",
        "HOME": root,
        "TMPDIR": root,
        **{name: os.environ[name] for name in INSTALL_VARIABLES if name in os.environ},
        **START_VARIABLES,
        **mock_variables(url),
    }
    # Loading all the certificates takes half of a short run, and a sandbox has no use for them.
    if confined:
        one = min(name for name in os.listdir(CERTIFICATES) if name.endswith(".pem"))
        variables["SSL_CERT_FILE"] = f"{CERTIFICATES}/{one}"
    return variables
