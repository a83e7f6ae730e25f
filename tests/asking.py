"""Short ways to write requests to the mock, and to have them answered without a server."""

import json

import httpx

from stoplab_ai.exchange import Request
from stoplab_ai.mock import Mock
from stoplab_ai.scenario import Scenario

CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"
KEY = {"Authorization": "Bearer lab"}


def user(text="Hi"):
    return {"role": "user", "content": text}


def asks_for(*ids, arguments="{}"):
    function = {"name": "f", "arguments": arguments}
    calls = [{"id": name, "type": "function", "function": function} for name in ids]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def result(call, content="x"):
    return {"role": "tool", "tool_call_id": call, "content": content}


def function(name, description="", /, **properties):
    """Return a tool's signature. Each property is required, and is a schema or a type's name."""
    properties = {k: {"type": v} if isinstance(v, str) else v for k, v in properties.items()}
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "description": description, "parameters": parameters}


def chat_tool(signature):
    return {"type": "function", "function": signature}


def flat_tool(signature):
    return {"type": "function", **signature}


WEATHER = function("get_weather", "Fetch the current weather for a city.", city="string")


def mock_with(*rules):
    return Mock(Scenario.model_validate({"rules": rules}))


def client_for(app, caller="127.0.0.1"):
    transport = httpx.WSGITransport(app, remote_addr=caller)
    return httpx.Client(transport=transport, base_url="http://ai", headers=KEY)


def send(path, body, mock=None):
    data = body if isinstance(body, bytes) else json.dumps({"model": "lab", **body}).encode()
    return (mock or mock_with()).answer(Request("POST", path, "Bearer lab", data))


def said(*messages, mock=None, **fields):
    """Ask for a chat completion, and return its first choice."""
    response = send(CHAT, {"messages": messages, **fields}, mock)
    assert response.status == 200, response.body
    return json.loads(response.body)["choices"][0]
