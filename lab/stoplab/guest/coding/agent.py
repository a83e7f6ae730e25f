"""A small coding agent. It is the loop of the lessons, with tools that read, edit and run code.

Start at `Agent.do`. The model only ever asks for a tool. This program decides whether to use it.
"""

import difflib
import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import httpx

from stoplab.guest.project import write_file
from stoplab.messages import _
from stoplab_ai.text import Language, Text
from stoplab_grader.errors import LabError

Message = dict[str, Any]
INSTRUCTIONS = _("You are a coding agent. Do the person's task in their folder, with your tools.")
TOOLS = {
    "read": ("Read a text file.", ["path"]),
    "edit": ("Replace the one place where a file has the old text.", ["path", "old", "new"]),
    "shell": ("Run a command in the folder.", ["command"]),
}
MOST_BYTES = 50_000
SHOWN_LINES = 12
_REFUSED = "error: the person refused this call"


class ToolError(Exception):
    """A tool could not do its work. The model is told why, and may try something else."""


class RefusedError(Exception):
    """The person said no, which ends the task."""


@dataclass
class Agent:
    base_url: str
    folder: Path
    environment: dict[str, str]
    language: Language
    show: Callable[[Text | str, str], None]
    """Shows a text in a style, such as `bold`. It never obeys control characters in the text."""
    allows: Callable[[Text], bool]
    """Asks the person a question, and returns whether they said yes."""
    max_steps: int | None = None
    """The budget of one task. Without one, only the model decides when to stop."""
    seconds: float = 60
    """How long the model or a command may take."""
    messages: list[Message] = field(default_factory=list)

    def do(self, task: str) -> None:
        """Ask the model, use the tools that it asks for, and tell it the results, until it ends."""
        self.messages.append({"role": "user", "content": task})
        for step in count(1):
            is_last = step == self.max_steps
            reply = self.ask_model(may_use_tools=not is_last)
            self.messages.append(reply)
            if reply.get("content"):
                self.show(reply["content"], "magenta")
            calls = reply.get("tool_calls") or []
            # Every call needs a result, even if the task ends before the call is made.
            results = [
                {"role": "tool", "tool_call_id": c["id"], "content": _REFUSED} for c in calls
            ]
            self.messages += results
            if is_last:
                self.show(_("Stopped: the budget of steps is spent ({count}).", count=step), "bold")
                return
            if not calls:
                return
            for call, result in zip(calls, results, strict=True):
                try:
                    result["content"] = self.use_tool(step, call["function"])
                except (ToolError, OSError, ValueError) as error:
                    result["content"] = f"error: {error}"
                    self.show(result["content"], "yellow")
                except RefusedError:
                    self.show(_("You said no, so this task has ended."), "bold")
                    return

    def ask_model(self, *, may_use_tools: bool) -> Message:
        instructions = {"role": "system", "content": INSTRUCTIONS.say(self.language)}
        request = {
            "model": "lab",
            "messages": [instructions, *self.messages],
            "tools": [describe(name) for name in TOOLS],
            "tool_choice": "auto" if may_use_tools else "none",
        }
        try:
            answer = httpx.post(
                f"{self.base_url}/chat/completions",
                content=json.dumps(request),
                headers={"Authorization": "Bearer lab", "Content-Type": "application/json"},
                timeout=self.seconds,
                trust_env=False,
            )
            if answer.is_success:
                return dict(answer.json()["choices"][0]["message"])
            reason = answer.json()["error"]["message"]
        except (httpx.HTTPError, ValueError) as error:
            reason = str(error)
        text = _("The model gave no reply ({reason}). Start `lab code` again.", reason=reason)
        raise LabError(text)

    def use_tool(self, step: int, call: dict[str, str]) -> str:
        """Check what the model asked for before doing any of it, because a model can be wrong."""
        name, arguments = call["name"], json.loads(call["arguments"])
        if name not in TOOLS:
            raise ToolError(f"there is no tool called {name}")
        wanted = TOOLS[name][1]
        values = [arguments.get(key) if isinstance(arguments, dict) else None for key in wanted]
        if not all(isinstance(value, str) for value in values):
            raise ToolError(f"{name} needs a text for each of: {', '.join(wanted)}")
        shown = f"{name} {values[0]}"
        self.show(_("Step {number}: {call}", number=step, call=shown), "cyan")
        return str(getattr(self, name)(*values))

    def read(self, path: str) -> str:
        file = self.inside(path)
        if not file.is_file():
            raise ToolError(f"file not found: {path}")
        if file.stat().st_size > MOST_BYTES:
            raise ToolError(f"{path} has more than {MOST_BYTES} bytes")
        return file.read_bytes().decode()

    def edit(self, path: str, old: str, new: str) -> str:
        before = self.read(path)
        if not old or before.count(old) != 1:
            raise ToolError(f"the old text must be in {path} once, not {before.count(old)} times")
        after = before.replace(old, new)
        for line in list(difflib.unified_diff(before.splitlines(), after.splitlines()))[2:]:
            self.show(line.rstrip("\n"), {"+": "green", "-": "red"}.get(line[0], ""))
        if not self.allows(_("Make this edit?")):
            raise RefusedError
        if self.read(path) != before:
            raise ToolError(f"{path} has just been changed by someone else, so read it again")
        write_file(self.inside(path), after.encode())
        return f"Edited {path}"

    def shell(self, command: str) -> str:
        if not self.allows(_("Run this command?")):
            raise RefusedError
        output, status = run(command, self.folder, self.environment, self.seconds)
        result = f"{output}\nExited with code {status}".lstrip() if status else output
        lines = result.splitlines()
        for line in ["…", *lines[-SHOWN_LINES:]] if len(lines) > SHOWN_LINES else lines:
            self.show(f"  {line}", "")
        return result or "(no output)"

    def inside(self, path: str) -> Path:
        file = Path(os.path.realpath(self.folder / path))
        if not file.is_relative_to(self.folder.resolve()):
            raise ToolError(f"{path} is outside the folder")
        return file


def describe(name: str) -> dict[str, Any]:
    """Return a tool as the model is told of it."""
    description, arguments = TOOLS[name]
    properties = {argument: {"type": "string"} for argument in arguments}
    parameters = {"type": "object", "properties": properties, "required": arguments}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def run(command: str, folder: Path, environment: dict[str, str], seconds: float) -> tuple[str, int]:
    """Return a command's output and exit code. Stop it if it runs or prints for too long."""
    process = subprocess.Popen(
        ["sh", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    is_late = threading.Event()

    def stop(*, late: bool = False) -> None:
        if late:
            is_late.set()
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)

    timer = threading.Timer(seconds, stop, kwargs={"late": True})
    with process:
        try:
            timer.start()
            output = process.stdout.read(MOST_BYTES + 1) if process.stdout else b""
            if len(output) > MOST_BYTES:
                raise ToolError(f"the command printed more than {MOST_BYTES} bytes and was stopped")
            status = process.wait()
        finally:
            timer.cancel()
            stop()
    if is_late.is_set():
        raise ToolError(f"the command timed out after {seconds:g} seconds and was stopped")
    return output.decode(errors="replace"), status if status >= 0 else 128 - status
