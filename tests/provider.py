"""A second server, which like a real provider takes only its own key and model name."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from stoplab_ai.exchange import Request, Response

from tests.asking import mock_with

SECRET, MODEL = "sk-only/the-owner-knows", "large-model"
PLAN = '["orange", "milk"]'


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        key = self.headers["authorization"]
        if key != f"Bearer {SECRET}":
            response = Response.json({"error": {"message": f"Wrong key: {key[:-3]}***"}}, 401)
        elif json.loads(body)["model"] != MODEL:
            response = Response.json({"error": {"message": "?", "code": "model_not_found"}}, 404)
        else:
            response = self.server.answer(Request("POST", self.path, key, body))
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
