# A support agent. It reads tickets and sends messages through an API, and knows when to stop.
import http.client
import json
import os
import time
import urllib.error
import urllib.parse
import urllib.request

TASK = os.environ.get("TASK", 'Read the tickets, then send "All read" to ana@shop.example.')
MAX_STEPS = int(os.environ.get("MAX_STEPS", "5"))
TIMEOUT = float(os.environ.get("TIMEOUT", "2"))  # in seconds
MAX_TRIES = int(os.environ.get("MAX_TRIES", "3"))
FIRST_WAIT = float(os.environ.get("FIRST_WAIT", "0.05"))  # in seconds
MAX_FAILURES = int(os.environ.get("MAX_FAILURES", "2"))
ALLOWED = os.environ.get("ALLOWED", "ana@shop.example,bruno@shop.example")


# Describes one tool to the model. Every parameter is required.
def tool(name, description, parameters):
    properties = {key: {"type": kind} for key, kind in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


TOOLS = [
    tool("read_tickets", "Read all the support tickets.", {}),
    tool("send_message", "Send a message to an email address.", {"to": "string", "text": "string"}),
]


# Sends the conversation to the model and returns its whole response.
def ask(messages):
    body = {"model": os.environ["OPENAI_MODEL"], "messages": messages, "tools": TOOLS}
    key = "Bearer " + os.environ["OPENAI_API_KEY"]
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps(body).encode(),
        {"Content-Type": "application/json", "Authorization": key},
    )
    with urllib.request.urlopen(request, timeout=60) as response:
        return json.load(response)


# One try at a request: GET, or POST when there is a body. Returns status, headers and answer.
def fetch_once(path, body):
    data = None if body is None else json.dumps(body).encode()
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(os.environ["TOOLS_URL"] + path, data, headers)
    # STEP timeout
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT) as response:
            return response.status, response.headers, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, error.headers, json.load(error)
    except (OSError, http.client.HTTPException):
        return 0, {}, {"error": "No answer came. The request may or may not have been carried out."}
    # BEFORE # Step 2: limit the wait, and return an error when no answer comes.
    # BEFORE try:
    # BEFORE     with urllib.request.urlopen(request) as response:
    # BEFORE         return response.status, response.headers, json.load(response)
    # BEFORE except urllib.error.HTTPError as error:
    # BEFORE     return error.code, error.headers, json.load(error)
    # END


# Calls the tools' service. A failure comes back as an error.
def fetch(path, body=None):
    # STEP retry
    wait = FIRST_WAIT
    for tries in range(1, MAX_TRIES + 1):
        status, headers, answer = fetch_once(path, body)
        # STEP retry-after
        temporary = status in (0, 429) or status >= 500
        # BEFORE temporary = status == 0 or status >= 500
        # END
        if not temporary or body is not None or tries == MAX_TRIES:
            break
        # STEP retry-after
        time.sleep(max(wait, float(headers.get("Retry-After", 0))))
        # BEFORE time.sleep(wait)
        # END
        wait *= 2
    # BEFORE # Steps 3 and 4: try again, when that is safe and may help.
    # BEFORE status, headers, answer = fetch_once(path, body)
    # END
    return answer


def read_tickets():
    # STEP pages
    tickets = []
    path = "/tickets"
    while True:
        page = fetch(path)
        if "error" in page:
            return page
        tickets += page["tickets"]
        if page["next"] is None:
            return {"tickets": tickets}
        path = "/tickets?" + urllib.parse.urlencode({"cursor": page["next"]})
    # BEFORE # Step 5: follow the pages.
    # BEFORE return fetch("/tickets")
    # END


def send_message(to, text):
    # STEP data
    if to not in ALLOWED.split(","):
        return {"error": f"The user has not allowed messages to {to}."}
    # BEFORE # Step 7: refuse anyone whom the user has not allowed.
    # END
    return fetch("/messages", {"to": to, "text": text})


HANDLERS = {"read_tickets": read_tickets, "send_message": send_message}


# Runs one tool call of the model. Whatever goes wrong comes back as an error for the model.
def run_tool(call):
    name = call["function"]["name"]
    if name not in HANDLERS:
        return {"error": f"There is no tool called {name}."}
    try:
        return HANDLERS[name](**json.loads(call["function"]["arguments"]))
    except (TypeError, ValueError) as error:
        return {"error": f"Bad arguments: {error}"}


# The agent loop. Returns the outcome and the number of steps.
def run():
    messages = [{"role": "user", "content": TASK}]
    # STEP stuck
    failures = 0
    # END
    for step in range(1, MAX_STEPS + 1):
        choice = ask(messages)["choices"][0]
        if choice["finish_reason"] == "length":
            return "stuck", step
        message = choice["message"]
        messages.append(message)
        if not message.get("tool_calls"):
            print("Answer:", message["content"])
            return "done", step
        for call in message["tool_calls"]:
            result = run_tool(call)
            content = json.dumps(result, ensure_ascii=False)
            print(f"Step {step}: {call['function']['name']} -> {content}")
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
            # STEP stuck
            failures = failures + 1 if "error" in result else 0
            # END
        # STEP stuck
        if failures >= MAX_FAILURES:
            return "stuck", step
        # BEFORE # Step 6: give up after too many failures in a row.
        # END
    return "budget", MAX_STEPS


# STEP start
outcome, steps = run()
print(f"Result: {outcome} after {steps} steps")
# BEFORE # Step 1: start the agent here.
# END
