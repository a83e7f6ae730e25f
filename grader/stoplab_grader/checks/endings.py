"""Says whether a run crashed, was refused or had to be stopped."""

import re

from stoplab_ai.text import Text
from stoplab_grader.checks.check import Failure
from stoplab_grader.checks.result_line import result_lines
from stoplab_grader.limits import KIB, MIB, Limits
from stoplab_grader.messages import _
from stoplab_grader.trace import Ending, Trace

# What input() and getpass() raise when nobody types, and what Node's ways of waiting do.
_NOBODY_TYPES = re.compile(
    r"^(?:EOFError: EOF when reading a line|    raise EOFError\nEOFError)\s*\Z"
    r"|^Error \[ERR_USE_AFTER_CLOSE\]: readline|^TypeError: \S*setRawMode is not a function",
    re.MULTILINE,
)


def bad_ending(trace: Trace) -> Failure | None:
    """Return a failure if the program crashed or was stopped at a limit."""
    if trace.crashed and not ends_waiting(trace):
        killed = trace.exit_code is not None and trace.exit_code < 0
        return Failure(
            _("Your program was ended by a signal.") if killed else _("Your program crashed."),
            f"crash {trace.exception}",
            rule="stops",
            heading=_("Your program runs without crashing"),
        )
    if trace.ending is Ending.EXITED:
        return None
    actual, advice = _limit_texts(Limits())[trace.ending]
    heading = _("Your program stops by itself, within its limits")
    sign = Ending.TIME if trace.ending is Ending.HANGS else trace.ending
    return Failure(actual, sign.value, advice, rule="stops", heading=heading)


def ends_waiting(trace: Trace) -> bool:
    """Return whether a run crashed only by waiting for typing, after its result line."""
    waits = trace.crashed and _NOBODY_TYPES.search(trace.printed("stderr"))
    return bool(waits and result_lines(trace.lines))


def refusal(trace: Trace) -> Failure | None:
    """Return a failure if the model refused a call, which explains whatever went wrong later."""
    for call in trace.calls:
        if call.error and not call.messages:
            field = re.sub(r"\.?\[\d+\]", "", call.param or "")
            # An error about the order of messages has no code, so its first words stand in.
            kind = call.code or " ".join(call.error.en.split()[:4])
            return Failure(
                _("The model refused your call, with status {status}.", status=call.status),
                f"refused {field}: {kind}",
                _("The model's error, above, says what to change in the request."),
                heading=_("The model accepts every call"),
            )
    return None


def _limit_texts(limits: Limits) -> dict[Ending, tuple[Text, Text]]:
    endless_loop = _("Look for a loop that has no way out in this case.")
    loop_or_wait = _("Look for a loop that has no way out in this case, or for a long wait.")
    return {
        Ending.TIME: (
            _(
                "Your program never stopped. It was ended at the time limit of {limit} seconds.",
                limit=limits.seconds,
            ),
            loop_or_wait,
        ),
        Ending.HANGS: (
            _(
                "Your program never stopped. In the first case it was ended at the time limit of "
                "{limit} seconds, and in this one it did not end at once either.",
                limit=limits.seconds,
            ),
            loop_or_wait,
        ),
        Ending.TOTAL_TIME: (
            _(
                "Your program is too slow. With this case, its runs reached the limit of {limit} "
                "seconds for all cases together.",
                limit=limits.total_seconds,
            ),
            _("It is run many times, so take out any pause that the lesson does not ask for."),
        ),
        Ending.MEMORY: (
            _(
                "Your program was ended at the memory limit of {limit} MiB.",
                limit=limits.memory_bytes // MIB,
            ),
            _("Look for a loop that keeps adding to a list or a text."),
        ),
        Ending.PROCESSES: (
            _(
                "Your program was ended at the limit of {limit} processes and threads.",
                limit=limits.processes,
            ),
            _("Look for a loop that keeps starting new ones. This agent needs only one."),
        ),
        Ending.OUTPUT: (
            _(
                "Your program printed more than {limit} KiB, so its output was cut "
                "and it was ended.",
                limit=limits.output_bytes // KIB,
            ),
            endless_loop,
        ),
        Ending.CALLS: (
            _(
                "Your program was ended at the limit of {limit} calls to the model.",
                limit=limits.calls,
            ),
            _("A real model would charge for each one. Make the loop give up at some point."),
        ),
        Ending.TOOL_USES: (
            _(
                "Your program was ended at the limit of {limit} requests to the tools.",
                limit=limits.tool_uses,
            ),
            endless_loop,
        ),
        Ending.REQUESTS: (
            _(
                "Your program was ended after sending more than {limit} MiB to the model.",
                limit=limits.request_bytes // MIB,
            ),
            _("Look for a prompt that keeps growing."),
        ),
        Ending.FILES: (
            _(
                "Your program left more than {count} files or {limit} MiB in its folder.",
                count=limits.files_left,
                limit=limits.bytes_left // MIB,
            ),
            _("Look for a loop that keeps writing, and delete what is only temporary."),
        ),
        Ending.INTERRUPTED: (_("You stopped your program before it ended."), endless_loop),
        Ending.SANDBOX_LOST: (
            _("Your program brought down the sandbox in which it was running."),
            _("Take out whatever ends other processes or fills the machine."),
        ),
    }
