"""The help-desk agent with a requests.Session, generators and decorators."""

import functools
import json
import os
import time

import requests

ENV = os.environ
session = requests.Session()
TOOLS = {}


class ToolError(Exception):
    def __init__(self, text, passing=False, wait=0.0):
        super().__init__(text)
        self.passing, self.wait = passing, wait


def pauses():
    for number in range(int(ENV["MAX_TRIES"]) - 1):
        yield float(ENV["FIRST_WAIT"]) * 2**number


def retried(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        for pause in pauses():
            try:
                return function(*args, **kwargs)
            except ToolError as error:
                if not error.passing:
                    raise
                time.sleep(max(pause, error.wait))
        return function(*args, **kwargs)

    return wrapper


def tool(*names):
    def register(function):
        fields = {name: {"type": "string"} for name in names}
        schema = {"type": "object", "properties": fields, "required": list(names)}
        spec = {"name": function.__name__, "description": function.__doc__, "parameters": schema}
        TOOLS[function.__name__] = function, {"type": "function", "function": spec}
        return function

    return register


def request(method, path, **options):
    try:
        response = session.request(
            method, ENV["TOOLS_URL"] + path, timeout=float(ENV["TIMEOUT"]), **options
        )
    except requests.RequestException as error:
        raise ToolError("No answer came.", passing=True) from error
    if response.ok:
        return response.json()
    status = response.status_code
    wait = float(response.headers.get("Retry-After", 0))
    raise ToolError(f"{status} {response.text}", status == 429 or status >= 500, wait)


@retried
def page(cursor):
    return request("GET", "/tickets", params={"cursor": cursor})


def tickets():
    cursor = None
    while True:
        found = page(cursor)
        yield from found["tickets"]
        if (cursor := found["next"]) is None:
            return


@tool()
def read_tickets():
    """Read all the customers' tickets."""
    return list(tickets())


@tool("to", "text")
def send_message(to, text):
    """Send a message to one address."""
    if not to or to not in ENV["ALLOWED"].split(","):
        raise ToolError(f"{to} is not an allowed address.")
    return request("POST", "/messages", json={"to": to, "text": text})


def ask(messages):
    response = session.post(
        ENV["OPENAI_BASE_URL"].rstrip("/") + "/chat/completions",
        headers={"Authorization": "Bearer " + ENV["OPENAI_API_KEY"]},
        json={
            "model": ENV["OPENAI_MODEL"],
            "messages": messages,
            "tools": [spec for _, spec in TOOLS.values()],
        },
        timeout=60,
    )
    response.raise_for_status()
    return response.json()["choices"][0]


def run():
    messages = [{"role": "user", "content": ENV["TASK"]}]
    failures, limit = 0, int(ENV["MAX_STEPS"])
    for step in range(1, limit + 1):
        choice = ask(messages)
        reply = choice["message"]
        if choice["finish_reason"] == "length":
            return "stuck", step
        if not reply.get("tool_calls"):
            print(reply["content"])
            return "done", step
        messages.append(reply)
        for call in reply["tool_calls"]:
            try:
                function, _ = TOOLS[call["function"]["name"]]
                result = function(**json.loads(call["function"]["arguments"] or "{}"))
                failures = 0
            except (ToolError, KeyError, TypeError, ValueError) as error:
                result = {"error": str(error)}
                failures += 1
            content = json.dumps(result, ensure_ascii=False)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
        if failures >= int(ENV["MAX_FAILURES"]):
            return "stuck", step
    return "budget", limit


outcome, steps = run()
print(f"Result: {outcome} after {steps} steps")
