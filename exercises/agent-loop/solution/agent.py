# An agent that answers a question with tools, and knows when to stop.
import json
import os
import urllib.error
import urllib.parse
import urllib.request

TASK = os.environ.get("TASK", "What is the weather in Lima?")
MAX_STEPS = int(os.environ.get("MAX_STEPS", "5"))


# STEP menu
# Describes one tool to the model. Every parameter is required.
def tool(name, description, parameters):
    properties = {key: {"type": kind} for key, kind in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


TOOLS = [
    tool("get_weather", "The weather in a city.", {"city": "string"}),
    tool("query_database", "Runs SQL on the tables users, products and orders.", {"sql": "string"}),
]
# BEFORE # Step 2: describe the two tools in this list.
# BEFORE TOOLS = []
# END


# Sends the conversation to the model and returns its whole response.
def ask(messages):
    body = {"model": os.environ["OPENAI_MODEL"], "messages": messages}
    # Some providers refuse an empty list of tools.
    if TOOLS:
        body["tools"] = TOOLS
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


def query_database(sql):
    return fetch("/database", {"sql": sql})


# STEP act
HANDLERS = {"get_weather": get_weather, "query_database": query_database}
# BEFORE # Step 3: for each tool's name, the function that does its work.
# BEFORE HANDLERS = {}
# END


# Runs one tool call of the model. Whatever goes wrong comes back as an error for the model.
def run_tool(call):
    # STEP act
    name = call["function"]["name"]
    # STEP errors
    if name not in HANDLERS:
        return {"error": f"There is no tool called {name}."}
    try:
        return HANDLERS[name](**json.loads(call["function"]["arguments"]))
    except (TypeError, ValueError) as error:
        return {"error": f"Bad arguments: {error}"}
    # BEFORE return HANDLERS[name](**json.loads(call["function"]["arguments"]))
    # END
    # BEFORE # Step 3: run the tool that the call names. Step 5: deal with bad calls.
    # BEFORE return None
    # END


# The agent loop. Returns the outcome and the number of steps.
def run():
    messages = [{"role": "user", "content": TASK}]
    # STEP loop
    # STEP budget
    # BEFORE step = 0
    # BEFORE while True:
    # BEFORE     step += 1
    for step in range(1, MAX_STEPS + 1):
        # END
        choice = ask(messages)["choices"][0]
        # STEP cut
        if choice["finish_reason"] == "length":
            return "stuck", step
        # END
        message = choice["message"]
        messages.append(message)
        if not message.get("tool_calls"):
            print("Answer:", message["content"])
            return "done", step
        for call in message["tool_calls"]:
            content = json.dumps(run_tool(call), ensure_ascii=False)
            print(f"Step {step}: {call['function']['name']} -> {content}")
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
    # STEP budget
    return "budget", MAX_STEPS
    # END
    # BEFORE choice = ask(messages)["choices"][0]
    # BEFORE message = choice["message"]
    # END
    # STEP act
    # STEP loop
    # BEFORE messages.append(message)
    # BEFORE if not message.get("tool_calls"):
    # BEFORE     print("Answer:", message["content"])
    # BEFORE     return "done", 1
    # BEFORE call = message["tool_calls"][0]
    # BEFORE content = json.dumps(run_tool(call), ensure_ascii=False)
    # BEFORE messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
    # BEFORE print("Answer:", ask(messages)["choices"][0]["message"]["content"])
    # BEFORE return "done", 2
    # END
    # BEFORE # Steps 3 and 4: deal with the model's reply here.
    # BEFORE print("Answer:", message["content"])
    # BEFORE return "done", 1
    # END


# STEP start
outcome, steps = run()
print(f"Result: {outcome} after {steps} steps")
# BEFORE # Step 1: start the agent below this line.
# END
