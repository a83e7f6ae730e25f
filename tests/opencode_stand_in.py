#!/usr/bin/env python3
"""Stands in for opencode 2.2.5, which no test can fetch. It needs only the standard library.

Its requests and results have the forms that were recorded from the real one, and it has each of
the troubles that the real one was seen to have. A call that does not fit a tool's schema ends it
with status 70. It notes each start and request in `log.jsonl`, in its data folder.
"""

import json
import mmap
import os
import select
import subprocess
import sys
import termios
import threading
import tty
import urllib.request
from itertools import count
from pathlib import Path

TEXT, FLAG, COUNT = {"type": "string"}, {"type": "boolean"}, {"type": "integer", "minimum": 0}
LIMIT = {"type": "integer", "exclusiveMinimum": 0}
# Each tool has the action that permissions name, its required arguments, and its other ones.
TOOLS = {
    "edit": ("edit", {"path": TEXT, "oldString": TEXT, "newString": TEXT}, {"replaceAll": FLAG}),
    "glob": ("glob", {"pattern": TEXT}, {"path": TEXT, "hidden": FLAG, "limit": LIMIT}),
    "grep": ("grep", {"pattern": TEXT}, {"path": TEXT, "include": TEXT, "limit": LIMIT}),
    "read": ("read", {"path": TEXT}, {"offset": COUNT, "limit": COUNT}),
    "shell": ("shell", {"command": TEXT}, {"workdir": TEXT, "timeout": COUNT, "background": FLAG}),
    "subagent": ("subagent", {"agent": TEXT, "description": TEXT, "prompt": TEXT}, {}),
    "webfetch": ("webfetch", {"url": TEXT}, {}),
    "write": ("edit", {"path": TEXT, "content": TEXT}, {}),
}
USUAL_FOLDERS = {"DATA": ".local/share", "CONFIG": ".config", "CACHE": ".cache", "STATE": ".state"}
# It has the words that a script looks for, as a real agent's instructions do.
INSTRUCTIONS = "You help with code: explain it, find a bug, fix a failing test, and run commands."
ROWS_NEEDED, SCREEN_BYTES = 28, 260 * 2**20
SETTINGS = json.loads(os.environ.get("OPENCODE_CONFIG_CONTENT", "{}"))


class ToolError(Exception):
    pass


def own_folder(kind):
    return Path(os.environ.get(f"XDG_{kind}_HOME") or Path.home() / USUAL_FOLDERS[kind], "opencode")


def note(**entry):
    with (own_folder("DATA") / "log.jsonl").open("a") as log:
        log.write(json.dumps(entry) + "\n")


def effect(rules, action, resource="*"):
    """The last rule that fits decides, and with none everything is allowed."""
    fitting = [
        rule["effect"]
        for rule in SETTINGS.get(rules, [])
        if rule["action"] in ("*", action) and rule["resource"] in ("*", resource)
    ]
    return fitting[-1] if fitting else "allow"


def start(is_standalone):
    """Return the libraries that the screens load."""
    for kind in USUAL_FOLDERS:
        own_folder(kind).mkdir(parents=True, exist_ok=True)
    note(arguments=sys.argv[1:], environment=dict(os.environ))
    scratch = Path(os.environ.get("BUN_TMPDIR") or os.environ.get("TMPDIR") or "/tmp")
    libraries = [scratch / f".stand-in-{os.getuid()}-{number}.so" for number in range(3)]
    for library in libraries:
        if not library.exists():
            library.write_bytes(b"\0" * 4096)
    if not is_standalone:
        service = [sys.executable, "-c", "import time; time.sleep(20)", "opencode-service"]
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.Popen(service, start_new_session=True, **quiet)
    for name in ("AUTOUPDATE", "MODELS_FETCH"):
        if os.environ.get(f"OPENCODE_DISABLE_{name}") != "1":
            print(f"The real one would now go outside for: {name}")
    return libraries


def models():
    offered = [f"{p}/{m}" for p, it in SETTINGS.get("providers", {}).items() for m in it["models"]]
    offered += [f"outside/free-{number}" for number in range(8)]
    return [m for m in offered if effect("policies", "provider.use", m.split("/")[0]) == "allow"]


def complete(messages, **options):
    """Ask for a streamed reply, and put it together. Like the real one, this obeys proxies."""
    provider, model = SETTINGS["model"].split("/")
    settings = SETTINGS["providers"][provider]["settings"]
    body = {"model": model, "messages": messages, **options}
    body |= {"stream": True, "stream_options": {"include_usage": True}}
    note(request=body)
    headers = {
        "Authorization": f"Bearer {settings['apiKey']}",
        "Content-Type": "application/json",
        "User-Agent": "opencode/2.2.5",
    }
    url = f"{settings['baseURL']}/chat/completions"
    text, calls = "", {}
    with urllib.request.urlopen(
        urllib.request.Request(url, json.dumps(body).encode(), headers)
    ) as r:
        chunks = [json.loads(line[5:]) for line in r if line.startswith(b"data: {")]
    for delta in (choice["delta"] for chunk in chunks for choice in chunk["choices"]):
        text += delta.get("content") or ""
        for piece in delta.get("tool_calls") or []:
            empty = {"id": piece.get("id"), "type": "function", "function": {}}
            function = calls.setdefault(piece["index"], empty)["function"]
            for key, more in piece["function"].items():
                function[key] = function.get(key, "") + more
    reply = {"role": "assistant", "content": text or None}
    return reply | ({"tool_calls": list(calls.values())} if calls else {})


def offered_tools():
    for name, (action, required, others) in TOOLS.items():
        schema = {"type": "object", "properties": required | others, "required": list(required)}
        function = {"name": name, "parameters": schema | {"additionalProperties": False}}
        if effect("permissions", action) != "deny":
            yield {"type": "function", "function": function | {"strict": False}}


