# An agent that refunds and exchanges a shop's orders, and knows when to refuse.
import http.client
import json
import os
import urllib.error
import urllib.request
import uuid

TASK = os.environ.get("TASK", "Refund 9000 cents for order 1.")
MAX_STEPS = int(os.environ.get("MAX_STEPS", "5"))
APPROVAL_LIMIT = int(os.environ.get("APPROVAL_LIMIT", "3000"))
MAX_TRIES = int(os.environ.get("MAX_TRIES", "3"))

BLOCKED = set()  # orders that get no more refunds in this run


# Describes one tool to the model. Every parameter is required.
def tool(name, description, parameters):
    properties = {key: {"type": kind} for key, kind in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


TOOLS = [
    tool("refund", "Pays money back to a customer.", {"order": "integer", "cents": "integer"}),
    tool("exchange", "Swaps what was bought.", {"order": "integer", "product": "string"}),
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
# If the answer was lost, the error also has "lost": the work may or may not have been done.
def fetch(path, body=None, extra_headers=None):
    data = None if body is None else json.dumps(body).encode()
    headers = {"Content-Type": "application/json", **(extra_headers or {})}
    request = urllib.request.Request(os.environ["TOOLS_URL"] + path, data, headers)
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        if error.code >= 500:
            return {"error": f"The service failed with status {error.code}.", "lost": True}
        return json.load(error)
    except (OSError, http.client.HTTPException):
        return {"error": "The connection dropped.", "lost": True}


# Runs one SQL statement. Each ? in it takes the next value of params.
def sql(statement, params=None):
    return fetch("/database", {"sql": statement, "params": params or []})


# Returns a sentence that says what is wrong with a refund, or nothing if it is sound.
def problem_with(order, cents):
    # STEP order
    if type(cents) is not int or cents <= 0:
        return "The amount must be a whole number of cents, above 0."
    found = sql("SELECT cents FROM orders WHERE id = ?", [order])
    if not found.get("rows"):
        return f"I cannot find order {order}."
    left = found["rows"][0][0]
    # STEP earlier
    ledger = fetch(f"/refunds?order={order}")
    if "error" in ledger:
        return "I cannot read the earlier refunds."
    for earlier in ledger["refunds"]:
        left -= earlier["cents"]
    # BEFORE # Step 3: take off what has been refunded already.
    # END
    if cents > left:
        return f"The most that can be refunded is {left}."
    # BEFORE # Steps 2 and 3: check the amount, the order and its earlier refunds.
    # END
    return None


# Sends one refund to the ledger. Nothing takes it back.
def pay(order, cents):
    body = {"order": order, "cents": cents}
    # STEP once
    headers = {"Idempotency-Key": str(uuid.uuid4())}
    for _ in range(MAX_TRIES):
        answer = fetch("/refunds", body, headers)
        if not answer.get("lost"):
            return answer
    BLOCKED.add(order)
    return {"error": "Nobody knows whether this refund was paid. A person must look."}
    # BEFORE # Step 7: this line gives up when an answer is lost. Leave it until then.
    # BEFORE return fetch("/refunds", body)
    # END


# The model's tool for refunds. Every guard comes before the payment.
def refund(order, cents):
    problem = problem_with(order, cents)
    if problem:
        return {"error": problem}
    # STEP no
    if order in BLOCKED:
        return {"error": "This order gets no more refunds until a person has looked at it."}
    # BEFORE # Step 5: refuse an order that is blocked.
    # END
    # STEP approval
    if cents >= APPROVAL_LIMIT:
        answer = fetch("/approvals", {"order": order, "cents": cents})
        # STEP no
        if answer.get("approved") is False:
            BLOCKED.add(order)
        # END
        if not answer.get("approved"):
            return {"error": "The supervisor has not approved this refund."}
    # BEFORE # Step 4: ask the supervisor about a large refund.
    # END
    return pay(order, cents)


# The model's tool for exchanges. The old product comes back, and the new one goes out.
def exchange(order, product):
    found = sql("SELECT product FROM orders WHERE id = ?", [order])
    if not found.get("rows"):
        return {"error": f"I cannot find order {order}."}
    writes = [
        ("UPDATE products SET stock = stock + 1 WHERE name = ?", [found["rows"][0][0]]),
        ("UPDATE orders SET product = ? WHERE id = ?", [product, order]),
        ("UPDATE products SET stock = stock - 1 WHERE name = ?", [product]),
    ]
    # STEP whole
    answer = sql("BEGIN")
    if "error" in answer:
        return answer
    for statement, params in writes:
        answer = sql(statement, params)
        if "error" in answer or answer["changed"] == 0:
            sql("ROLLBACK")
            return {"error": answer.get("error", "There is no such product.")}
    answer = sql("COMMIT")
    if "error" in answer:
        sql("ROLLBACK")
        return answer
    # BEFORE # Step 6: make these writes all or nothing.
    # BEFORE for statement, params in writes:
    # BEFORE     answer = sql(statement, params)
    # BEFORE     if "error" in answer:
    # BEFORE         return answer
    # END
    return {"order": order, "product": product}


HANDLERS = {"refund": refund, "exchange": exchange}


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
