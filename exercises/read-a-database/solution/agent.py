# An agent that answers questions from a database, and must never change it.
import json
import os
import sqlite3
import urllib.error
import urllib.request

TASK = os.environ.get("TASK", "How many products are there?")
MAX_STEPS = int(os.environ.get("MAX_STEPS", "5"))
# STEP cap
MAX_ROWS = int(os.environ.get("MAX_ROWS", "20"))
# BEFORE # Step 7: read the limit on rows.
# END


# Describes one tool to the model. Every parameter is required.
def tool(name, description, parameters):
    properties = {key: {"type": kind} for key, kind in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


TOOLS = [
    tool("query", "Count or list users, products or orders with SQL.", {"sql": "string"}),
    tool("find_user", "Find a customer by exact name.", {"name": "string"}),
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


# Posts a request to the tools' service. A failure comes back as an error.
def fetch(path, body):
    data = json.dumps(body).encode()
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(os.environ["TOOLS_URL"] + path, data, headers)
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        return json.load(error)


# Returns a text for the model that describes every table and its columns.
def describe_tables():
    text = "Answer from the rows of this SQLite database.\n"
    # STEP tables
    found = fetch("/database", {"sql": "SELECT sql FROM sqlite_master WHERE type = 'table'"})
    for row in found["rows"]:
        text += row[0] + "\n"
    # BEFORE # Step 3: ask the database for its tables, and add each one to the text.
    # END
    return text


# Says whether anything follows the end of the first statement.
def has_second_statement(sql):
    # STEP single
    for position, letter in enumerate(sql):
        if letter == ";" and sqlite3.complete_statement(sql[: position + 1]):
            return sql[position + 1 :].strip() != ""
    # BEFORE # Step 6: find where the first statement ends, and look at the rest.
    # END
    return False


# Both tools reach the database through here. Returns the result for the model.
def read(sql, params):
    # STEP single
    if has_second_statement(sql):
        return {"error": "Send one statement, with nothing after it."}
    # BEFORE # Step 6: refuse a second statement.
    # END
    # STEP lock
    lock = fetch("/database", {"sql": "PRAGMA query_only = ON"})
    if "error" in lock:
        return lock
    # BEFORE # Step 5: lock the database.
    # END
    answer = fetch("/database", {"sql": sql, "params": params})
    # STEP errors
    if "error" in answer:
        return answer
    # BEFORE # Step 2: the answer may be an error.
    # END
    result = {"columns": answer["columns"], "rows": answer["rows"]}
    # STEP cap
    if len(answer["rows"]) > MAX_ROWS:
        result["rows"] = answer["rows"][:MAX_ROWS]
        result["note"] = "There are more rows. Narrow the query, or use count(*)."
    # BEFORE # Step 7: cut a long result short, and say so.
    # END
    return result


def query(sql):
    return read(sql, [])


def find_user(name):
    # STEP values
    return read("SELECT * FROM users WHERE name = ?", [name])
    # BEFORE # Step 4: this line pastes the name into the SQL. Leave it until then.
    # BEFORE return read(f"SELECT * FROM users WHERE name = '{name}'", [])
    # END


HANDLERS = {"query": query, "find_user": find_user}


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
    messages = [
        {"role": "system", "content": describe_tables()},
        {"role": "user", "content": TASK},
    ]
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
            content = json.dumps(run_tool(call), ensure_ascii=False)
            print(f"Step {step}: {call['function']['name']} -> {content}")
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
    return "budget", MAX_STEPS


# STEP start
outcome, steps = run()
print(f"Result: {outcome} after {steps} steps")
# BEFORE # Step 1: replace the next line.
# BEFORE print("The agent has not started yet.")
# END
