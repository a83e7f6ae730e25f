# An agent that works with tools, and notices when it is going round in circles.
import json
import os
import urllib.error
import urllib.parse
import urllib.request

TASK = os.environ.get("TASK", 'How far along is the job "export"?')
MAX_STEPS = int(os.environ.get("MAX_STEPS", "10"))
MAX_TOKENS = int(os.environ.get("MAX_TOKENS", "5000"))
NUDGE = "You are making no progress. Try something else, or answer with what you know."


# Describes one tool to the model. Every parameter is required.
def tool(name, description, parameters):
    properties = {key: {"type": kind} for key, kind in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


TOOLS = [
    tool("get_weather", "The weather in a city.", {"city": "string"}),
    tool("get_job", "How far along a slow job is.", {"name": "string"}),
    tool("send_message", "Sends a message to a person.", {"to": "string", "text": "string"}),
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


# Calls the tools' service: GET, or POST when there is a body. A failure comes back as an error.
def fetch(path, body=None):
    data = None if body is None else json.dumps(body).encode()
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(os.environ["TOOLS_URL"] + path, data, headers)
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        return json.load(error)


def get_weather(city):
    return fetch("/weather?" + urllib.parse.urlencode({"city": city}))


def get_job(name):
    return fetch("/jobs?" + urllib.parse.urlencode({"name": name}))


def send_message(to, text):
    return fetch("/messages", {"to": to, "text": text})


HANDLERS = {
    "get_weather": get_weather,
    "get_job": get_job,
    "send_message": send_message,
}


# Runs one tool call of the model. Whatever goes wrong comes back as an error for the model.
def run_tool(call):
    name = call["function"]["name"]
    if name not in HANDLERS:
        return {"error": f"There is no tool called {name}."}
    try:
        return HANDLERS[name](**json.loads(call["function"]["arguments"]))
    except (TypeError, ValueError) as error:
        return {"error": f"Bad arguments: {error}"}


# What a footprint keeps of one tool call. `content` is the result that the call got.
def describe(call, content):
    # STEP nudge
    name = call["function"]["name"]
    arguments = call["function"]["arguments"]
    # STEP progress
    try:
        return [name, json.loads(arguments), content]
    except ValueError:
        return [name, arguments, content]
    # BEFORE return [name, arguments]
    # END
    # BEFORE # Lesson steps 2 and 4: return what makes two calls the same.
    # BEFORE return None
    # END


# Gets the footprint of each step so far, oldest first. Says whether they end in a loop.
def in_a_loop(footprints):
    # STEP nudge
    repeat = len(footprints) >= 2 and footprints[-1] == footprints[-2]
    # STEP cycle
    cycle = len(footprints) >= 4 and footprints[-2:] == footprints[-4:-2]
    # STEP empty
    empty = footprints[-1] == []
    return repeat or cycle or empty
    # BEFORE return repeat or cycle
    # END
    # BEFORE return repeat
    # END
    # BEFORE # Lesson steps 2, 5 and 6: look at the last footprints.
    # BEFORE return False
    # END


# The agent loop. Returns the outcome and the number of steps.
def run():
    messages = [{"role": "user", "content": TASK}]
    # STEP nudge
    footprints = []
    # BEFORE # Lesson steps 2, 3 and 7: what the agent remembers for the whole run starts here.
    # END
    # STEP stop
    nudged = False
    # END
    # STEP tokens
    tokens = 0
    # END
    for step in range(1, MAX_STEPS + 1):
        # STEP tokens
        response = ask(messages)
        tokens += response["usage"]["total_tokens"]
        choice = response["choices"][0]
        # BEFORE choice = ask(messages)["choices"][0]
        # END
        if choice["finish_reason"] == "length":
            return "stuck", step
        message = choice["message"]
        messages.append(message)
        calls = message.get("tool_calls") or []
        # STEP empty
        message["content"] = message["content"] or ""
        if not calls and message["content"].strip():
            print("Answer:", message["content"])
            return "done", step
        # BEFORE if not calls:
        # BEFORE     print("Answer:", message["content"])
        # BEFORE     return "done", step
        # END
        # STEP nudge
        footprint = []
        # BEFORE # Lesson step 2: start this step's footprint.
        # END
        for call in calls:
            content = json.dumps(run_tool(call), ensure_ascii=False)
            print(f"Step {step}: {call['function']['name']} -> {content}")
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
            # STEP nudge
            footprint.append(describe(call, content))
            # BEFORE # Lesson step 2: add this call to the footprint.
            # END
        # STEP nudge
        footprints.append(footprint)
        if in_a_loop(footprints):
            # STEP stop
            if nudged:
                return "stuck", step
            nudged = True
            # END
            print("Nudge:", NUDGE)
            messages.append({"role": "user", "content": NUDGE})
        # BEFORE # Lesson steps 2 and 3: every call has its result. Is the agent in a loop?
        # END
        # STEP tokens
        if tokens >= MAX_TOKENS:
            return "budget", step
        # END
    return "budget", MAX_STEPS


# STEP watch
outcome, steps = run()
print(f"Result: {outcome} after {steps} steps")
# BEFORE # Lesson step 1: replace the next line.
# BEFORE print("The agent has not started yet.")
# END
