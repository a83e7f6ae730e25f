"""An entry in a table of errors, and the sentences that Python's and JavaScript's tables share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from stoplab_ai.text import Text
from stoplab_grader.crashes.stack import Stack
from stoplab_grader.limits import MIB, Limits
from stoplab_grader.messages import _

_LONGEST_NAME = 80


@dataclass(frozen=True)
class KnownError:
    id: str
    pattern: str
    """It matches from the start of the error, which is followed by its causes, one to a line."""
    sentence: Text
    """The pattern's named groups fill it in."""
    code: str = ""
    """A pattern that the learner's own line must contain as well."""


def recognise(table: Iterable[KnownError], stack: Stack, code: str) -> Text | None:
    """Return the sentence of the first entry that fits."""
    text = "\n".join((stack.error, *stack.causes))
    for entry in table:
        if (found := re.match(entry.pattern, text)) and re.search(entry.code, code):
            names = {key: value[:_LONGEST_NAME] for key, value in found.groupdict("").items()}
            return entry.sentence.format(**names)
    return None


NOT_JSON = _(
    "The text is not valid JSON: print it to see what it holds, and catch this error where a "
    "reply may be something else."
)
HTTP_STATUS = _(
    "The server answered with the error status {status}: check the address and what you send, "
    "and catch this error where a request may fail."
)
NO_SERVER = _(
    "Nothing answers at that address, and there is no internet here: take the address from "
    "OPENAI_BASE_URL, or from TOOLS_URL for a tool."
)
DROPPED = _(
    "The connection failed before an answer came: catch this error, because any request can fail."
)
TIMED_OUT = _("The answer did not come in time: catch this error, because any request can be slow.")
BAD_ADDRESS = _(
    "The address is not a whole URL: print it, and build it from OPENAI_BASE_URL or TOOLS_URL."
)
NO_FILE = _(
    "There is no file `{name}`: check its name, and keep it in the same folder as your program."
)
NO_DOTENV = _(
    "The lab sets the variables for you, so delete the lines that load `.env` or use dotenv."
)
ENDLESS_CALLS = _(
    "A function keeps calling itself and never stops: give it a way out, or use a loop."
)
DISK_FULL = _(
    "A program may write {limit} MiB of files: look for a loop that keeps writing.",
    limit=Limits().disk_bytes // MIB,
)
UNCLOSED_TEXT = _("A text starts here and never ends: close it with the same kind of quote.")
MISPLACED = _(
    "`{name}` cannot be used here: check that this line is inside the function or loop that it "
    "belongs to."
)
NOT_EXPORTED = _(
    "`{module}` has nothing called `{name}` to import: check the spelling in both places."
)
RAISED = _(
    "Your program raises this error itself, and it ends the run: find out why it is raised, and "
    "catch it where the program can go on to its result line."
)
OTHER = _(
    "Your program stopped with the error `{error}`: print the values that it uses there to see "
    "which one is not what you expect."
)
