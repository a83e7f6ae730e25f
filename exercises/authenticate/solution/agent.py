# An agent that reads and pays invoices, keeps its secrets, and knows when to stop.
import json
import os
import urllib.error
import urllib.parse
import urllib.request

TASK = os.environ.get("TASK", "List the invoices.")
MAX_STEPS = int(os.environ.get("MAX_STEPS", "5"))
CLIENT_ID = os.environ["CLIENT_ID"]
CLIENT_SECRET = os.environ["CLIENT_SECRET"]  # no default: a secret never goes in the code

TOKENS = {}  # for each scope, the token in use
SECRETS = [CLIENT_SECRET]  # what neither the model nor the output may show


# The token server gave no token.
class TokenError(Exception):
    pass


# The agent cannot go on.
class StuckError(Exception):
    pass


# Describes one tool to the model. Every parameter is required.
def tool(name, description, parameters):
    properties = {key: {"type": kind} for key, kind in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


TOOLS = [
    tool("list_invoices", "List the invoices.", {}),
    tool("pay_invoice", "Pay one invoice, by its number.", {"invoice": "integer"}),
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


# Sends one request: GET, or POST when there is data. Returns the status and the answer.
def send(path, data, headers):
    request = urllib.request.Request(os.environ["TOOLS_URL"] + path, data, headers)
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


# Returns a token for a scope, or raises TokenError.
def get_token(scope):
    # STEP reuse
    if scope in TOKENS:
        return TOKENS[scope]
    # END
    # STEP token
    form = {
        "grant_type": "client_credentials",
        "client_id": CLIENT_ID,
        "client_secret": CLIENT_SECRET,
        # STEP scope
        "scope": scope,
        # END
    }
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    status, answer = send("/oauth/token", urllib.parse.urlencode(form).encode(), headers)
    if status != 200:
        raise TokenError(answer)
    token = answer["access_token"]
    # STEP reuse
    TOKENS[scope] = token
    # END
    # STEP hide
    SECRETS.append(token)
    # END
    return token
    # BEFORE # Step 2: the secret is not a token. Exchange it for one. Steps 3, 4 and 7 add to this.
    # BEFORE return CLIENT_SECRET
    # END


# Sends one request with a token in it. Returns the status and the answer.
def send_with_token(path, scope, body):
    data = None if body is None else json.dumps(body).encode()
    headers = {"Content-Type": "application/json", "Authorization": "Bearer " + get_token(scope)}
    return send(path, data, headers)


# Calls the tools' service: GET, or POST when there is a body. A failure comes back as an error.
def fetch(path, scope, body=None):
    status, answer = send_with_token(path, scope, body)
    # STEP refresh
    if status == 401:
        del TOKENS[scope]
        status, answer = send_with_token(path, scope, body)
        # STEP stop
        if status == 401:
            raise StuckError(answer)
        # END
    # BEFORE # Steps 5 and 6: look at the status here.
    # END
    return answer


def list_invoices():
    # STEP scope
    return fetch("/invoices", "invoices:read")
    # BEFORE return fetch("/invoices", "")  # Step 3: name the scope.
    # END


def pay_invoice(invoice):
    # STEP scope
    return fetch("/payments", "invoices:write", {"invoice": invoice})
    # BEFORE return fetch("/payments", "", {"invoice": invoice})  # Step 3: name the scope.
    # END


HANDLERS = {"list_invoices": list_invoices, "pay_invoice": pay_invoice}


# Returns the text with every secret covered up.
def hide(text):
    # STEP hide
    for secret in SECRETS:
        text = text.replace(secret, "[hidden]")
    # BEFORE # Step 7: cover each secret here, and call this function from run.
    # END
    return text


# Runs one tool call of the model. Whatever goes wrong comes back as an error for the model.
def run_tool(call):
    name = call["function"]["name"]
    if name not in HANDLERS:
        return {"error": f"There is no tool called {name}."}
    try:
        return HANDLERS[name](**json.loads(call["function"]["arguments"]))
    except (TypeError, ValueError) as error:
        return {"error": f"Bad arguments: {error}"}
    except TokenError as error:
        return {"error": f"No token: {error}"}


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
            # STEP stop
            try:
                content = json.dumps(run_tool(call), ensure_ascii=False)
            except StuckError as error:
                # STEP hide
                print("A new token was refused too:", hide(str(error)))
                # BEFORE print("A new token was refused too:", error)
                # END
                return "stuck", step
            # BEFORE # Step 6: end the run if the next line raises StuckError.
            # BEFORE content = json.dumps(run_tool(call), ensure_ascii=False)
            # END
            # STEP hide
            content = hide(content)
            # END
            print(f"Step {step}: {call['function']['name']} -> {content}")
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
    return "budget", MAX_STEPS


# STEP start
outcome, steps = run()
print(f"Result: {outcome} after {steps} steps")
# BEFORE # Step 1: start the agent here.
# END
