"""The invisible mark by which the page knows that a coding agent has the terminal.

It holds until the mark of the next prompt, which `terminal.bashrc` writes.
"""

import os
import signal

AGENT_MARK = b"\x1b]7771;\x07"
_PROMPT_MARK = b"\x1b]7770;"


def mark_agent() -> None:
    """Write the mark now, and again after Ctrl+Z and `fg`."""
    if os.isatty(1):
        os.write(1, AGENT_MARK)
        signal.signal(signal.SIGCONT, lambda _number, _frame: os.write(1, AGENT_MARK))


def has_agent(output: bytes) -> bool:
    return output.rfind(AGENT_MARK) > output.rfind(_PROMPT_MARK)
