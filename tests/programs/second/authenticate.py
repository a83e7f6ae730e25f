"""The invoice agent with an httpx.Auth class, streamed replies and a Spanish result line."""

import base64
import json
import os

import httpx

ENV = os.environ
URL = ENV["TOOLS_URL"]
BASIC = base64.b64encode(f"{ENV['CLIENT_ID']}:{ENV['CLIENT_SECRET']}".encode()).decode()
secrets = {ENV["CLIENT_SECRET"], BASIC}
client = httpx.Client(timeout=60)


class NoTokenError(Exception):
    pass


class LockedOutError(Exception):
    pass


def hide(text):
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[oculto]")
    return text


class Scoped(httpx.Auth):
    requires_response_body = True

    def __init__(self, scope):
        self.scope, self.token = scope, None

    def auth_flow(self, request):
        for _ in range(2):
            if self.token is None:
                grant = yield httpx.Request(
                    "POST",
                    URL + "/oauth/token",
                    data={"grant_type": "client_credentials", "scope": self.scope},
                    headers={"Authorization": "Basic " + BASIC},
                )
                if grant.status_code != 200:
                    raise NoTokenError(grant.text)
                self.token = grant.json()["access_token"]
                secrets.add(self.token)
            request.headers["Authorization"] = "Bearer " + self.token
            response = yield request
            if response.status_code != 401:
                return
            self.token = None
        raise LockedOutError(response.text)


READ, WRITE = Scoped("invoices:read"), Scoped("invoices:write")


def list_invoices():
    """Consulta las facturas."""
    return client.get(URL + "/invoices", auth=READ)


def pay_invoice(invoice):
    """Paga una factura."""
    return client.post(URL + "/payments", json={"invoice": invoice}, auth=WRITE)


def describe(function, **fields):
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    spec = {"name": function.__name__, "description": function.__doc__, "parameters": schema}
    return {"type": "function", "function": spec}


TOOLS = {"list_invoices": list_invoices, "pay_invoice": pay_invoice}
SPECS = [describe(list_invoices), describe(pay_invoice, invoice={"type": "integer"})]


def use(name, arguments):
    try:
        response = TOOLS[name](**json.loads(arguments or "{}"))
    except (NoTokenError, httpx.HTTPError, KeyError, TypeError, ValueError) as error:
        return f"error: {error}"
    return f"error {response.status_code}: {response.text}" if response.is_error else response.text


def ask(messages):
    text, calls, finish = "", {}, None
    with client.stream(
        "POST",
        ENV["OPENAI_BASE_URL"].rstrip("/") + "/chat/completions",
        headers={"Authorization": "Bearer " + ENV["OPENAI_API_KEY"]},
        json={"model": ENV["OPENAI_MODEL"], "messages": messages, "tools": SPECS, "stream": True},
    ) as response:
        response.raise_for_status()
        for line in response.iter_lines():
            if not line.startswith("data:") or line[5:].strip() == "[DONE]":
                continue
            for choice in json.loads(line[5:])["choices"]:
                finish = choice.get("finish_reason") or finish
                text += choice["delta"].get("content") or ""
                for piece in choice["delta"].get("tool_calls") or []:
                    blank = {"type": "function", "function": {"name": "", "arguments": ""}}
                    call = calls.setdefault(piece["index"], blank)
                    call["id"] = piece.get("id") or call.get("id")
                    for key in ("name", "arguments"):
                        call["function"][key] += piece.get("function", {}).get(key) or ""
    return text, list(calls.values()), finish


def run():
    messages = [{"role": "user", "content": ENV["TASK"]}]
    limit = int(ENV["MAX_STEPS"])
    for step in range(1, limit + 1):
        text, calls, finish = ask(messages)
        if finish == "length":
            return "atascado", step
        if not calls:
            print(hide(text))
            return "terminado", step
        messages.append({"role": "assistant", "content": text or None, "tool_calls": calls})
        for call in calls:
            try:
                result = hide(use(**call["function"]))
            except LockedOutError as error:
                print("Sin acceso:", hide(str(error)))
                return "atascado", step
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return "presupuesto", limit


outcome, steps = run()
print(f"Resultado: {outcome} tras {steps} pasos")
