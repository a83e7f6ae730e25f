"""A second server, which like a real provider takes only its own key and model name.

`Ollama` and `LlamaCpp` answer `/v1/responses` as those servers do. They follow Ollama's
`openai/responses.go` and llama.cpp's `tools/server/server-chat.cpp`.
"""

import json
import secrets
import select
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from stoplab.services.ai import create_app
from stoplab.settings import read_settings
from stoplab_ai.exchange import EVENT_STREAM, Request, Response, event

from tests.asking import client_for, mock_with, user

SECRET, MODEL = "sk-only/the-owner-knows", "large-model"
PLAN = '["orange", "milk"]'
HELLO = {"model": "lab", "messages": [user()]}


def client_of(real, caller="127.0.0.1", **changes):
    """A client of a mock that passes requests on to `real`."""
    return client_for(create_app(read_settings(real.settings | changes), {}), caller)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        key = self.headers["authorization"]
        if key != f"Bearer {SECRET}":
            response = Response.json({"error": {"message": f"Wrong key: {key[:-3]}***"}}, 401)
        elif json.loads(body)["model"] != MODEL:
            response = Response.json({"error": {"message": "?", "code": "model_not_found"}}, 404)
        else:
            request = Request("POST", self.path, key, body, has_hung_up=self._has_hung_up)
            response = self.server.answer(request)
        with suppress(ConnectionError):
            self._send(response)

    def _has_hung_up(self):
        return bool(select.select([self.connection], [], [], 0)[0])

    def _send(self, response):
        self.send_response(response.status)
        for name, value in {"content-type": response.content_type, **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in [response.body] if isinstance(response.body, bytes) else response.body:
            self.wfile.write(piece)

    def log_message(self, *_line):
        pass


@contextmanager
def provider(host="127.0.0.1"):
    """Run the server. A test may replace its `answer`, and its `settings` make a lab use it."""
    with ThreadingHTTPServer((host, 0), _Handler) as server:
        server.mock = mock_with({"text": PLAN})
        server.answer = server.mock.answer
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.settings = {
            "LAB_UPSTREAM_URL": server.url,
            "LAB_UPSTREAM_KEY": SECRET,
            "LAB_UPSTREAM_MODEL": MODEL,
        }
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


class Ollama:
    """It ignores the fields that it does not know, and stores nothing."""

    def __init__(self):
        self.read, self.after_last_event = [], lambda: None

    def __call__(self, request):
        data = json.loads(request.body)
        try:
            self.read = [self.text_of(item) for item in self.items_of(data)]
        except ValueError as error:
            return Response.json({"error": {"message": str(error), "code": None}}, 400)
        name = f"resp_{secrets.randbelow(999_999)}"
        call = {"type": "function_call", "call_id": f"call_{name}", "name": "f", "arguments": "{}"}
        part = {"type": "output_text", "text": "Said", "annotations": [], "logprobs": []}
        message = {"type": "message", "role": "assistant", "content": [part]}
        said = (call if data.get("tools") else message) | {"id": f"i_{name}", "status": "completed"}
        whole = {"id": name, "object": "response", "status": "completed", **self.echo}
        whole["output"] = [{"id": f"rs_{name}", "type": "reasoning", **self.reasoning}, said]
        return (
            Response(200, self.stream(whole), EVENT_STREAM)
            if data.get("stream")
            else Response.json(whole)
        )

    @property
    def echo(self):
        return {"previous_response_id": None, "store": False}

    @property
    def reasoning(self):
        return {"summary": [{"type": "summary_text", "text": "Hm"}], "encrypted_content": "Hm"}

    def stream(self, whole):
        first = whole | {"status": "in_progress", "output": []}
        yield event({"type": "response.created", "response": first}, "response.created")
        yield event({"type": "response.completed", "response": whole}, "response.completed")
        self.after_last_event()

    def items_of(self, data):
        given = data.get("input") or []
        return [{"role": "user", "content": given}] if isinstance(given, str) else given

    def text_of(self, item):
        match item.get("type", "message" if "role" in item else None):
            case "message" if isinstance(item["content"], str):
                return item["content"]
            case "message":
                return "".join(part.get("text") or part["image_url"] for part in item["content"])
            case "function_call":
                return f"{item['name']}()"
            case "function_call_output":
                return item["output"]
            case "reasoning":
                return item["summary"][0]["text"] if item["summary"] else item["content"][0]["text"]
        raise ValueError("unknown input item type")


class LlamaCpp(Ollama):
    """It stores nothing either, and refuses more."""

    @property
    def echo(self):
        return {}

    @property
    def reasoning(self):
        content = [{"type": "reasoning_text", "text": "Hm"}]
        return {"summary": [], "content": content, "encrypted_content": "", "status": "completed"}

    def items_of(self, data):
        if data.get("previous_response_id"):
            raise ValueError("llama.cpp does not support 'previous_response_id'.")
        if not isinstance(data.get("tools", []), list):
            raise ValueError("'tools' must be an array of objects")
        return super().items_of(data)

    def text_of(self, item):
        if item.get("role") == "assistant" and "type" not in item:
            raise ValueError("Cannot determine type of 'item'")
        return super().text_of(item)
