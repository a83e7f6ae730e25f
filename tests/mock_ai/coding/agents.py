"""Working fakes of coding agents: each has an agent's tool schemas and its forms of result."""

import json
import os
import subprocess
import sys

import jsonschema

from tests.asking import chat_tool, result, said, user

STRING, INTEGER, BOOLEAN = (
    {"type": "string"},
    {"type": "integer", "minimum": 0},
    {"type": "boolean"},
)


def tool(name, required, **optional):
    """`required` is a mapping of schemas, or the names of string parameters."""
    if isinstance(required, str):
        required = dict.fromkeys(required.split(), STRING)
    parameters = {"type": "object", "properties": required | optional, "required": list(required)}
    return {"name": name, "parameters": parameters | {"additionalProperties": False}}


class ToolError(Exception):
    pass


class Agent:
    """The loop. A subclass has `TOOLS`, a method for each, and its words for a failure."""

    TOOLS = ()
    REJECTED = "error: the person refused this call"

    def __init__(self, mock, folder, rejects=lambda call: False):
        self.mock, self.folder, self.rejects = mock, folder, rejects
        self.history = [{"role": "system", "content": "You fix each bug, and explain the fix."}]
        self.calls, self.asides = [], []

    def do(self, task):
        """Return the model's last words."""
        self.history += self.opening(task)
        for _step in range(100):
            message = self.step()
            if self.has_ended(message):
                return message["content"]
        raise AssertionError("The model never ended the task.")

    def ask(self, *more, **fields):
        tools = [chat_tool(signature) for signature in self.TOOLS]
        return said(*self.history, *more, mock=self.mock, tools=tools, **fields)["message"]

    def step(self):
        message = self.ask()
        self.history.append(message)
        for call in message.get("tool_calls") or ():
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            (schema,) = (t["parameters"] for t in self.TOOLS if t["name"] == name)
            jsonschema.Draft202012Validator(schema).validate(arguments)
            self.calls.append((name, arguments))
            self.asides.append(message["content"])
            try:
                is_rejected = self.rejects(json.dumps(arguments))
                text = self.REJECTED if is_rejected else getattr(self, name)(**arguments)
            except ToolError as error:
                text = self.failure(str(error))
            self.history.append(result(call["id"], text))
        return message

    def opening(self, task):
        return [user(task)]

    def has_ended(self, message):
        return not message.get("tool_calls")

    def failure(self, reason):
        return f"error: {reason}"

    def load(self, path):
        if not (self.folder / path).is_file():
            raise ToolError(f"File not found: {path}")
        return (self.folder / path).read_bytes().decode()

    def change(self, path, old, new):
        text = self.load(path)
        if text.count(old) != 1:
            raise ToolError(f"The text is in {path} {text.count(old)} times.")
        (self.folder / path).write_bytes(text.replace(old, new).encode())

    def execute(self, command):
        path = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])
        ran = subprocess.run(
            command if isinstance(command, list) else ["sh", "-c", command],
            cwd=self.folder,
            env={"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        return ran.stdout.decode(), ran.returncode


class Builtin(Agent):
    TOOLS = (tool("read", "path"), tool("edit", "path old new"), tool("shell", "command"))

    def read(self, path):
        return self.load(path)

    def edit(self, path, old, new):
        self.change(path, old, new)
        return f"Edited {path}"

    def shell(self, command):
        output, code = self.execute(command)
        return f"{output}\nExited with code {code}" if code else output or "(no output)"


class Opencode(Builtin):
    TOOLS = (
        tool("edit", "path oldString newString", replaceAll=BOOLEAN),
        tool("execute", "code"),
        tool("glob", "pattern", path=STRING),
        tool("read", "path", offset=INTEGER, limit=INTEGER),
        tool("shell", "command", workdir=STRING, timeout=INTEGER, background=BOOLEAN),
        tool("write", "path content"),
    )
    REJECTED = '{"error":{"type":"permission.rejected","message":"No."},"content":[]}'

    def opening(self, task):
        return [user(f'"{task}"')]

    def failure(self, reason):
        return json.dumps({"error": {"type": "tool.execution", "message": reason}, "content": []})

    def read(self, path):
        lines = [f"{n}: {line}" for n, line in enumerate(self.load(path).splitlines(), 1)]
        return "\n".join([f"Read file {path}, lines 1-{len(lines)}", *lines])

    def edit(self, path, **texts):
        ending = "\r\n" if "\r\n" in self.load(path) else "\n"
        self.change(path, *(texts[key].replace("\n", ending) for key in ("oldString", "newString")))
        return f"Edited {path} (1 replacement)"


class Vibe(Agent):
    TOOLS = (
        tool("notes", {"action": {"enum": ["read", "write"]}}, path=STRING, content=STRING),
        tool("read_file", "path", offset=INTEGER, limit={"type": ["integer", "null"]}),
        tool("write_file", "path content"),
        tool(
            "edit",
            {"file_path": STRING, "old_string": {**STRING, "minLength": 1}, "new_string": STRING},
        ),
        tool("bash", "command", timeout_seconds=INTEGER),
    )
    REJECTED = '{"result":{"type":"error","error":{"name":"tool_denied","message":"No."}}}'

    def failure(self, reason):
        error = {"name": "tool_failed", "message": reason, "details": None}
        return json.dumps({"result": {"type": "error", "error": error}})

    def read_file(self, path):
        return json.dumps({"content": self.load(path), "path": path, "was_truncated": False})

    def edit(self, file_path, old_string, new_string):
        self.change(file_path, old_string, new_string)
        return json.dumps({"file": file_path, "lines_changed": 1, "warnings": []})

    def bash(self, command):
        output, code = self.execute(command)
        return json.dumps({"returncode": code, "stderr": "", "stdout": output, "timed_out": False})


class Codex(Agent):
    TOOLS = (
        tool("exec_command", "cmd", login=BOOLEAN, yield_time_ms={"type": "number"}),
        tool("view_image", "path"),
        tool("write_stdin", {"session_id": {"type": "number"}}, chars=STRING),
    )
    REJECTED = "exec command rejected by user"
    CONTEXT = (
        "# AGENTS.md instructions for /bug\n\n<INSTRUCTIONS>\nExplain each fix.\n</INSTRUCTIONS>\n"
        "<environment_context>\n  <cwd>/bug</cwd>\n</environment_context>"
    )

    def opening(self, task):
        return [user(self.CONTEXT), user(task)]

    def failure(self, reason):
        return f"apply_patch verification failed: {reason}"

    def exec_command(self, cmd, **options):
        if cmd.startswith("apply_patch"):
            self.patch(cmd.split("\n"))
            return (
                "Wall time: 0 seconds\nOutput:\nExit code: 0\nWall time: 0 seconds\nOutput:\nOK\n"
            )
        output, code = self.execute(cmd)
        return (
            f"Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code {code}\nOutput:\n{output}"
        )

    def patch(self, lines):
        """Like the real one, it changes the first lines that match, and keeps the file's CRLF."""
        path, hunk = lines[2].removeprefix("*** Update File: "), lines[4:-2]
        assert lines[-2:] == ["*** End Patch", "EOF"]
        old, new = ([line[1:] for line in hunk if line[0] in signs] for signs in (" -", " +"))
        text = self.load(path)
        file, ending = text.splitlines(), "\r\n" if "\r\n" in text else "\n"
        at = next((n for n in range(len(file)) if file[n : n + len(old)] == old), None)
        if at is None:
            raise ToolError("The lines are not there.")
        file[at : at + len(old)] = new
        (self.folder / path).write_bytes("".join(line + ending for line in file).encode())


class Mini(Agent):
    TOOLS = (tool("bash", "command"),)
    REJECTED = '{"returncode": -1, "output": "", "exception_info": "action was not executed"}'
    SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"

    def opening(self, task):
        if len(self.history) > 1:
            return [user(f"The user added a new task: {task}")]
        manual = f"You can execute bash commands to fix it. Explain, and end with `{self.SUBMIT}`."
        return [user(f"Please solve this issue: {task}\n\n{manual}")]

    def has_ended(self, message):
        assert message.get("tool_calls"), "This agent takes a reply without a call for a mistake."
        has_ended = self.calls[-1] == ("bash", {"command": self.SUBMIT})
        if has_ended:
            del self.calls[-1], self.asides[-1]
        return has_ended

    def bash(self, command):
        output, code = self.execute(command)
        return json.dumps({"returncode": code, "output": output.replace("\r\n", "\n")}, indent=2)


class Unseen(Agent):
    """No real agent is like this one. Its tools require more than the model has a use for."""

    TOOLS = (
        tool(
            "textEditor",
            {"command": {"enum": ["create", "view", "str_replace", "undo_edit"]}, "path": STRING},
            old_str=STRING,
            new_str=STRING,
        ),
        tool(
            "run_terminal_cmd",
            {
                "command": {"type": "array", "items": STRING},
                "why": {**STRING, "minLength": 30},
                "cwd": STRING,
                "in_background": BOOLEAN,
                "timeout": {"type": "integer", "maximum": 600},
                "env": {"anyOf": [{"type": "object"}, {"type": "null"}]},
            },
        ),
    )
    REJECTED = "The user declined."

    def failure(self, reason):
        return reason if "not found" in reason else f"No replacement was made. {reason}"

    def textEditor(self, command, path, old_str="", new_str=""):  # noqa: N802
        if command == "view":
            lines = (f"{n:6}\t{line}" for n, line in enumerate(self.load(path).split("\n"), 1))
            return "\n".join([f"This is {path}:", *lines])
        assert command == "str_replace"
        self.change(path, old_str, new_str)
        return f"Saved {path}. It now reads:\n{self.load(path)}"

    def run_terminal_cmd(self, command, cwd, in_background, **others):
        assert (cwd, in_background) == (".", False)
        output, code = self.execute(command)
        return f"<returncode>{code}</returncode>\n<output>\n{output}</output>"


AGENTS = (Builtin, Opencode, Vibe, Codex, Mini, Unseen)
