"""The shell commands with which `lab doctor` tries a workspace from inside."""

import re
import shlex
from collections.abc import Iterator

from stoplab.messages import _
from stoplab_ai.text import Text

# `urllib` follows the proxy variables, as a learner's program would.
_CALL = (
    "import json, os, urllib.request as r; "
    "json.load(r.urlopen(os.environ['AI_URL'] + '/health', timeout=10))['status']"
)
_PROXY = (
    "import os, urllib.request as r; "
    "assert r.proxy_bypass(r.urlparse(os.environ['AI_URL']).hostname) "
    "or not r.getproxies().keys() & {'http', 'all'}"
)
_COMMANDS = {
    "folder": "test -w .",
    "proxy": f"python3 -c {shlex.quote(_PROXY)}",
    "mock": f"python3 -c {shlex.quote(_CALL)}",
    "lab": "lab list >/dev/null",
}
_FAILURES = {
    "folder": _(
        "Its project folder cannot be written to. Give that folder to the user who runs `lab up`, "
        "or unset LAB_PROJECT_DIR and LAB_PROJECT_USER. Then run `lab up`."
    ),
    "proxy": _(
        "Its programs send their calls for the mock AI to a proxy. Run `lab down` and `lab up`, "
        "which turn the proxy off for the lab's own addresses."
    ),
    "mock": _("The mock AI does not answer in it ({reason}). See `lab logs ai`, and run `lab up`."),
    "lab": _("The `lab` command fails in it: {reason}"),
}
END = b"<end/>"


def script(*, is_owners: bool) -> str:
    """Return one line for a shell. A terminal's echo of it holds no result, and no `END`."""
    report = (
        'said=$({{ {command}; }} 2>&1) || printf "<%s>%s\\n" {name} "$(echo "$said" | tail -1)"'
    )
    names = [name for name in _COMMANDS if is_owners or name != "lab"]
    lines = [report.format(name=name, command=_COMMANDS[name]) for name in names]
    return "; ".join([*lines, 'printf "<%s/>\\n" end'])


def failures_in(output: bytes) -> Iterator[Text]:
    """Yield the cause and the fix for each command of `script` that failed."""
    pattern = f"<({'|'.join(_COMMANDS)})>([^\r\n]*)"
    failed = dict(re.findall(pattern, output.decode(errors="replace")))
    failed.pop("mock" if failed.get("proxy") == "AssertionError" else "proxy", None)
    for name, reason in failed.items():
        yield _FAILURES[name].format(reason=reason)
    if END not in output:
        yield _("Its shell did not finish a few short commands. Is the server out of memory?")
