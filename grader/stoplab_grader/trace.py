"""A trace: what one run did."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Literal

from pydantic import ConfigDict, Field

from stoplab_ai.frozen import Frozen
from stoplab_ai.journal import Call, Gap
from stoplab_ai.tokens import Usage
from stoplab_ai.tools.use import State, ToolUse

_ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)")
_TRACEBACK = re.compile(
    r"^(?:  \+ Exception Group )?Traceback \(most recent call last\):"
    r'|^\s*File ".*", line \d+|^SyntaxError: |^Node\.js v\d',
    re.MULTILINE,
)
_EXCEPTION = re.compile(r"^(?: +\| )?(?:\w+\.)*(\w*(?:Error|Exception))\b", re.MULTILINE)


class Ending(StrEnum):
    """Why a run ended: by itself, or at which limit."""

    EXITED = "exited"
    TIME = "time"
    HANGS = "hangs"
    """The program's first run reached the time limit, and this one did not end promptly either."""
    TOTAL_TIME = "total-time"
    MEMORY = "memory"
    PROCESSES = "processes"
    OUTPUT = "output"
    CALLS = "calls"
    TOOL_USES = "tool-uses"
    REQUESTS = "requests"
    FILES = "files"
    SANDBOX_LOST = "sandbox-lost"
    INTERRUPTED = "interrupted"
    """The learner stopped the program in their own terminal."""


class Printed(Frozen):
    stream: Literal["stdout", "stderr"]
    text: str


Moment = Call | ToolUse | Printed


class Trace(Frozen):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    events: tuple[Moment, ...] = ()
    """Model calls, requests to tools and output, in the order in which they happened."""
    state: State = State()
    """What the tools held at the end."""
    ending: Ending = Ending.EXITED
    exit_code: int | None = None
    gap: Gap | None = None
    """The requests that are missing from `events`. Only a run in a workspace can lack any."""
    is_output_cut: bool = False
    """Whether the program printed more than was kept."""
    command: str = ""
    """The command line. This and the fields below are set only in a case that has commands."""
    placed: tuple[str, ...] = ()
    files: dict[str, bytes] = Field(default_factory=dict)
    """What the folder held afterwards."""
    changed: tuple[str, ...] = ()
    """The files that the run made, altered or deleted."""
    may_fail: bool = False
    earlier: tuple["Trace", ...] = ()
    """The runs of the case's earlier commands."""

    @property
    def runs(self) -> tuple["Trace", ...]:
        return (*self.earlier, self)

    def each_moment(self) -> Iterator[Moment]:
        """Yield the events, with each line of output by itself."""
        for event in self.events:
            if isinstance(event, Printed):
                lines = event.text.splitlines(keepends=True)
                yield from (Printed(stream=event.stream, text=line) for line in lines)
            else:
                yield event

    @property
    def calls(self) -> list[Call]:
        return [event for event in self.events if isinstance(event, Call)]

    @property
    def uses(self) -> list[ToolUse]:
        return [event for event in self.events if isinstance(event, ToolUse)]

    @property
    def call_count(self) -> int:
        return len(self.calls) + (self.gap.calls if self.gap else 0)

    @property
    def use_count(self) -> int:
        return len(self.uses) + (self.gap.uses if self.gap else 0)

    @property
    def usage(self) -> Usage:
        """The tokens of the whole run."""
        return sum((call.usage for call in self.calls), self.gap.usage if self.gap else Usage())

    def uses_of(self, request: str) -> list[ToolUse]:
        """Return the requests to one tool, such as `GET /weather`."""
        return [use for use in self.uses if f"{use.method} {use.path}" == request]

    @property
    def sent_back(self) -> list[str | None]:
        """For each tool call of the model, in order, the result that it was given, if any."""
        results: list[str | None] = []
        calls = self.calls
        for index, call in enumerate(calls):
            later = [message for after in calls[index + 1 :] for message in after.messages]
            for asked in call.reply.calls if call.reply else ():
                results.append(next((m.text for m in later if m.call_id == asked.id), None))
        return results

    def printed(self, stream: Literal["stdout", "stderr"]) -> str:
        """Return all that went to one stream, without colour codes."""
        pieces = (e.text for e in self.events if isinstance(e, Printed) and e.stream == stream)
        return without_colour("".join(pieces))

    @property
    def lines(self) -> list[str]:
        """The lines of standard output."""
        return self.printed("stdout").replace("\ufeff", "").splitlines()

    @property
    def crashed(self) -> bool:
        """Whether an uncaught error or a signal ended the run. An exit code alone is no crash."""
        if self.ending is not Ending.EXITED or not self.exit_code:
            return False
        has_error = not self.may_fail and _TRACEBACK.search(self.printed("stderr"))
        return self.exit_code < 0 or bool(has_error)

    @property
    def exception(self) -> str:
        """The class of the last error that standard error names."""
        names: list[str] = _EXCEPTION.findall(self.printed("stderr"))
        return names[-1] if names else ""


def without_colour(text: str) -> str:
    return _ESCAPE_CODE.sub("", text)
