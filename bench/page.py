"""A learner's lesson page. It makes the requests that the page's scripts make, with no browser."""

import json
import re
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import httpx
from simple_websocket import Client, ConnectionClosed

from stoplab_grader.runtime import Runtime

from bench.throwaway import Throwaway

T = TypeVar("T")
_CATCH_UP_SECONDS, _RETRY_SECONDS, _PATIENCE_SECONDS = 60, 1.5, 900


class Checked(NamedTuple):
    """A report's points, and the seconds from pressing Check until each thing had happened."""

    points: str
    stored: float
    first_news: float
    """The first failure had come, or else the report."""
    waited: float


class Page:
    def __init__(self, lab: Throwaway, code: str, name: str) -> None:
        """Join the class that has this code."""
        self._http = httpx.Client(base_url=lab.http.base_url, timeout=300, trust_env=False)
        self._terminal: Client | None = None
        self._closed = threading.Event()
        self._submit("/join", code=code, username=name, password="for the bench")

    def open(self, module: str, runtime: Runtime) -> None:
        """Begin a module, load its lesson and its file, and connect the terminal."""
        self._path, self._file = f"/modules/{module}", f"{module}/{runtime.entry}"
        self._submit(f"{self._path}/start", runtime=runtime)
        html = self.load()
        self._token = re.findall(r'data-csrf="(.+?)"', html)[0]
        self._stamps = json.loads(re.findall(r"data-stamps='(.+?)'", html)[0])
        seen = self._call("GET", "files", params={"path": self._file})
        self._version = seen["versions"][self._file]
        if not self._terminal:
            self._connect()
            threading.Thread(target=self._catch_up, daemon=True).start()

    def load(self) -> str:
        return _patiently(lambda: self._http.get(self._path).raise_for_status().text)

    def beat(self) -> None:
        self._call("GET", "presence")

    def save(self, source: str) -> None:
        saving = {"path": self._file, "text": source, "base": self._version}
        self._version = self._call("PUT", "files", json=saving)["version"]

    def check(self) -> Checked:
        began = time.monotonic()
        self._call("GET", "files", params={"path": self._file})
        program = {"program": self._file.partition("/")[2]}
        attempt = self._call("PUT", f"attempts/{uuid.uuid4()}", params=program)["attempt"]
        stored, failures = time.monotonic() - began, list[float]()
        while time.monotonic() - began < _PATIENCE_SECONDS:
            _patiently(lambda: self._follow(attempt, failures))
            now = self._refresh()
            if points := re.match(r"\d+ of \d+", now["summary"]):
                assert now["attempt"] == attempt
                ended = time.monotonic()
                return Checked(points[0], stored, min([*failures, ended]) - began, ended - began)
            if not now["is_waiting"]:  # Our error, after which the lab tries again by itself.
                time.sleep(_RETRY_SECONDS)
        raise TimeoutError(f"{attempt} was never marked")

    def type(self, keys: str, until: bytes) -> None:
        assert self._terminal
        self._terminal.send(json.dumps({"keys": keys}))
        seen = b""
        while until not in seen:
            seen += self._terminal.receive(300)

    def close(self) -> None:
        self._closed.set()
        if self._terminal:
            with suppress(ConnectionClosed, OSError):
                self._terminal.close()

    def _follow(self, attempt: str, failures: list[float]) -> None:
        """Read the attempt's events to their end, and note when its first failure came."""
        with self._http.stream("GET", f"{self._path}/attempts/{attempt}/events") as events:
            for line in events.raise_for_status().iter_lines():
                if line == "event: failure":
                    self._refresh()
                    failures.append(time.monotonic())

    def _refresh(self) -> dict[str, Any]:
        now = self._call("GET", "progress", params=self._stamps)
        self._stamps = now["stamps"]
        return now

    def _catch_up(self) -> None:
        while not self._closed.wait(_CATCH_UP_SECONDS):
            self._refresh()

    def _connect(self) -> None:
        cookie = "; ".join(f"{name}={value}" for name, value in self._http.cookies.items())
        headers = {"Origin": "http://127.0.0.1", "Cookie": cookie}  # Its Host has no port.
        url = self._http.base_url.copy_with(scheme="ws", path="/terminal")
        self._terminal = Client.connect(str(url), headers=headers)
        self._terminal.send(json.dumps({"size": [24, 80]}))
        self.type("", until=b"$ ")

    def _submit(self, path: str, **form: str) -> None:
        token = re.findall(r'"csrf_token" value="(.+?)"', self._http.get("/sign-in").text)[0]
        answer = self._http.post(path, data={"csrf_token": token, **form})
        assert answer.status_code == httpx.codes.SEE_OTHER, answer.text

    def _call(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        def once() -> dict[str, Any]:
            headers = {"Accept": "application/json", "X-CSRFToken": self._token}
            answer = self._http.request(method, f"{self._path}/{path}", headers=headers, **options)
            return dict(answer.raise_for_status().json())

        return _patiently(once)


def _patiently(request: Callable[[], T]) -> T:
    """Repeat a request for as long as the lab is out of reach, as a page does."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return request()
        except httpx.TransportError:
            if time.monotonic() > deadline:
                raise
            time.sleep(_RETRY_SECONDS)