def fits(name, arguments):
    if name not in [tool["function"]["name"] for tool in offered_tools()]:
        return False
    _action, required, others = TOOLS[name]
    schemas, kinds = required | others, {"string": str, "boolean": bool, "integer": int}
    return required.keys() <= arguments.keys() <= schemas.keys() and all(
        type(value) is kinds[schemas[key]["type"]]
        and (type(value) is not int or value >= (schemas[key] is LIMIT))
        for key, value in arguments.items()
    )


def use(name, arguments):
    path = Path(arguments.get("path", "."))
    if name in ("read", "edit") and not path.is_file():
        raise ToolError(f"File not found: {path}")
    if name == "read":
        lines = [f"{n}: {line}" for n, line in enumerate(path.read_text().splitlines(), 1)]
        return "\n".join([f"Read file {path}, lines 1-{len(lines)}", *lines])
    if name == "edit":
        if (found := path.read_text().count(arguments["oldString"])) != 1:
            raise ToolError(f"Found {found} matches for oldString, where one was wanted.")
        path.write_text(path.read_text().replace(arguments["oldString"], arguments["newString"]))
        return f"Edited {path} (1 replacement)"
    if name == "write":
        path.write_text(arguments["content"])
        return f"Wrote file successfully: {path}"
    if name != "shell":
        raise ToolError(f"No script asks for {name}.")
    ran = subprocess.run(
        ["sh", "-c", arguments["command"]],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    ending = f"\nExited with code {ran.returncode}" if ran.returncode else ""
    return (ran.stdout or "(no output)") + ending


def failure(kind, message):
    return json.dumps({"error": {"type": kind, "message": message}, "content": []})


def do(task, messages, answer):
    """`answer` is asked about a call, and gives None to allow it, or else the type of its error."""
    asking = [{"role": "system", "content": "Write a short title for a conversation."}]
    asking.append({"role": "user", "content": f'Give a title to this request: "{task}"'})
    title = threading.Thread(target=complete, args=(asking,))
    if not messages:
        messages.append({"role": "system", "content": INSTRUCTIONS})
        title.start()
    messages.append({"role": "user", "content": task})
    for step in count(1):
        options, closing = {"tools": list(offered_tools())}, []
        if step == SETTINGS.get("agents", {}).get("build", {}).get("steps"):
            options["tool_choice"] = "none"
            closing = [{"role": "assistant", "content": "No steps are left. Sum up the work."}]
        messages.append(reply := complete(messages + closing, **options))
        print(reply["content"] or "", flush=True)
        for call in reply.get("tool_calls", []):
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            if closing or not fits(name, arguments):
                print(f"This call does not fit: {call}")
                sys.exit(70)
            print(f"> {name} {arguments.get('path') or arguments.get('command')}", flush=True)
            refusal = answer() if effect("permissions", TOOLS[name][0]) == "ask" else None
            try:
                result = failure(refusal, "Not run.") if refusal else use(name, arguments)
            except ToolError as error:
                result = failure("tool.execution", str(error))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
            if refusal == "aborted":
                return
        if "tool_calls" not in reply:
            return


def key():
    pressed = os.read(0, 1)
    if pressed == b"\x1b" and select.select([0], [], [], 0.1)[0]:
        pressed += os.read(0, 2)
    if name := {b"\x1b[Z": "Shift+Tab", b"\x10": "Ctrl+P"}.get(pressed):
        print(f"[pressed {name}]", flush=True)
        return key()
    return pressed


def typed_line():
    line = b""
    print("\nYour task: ", end="", flush=True)
    while (pressed := key()) not in (b"\n", b"\r", b""):
        line += pressed
        os.write(1, pressed)
    print()
    return line.decode()


def ask_the_person():
    rows = os.get_terminal_size().lines
    print("Allow (a) or Reject (r)?" if rows >= ROWS_NEEDED else "Out of sight.", flush=True)
    return None if key() == b"a" else "aborted"


def full_screen(libraries):
    for library in libraries:  # This is what a `noexec` folder refuses.
        with library.open("rb") as file:
            mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_EXEC).close()
    if os.environ.get("STAND_IN_TAKES_MEMORY"):
        libraries.append(b"x" * SCREEN_BYTES)
    modes, messages = termios.tcgetattr(0), []
    tty.setcbreak(0)
    print(f"\x1b[?1049h\x1b[HThe stand-in, with: {' '.join(models())}")
    try:
        while (task := typed_line()) not in ("", "exit"):
            do(task, messages, ask_the_person)
    except KeyboardInterrupt:
        pass
    print("\x1b[?1049l", end="")
    termios.tcsetattr(0, termios.TCSANOW, modes)


def main(arguments):
    options = {word for word in arguments if word.startswith("-")}
    subcommand, *words = [word for word in arguments if word not in options] or [None]
    if options - {"--standalone", "--auto"} or subcommand not in (None, "mini", "models", "run"):
        sys.exit(f"The real one is not known to take: {arguments}")
    if subcommand and arguments[0] != subcommand:
        sys.exit("Options go after the subcommand.")
    libraries = start("--standalone" in options)
    os.chdir(os.environ.get("PWD", "."))
    if subcommand == "models":
        print(*models(), sep="\n")
    elif subcommand == "run":
        task = " ".join(f'"{word}"' if " " in word else word for word in words)
        task += "" if os.isatty(0) else sys.stdin.read()
        do(task, [], lambda: None if "--auto" in options else "permission.rejected")
    else:
        full_screen(libraries)


if __name__ == "__main__":
    main(sys.argv[1:])
