"""Turns a step into a call of one of the agent's tools, and that call's result into a `Result`."""

import shlex
from collections.abc import Sequence
from typing import Any

from stoplab_ai.coding import results
from stoplab_ai.coding.edit import Edit
from stoplab_ai.coding.intents import Read, Run
from stoplab_ai.coding.results import Result
from stoplab_ai.coding.signatures import EDIT, FINISH, READ, SHELL, WRITE, Purpose, signature_for
from stoplab_ai.conversation import Conversation

Step = Read | Edit | Run
Call = tuple[str, dict[str, Any]]

_CODEX_SHELL = "exec_command"
# A login shell may print a greeting into a file's text. Codex waits 10 s unless it is asked.
_CODEX_OPTIONS = {"login": False, "yield_time_ms": 30_000}
_MINI_SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
# An agent may have shown the file's CRLF as LF, so the program tries both.
_REPLACE = r"""import os, sys
path, old, new = map(os.fsencode, sys.argv[1:])
with open(path, "rb") as file:
    text = file.read()
if b"\r\n" in text and b"\r" not in old + new and (b"\n" not in old or old not in text):
    old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
if text.count(old) != 1:
    sys.exit("The text to replace is not in the file exactly once.")
with open(path, "wb") as file:
    file.write(text.replace(old, new))
"""


class Toolset:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation, allowed = conversation, conversation.allowed
        self._usable = [t for t in conversation.tools if allowed is None or t.name in allowed]
        self._shells = {tool.name for tool in conversation.tools if signature_for(SHELL, [tool])}
        shell = signature_for(SHELL, self._usable)
        self._codex = shell if shell and shell.tool == _CODEX_SHELL else None

    def call_for(self, step: Step) -> Call | None:
        """Return the call that takes the step, or nothing if no tool can."""
        if isinstance(step, Run):
            return self._shell(step.run)
        if isinstance(step, Read):
            cat = f"cat {'./' if step.read.startswith('-') else ''}{shlex.quote(step.read)}"
            return self._call(READ, step.read) or self._shell(cat)
        return (
            self._call(EDIT, step.path, *step.passages())
            or self._shell(self._edit_command(step))
            or (self._call(WRITE, step.path, step.edited) if step.whole else None)
        )

    def call_to_finish(self, answer: str) -> Call | None:
        """Return the call that ends a task, for an agent that does not take text as its end."""
        if _MINI_SUBMIT in self._conversation.prompt:
            return self._shell(_MINI_SUBMIT)
        return self._call(FINISH, answer)

    def result_of(self, step: Step, tool: str, text: str) -> Result:
        if isinstance(step, Run) or tool in self._shells:
            return results.of_command(text, from_codex=tool == _CODEX_SHELL)
        return results.of_edit(text, step.path) if isinstance(step, Edit) else results.of_read(text)

    def _call(self, purpose: Purpose, *values: str) -> Call | None:
        signature = signature_for(purpose, self._usable)
        arguments = signature.arguments(*values) if signature else None
        return (signature.tool, arguments) if signature and arguments else None

    def _shell(self, command: str) -> Call | None:
        call = self._call(SHELL, command)
        if call and self._codex:
            call[1].update({k: v for k, v in _CODEX_OPTIONS.items() if k in self._codex.parameters})
        return call

    def _edit_command(self, edit: Edit) -> str:
        if self._codex:
            return _patch(edit)
        return shlex.join(["python3", "-I", "-c", _REPLACE, edit.path, *edit.passages()])


def _patch(edit: Edit) -> str:
    """Each line of the file gets a sign before it, so none can end the here-document."""
    old, new = (text.replace("\r\n", "\n").split("\n") for text in edit.passages(whole_lines=True))
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    hunk = [
        *(f" {line}" for line in old[:head]),
        *(f"-{line}" for line in old[head : len(old) - tail]),
        *(f"+{line}" for line in new[head : len(new) - tail]),
        *(f" {line}" for line in old[len(old) - tail :]),
    ]
    patch = ["*** Begin Patch", f"*** Update File: {edit.path}", "@@", *hunk, "*** End Patch"]
    return "\n".join(["apply_patch <<'EOF'", *patch, "EOF"])


def _alike(old: Sequence[str], new: Sequence[str]) -> int:
    """Return how many lines the two have in common at their start."""
    differing = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))
