"""Names the kind of a crash in one word, which is never one that a learner has made up."""

import builtins
import re

OTHER, ENDLESS = "other", "endless"
"""The kinds of a crash with any other error, and of a run that had to be stopped."""
_ERROR = re.compile(r'^(?!File ")(?:\w+\.)*(\w+)', re.MULTILINE)
_KNOWN = {
    *(name for name in dir(builtins) if name.endswith("Error")),
    *("JSONDecodeError", "HTTPError", "URLError", "RemoteDisconnected", "TimeoutExpired"),
    *("OperationalError", "ProgrammingError", "IntegrityError", "RangeError", "AbortError"),
}


def kind_of_crash(traceback: str | None) -> str | None:
    """Return the class of a traceback's error, such as `NameError`, or None if there is none."""
    if not traceback:
        return None
    return next((name for name in _ERROR.findall(traceback) if name in _KNOWN), OTHER)
