"""The services' log: one line for each thing that matters, with no secret and no learner's code."""

import logging
import re
import time
import traceback
from collections import deque
from contextlib import suppress
from pathlib import Path

from stoplab.formats.terminal import printable

_SECRETS = re.compile(r"(?<=/link/)[\w-]+|(?<=://)[^/\s]+(?=@)|(?<=Bearer )\S+")
_LONGEST, _FRAMES, _KEPT_ERRORS = 600, 4, 100
_REPEAT_SECONDS = 300


def without_secrets(line: str) -> str:
    """Hide the token of a sign-in link, the password in an address, and a bearer token."""
    return _SECRETS.sub("…", line)


class LineFormatter(logging.Formatter):
    """An exception is shown by its type and its place. Its message could quote anything."""

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            ours = [f for f in frames if re.search(r"stoplab|exercises|course", f.filename)]
            places = (f"{Path(f.filename).name}:{f.lineno}" for f in (ours or frames)[-_FRAMES:])
            message += f" ({type(error).__name__} at {' > '.join(places)})"
        line = printable(" ".join(without_secrets(message).split()))[:_LONGEST]
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        return f"{moment} {record.levelname.lower()} {line}"


class Repeats(logging.Filter):
    """Passes each warning once in five minutes, so that one fault cannot push out all the rest."""

    def __init__(self) -> None:
        super().__init__()
        self._passed: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        since, message = record.created - _REPEAT_SECONDS, record.getMessage()
        recent = {said: at for said, at in self._passed.copy().items() if at > since}
        self._passed = {message: record.created} | recent
        return message not in recent


class RecentErrors(logging.Handler):
    """Keeps the latest warnings and errors. With a file, they outlast the container and its log."""

    def __init__(self, file: Path | None = None) -> None:
        super().__init__(logging.WARNING)
        self._file, self.formatter = file, LineFormatter()
        earlier = file.read_text(errors="replace").splitlines() if file and file.exists() else []
        self.lines = deque(earlier, _KEPT_ERRORS)
        self.addFilter(Repeats())

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(self.format(record))
        if self._file:
            with suppress(OSError):  # The error may be that the disk is full.
                self._file.write_text("".join(f"{line}\n" for line in self.lines))


def start_logging() -> None:
    """Log our own events, and the warnings of libraries, to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(LineFormatter())
    handler.addFilter(Repeats())
    logging.getLogger().addHandler(handler)
    for package in ("stoplab", "stoplab_grader", "stoplab_ai"):
        logging.getLogger(package).setLevel(logging.INFO)
    # DBOS prints whole tracebacks by a handler of its own, unless it finds one there already.
    logging.getLogger("dbos").addHandler(logging.NullHandler())
