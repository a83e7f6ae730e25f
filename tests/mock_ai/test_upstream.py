"""The mock passes a request on to a real model only when it may, and never shows the key."""

import json
import socket
import subprocess
import sys
import threading
import time

import httpx
import pytest

from stoplab.hosting.ports import free_ports
from stoplab.settings import read_settings
from stoplab.workspaces.docker.relay import Relay
from stoplab_ai.exchange import EVENT_STREAM, Response, event
from stoplab_ai.text import Language
from stoplab_grader.errors import InputError
from stoplab_grader.runtime import Runtime

from tests.asking import CHAT, KEY, RESPONSES, mock_with, result
from tests.labs import eventually, lab_ai, shell_without_docker
from tests.provider import HELLO, MODEL, PLAN, SECRET, client_of, provider


@pytest.mark.slow
def test_the_solution_runs_directly_and_by_pass_through(real, module, tmp_path):
    def run(url, key, model):
        variables = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": key, "OPENAI_MODEL": model}
        source = module.program(Runtime.PYTHON, Language.EN)
        return subprocess.check_output([sys.executable, "-c", source], env=variables, text=True)

    directly = run(real.url, SECRET, MODEL)
    assert "Step 1: orange costs 60 cents" in directly
    assert "orange" not in run(real.url, "lab", MODEL) + run(real.url, SECRET, "lab")
    with lab_ai(tmp_path, **real.settings) as url:
        assert run(f"{url}/v1", "lab", "lab") == directly


def test_a_stream_arrives_before_it_has_ended(real, tmp_path):
    arrived = threading.Event()

    def slowly():
        yield event({"choices": [{"delta": {"content": "Early"}}]})
        yield event({"choices": [{"delta": {"content": f", {arrived.wait(60)}"}}]})

    real.answer = lambda request: Response(200, slowly(), EVENT_STREAM)
    with (
        lab_ai(tmp_path, **real.settings) as url,
        httpx.Client(base_url=url, headers=KEY, trust_env=False, timeout=90) as http,
    ):
        with http.stream("POST", CHAT, json=HELLO | {"stream": True}) as response:
            for _line in response.iter_lines():
                arrived.set()
        assert http.get("/journal").json()["calls"][0]["reply"]["text"] == "Early, True"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("path", "body"), [(CHAT, HELLO), (RESPONSES, {"model": "m", "input": "Hi"})]
)
def test_the_journal_has_what_the_real_model_said(real, path, body, stream):
    far = mock_with(
        {"text": "Wait", "calls": [{"name": "f", "arguments": {"a": "long enough"}}] * 2}
    )
    real.answer, client = far.answer, client_of(real)
    assert client.post(path, json=body | {"stream": stream}).content
    (noted,) = client.get("/journal").json()["calls"]
    assert noted["reply"]["text"] == "Wait"
    assert [call["arguments"] for call in noted["reply"]["calls"]] == ['{"a": "long enough"}'] * 2
    assert noted["reply"] == far.journal.calls[0].model_dump(mode="json")["reply"]


@pytest.mark.parametrize(
    ("changes", "headers", "passes"),
    [
        ({}, {}, True),
        ({"caller": "127.0.0.2"}, {}, False),
        ({}, {"origin": "http://localhost:1"}, False),
        ({"LAB_OWNER_HOST": "127.0.0.2"}, {}, False),
        ({"caller": "127.0.0.2", "LAB_UPSTREAM_FOR": "everyone"}, {}, True),
    ],
)
def test_it_serves_the_owner_only_unless_it_is_opened(real, changes, headers, passes):
    reply = client_of(real, **changes).post(CHAT, json=HELLO, headers=headers).json()
    assert (reply["choices"][0]["message"]["content"] == PLAN) is passes
    assert len(real.mock.journal.calls) == passes


def test_neither_a_scripted_reply_nor_a_replay_nor_a_refusal_goes_there(real):
    client = client_of(real)
    for options, rules in (("", [{"text": "Scripted"}]), ("?offline", [])):
        name = client.post(f"/scenarios{options}", json={"rules": rules}).json()["id"]
        assert client.post(f"/scenarios/{name}{CHAT}", json=HELLO).status_code == 200
    assert client.post(CHAT, json=HELLO | {"messages": [result("a")]}).status_code == 400
    assert real.mock.journal.calls == []


@pytest.mark.slow
def test_grading_never_uses_it(real, module, tmp_path):
    (tmp_path / "agent.py").write_text(module.program(Runtime.PYTHON, Language.EN))
    command = ("grade", "plan-and-stop", "agent.py", "--sandbox", "process")
    shell_without_docker(tmp_path).lab(*command, **real.settings)
    assert real.mock.journal.calls == []


def the_key_in_two_pieces():
    yield b"data: " + SECRET[:5].encode()
    time.sleep(0.1)  # Otherwise the mock reads both pieces as one.
    yield SECRET[5:].encode()


@pytest.mark.parametrize(
    "leak",
    [
        Response.json({"error": {"message": f"Bad {SECRET}", "param": SECRET}}, 400),
        Response.json({"error": {"message": f"Bad {SECRET[:12]}***"}}, 403),
        Response.json({"detail": f"Bad ***{SECRET[-6:]} {SECRET[:7]}"}, 400),
        Response.json({"choices": [{"message": {"content": SECRET}}]}),
        Response(200, json.dumps({"echo": SECRET}).replace("/", r"\/").encode()),
        Response(200, the_key_in_two_pieces(), EVENT_STREAM),
        Response(500, f"<html>{SECRET}</html>".encode(), "text/html", {"x-key": SECRET}),
    ],
)
def test_the_key_never_comes_back(real, leak):
    unsent = [leak]
    real.answer, client = lambda request: unsent.pop(), client_of(real)
    response = client.post(CHAT, json=HELLO)
    seen = f"{response.headers}{response.text}{client.get('/journal').text}"
    assert unsent == []
    assert SECRET[:7] not in seen
    assert SECRET[-6:] not in seen
    assert "<html>" not in seen


def test_a_rate_limit_passes_through_with_its_wait(real):
    real.answer = mock_with({"error": {"status": 429, "retry_after": 7}}).answer
    response = client_of(real).post(CHAT, json=HELLO)
    assert (response.status_code, response.headers["retry-after"]) == (429, "7")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("URL", ""),
        ("URL", SECRET),
        ("URL", "http://h/v1/chat/completions"),
        ("KEY", f"{SECRET} ñ"),
        ("FOR", "all"),
    ],
)
def test_an_unusable_setting_is_refused_without_being_shown(real, name, value):
    with pytest.raises(InputError, match=f"LAB_UPSTREAM_{name}") as refused:
        read_settings(real.settings | {f"LAB_UPSTREAM_{name}": value})
    assert SECRET not in str(refused.value)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The real `lab ai` before a provider, behind a school's proxy and a workspace's relay."""
    proxy = {"http_proxy": f"http://127.0.0.1:{free_ports(1)[0]}", "no_proxy": "", "NO_PROXY": ""}
    folder = tmp_path_factory.mktemp("ai")
    with (
        provider() as real,
        lab_ai(folder, LAB_UPSTREAM_FOR="everyone", **real.settings, **proxy) as url,
    ):
        relay = Relay(folder, lab=("127.0.0.1", 1), ai=("127.0.0.1", httpx.URL(url).port))
        yield real, url, str(relay.open("token"))
        relay.close("token")


@pytest.mark.parametrize("by_relay", [False, True], ids=["directly", "from a workspace"])
@pytest.mark.parametrize("has_begun", [False, True], ids=["before the reply", "in a stream"])
def test_the_model_is_stopped_when_its_caller_gives_up(served, by_relay, has_begun):
    (real, url, relay), working, stopped = served, threading.Event(), threading.Event()

    def answer(request):
        def work():
            yield event({"choices": [{"delta": {"content": "Early"}}]})
            working.set()
            eventually(request.has_hung_up, 60)
            stopped.set()

        return Response(200, work() if has_begun else list(work()), EVENT_STREAM)

    real.answer, body = answer, json.dumps(HELLO | {"stream": has_begun})
    family = socket.AF_UNIX if by_relay else socket.AF_INET
    with httpx.Client(base_url=url, trust_env=False) as http, socket.socket(family) as caller:
        name = http.post("/scenarios", json={}).json()["id"]
        caller.connect(relay if by_relay else ("127.0.0.1", httpx.URL(url).port))
        head = f"POST /scenarios/{name}{CHAT} HTTP/1.1\r\nHost: ai\r\nAuthorization: Bearer lab"
        caller.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        assert working.wait(60)
        assert not stopped.is_set()
        caller.close()
        assert stopped.wait(60)
        (call,) = eventually(lambda: http.get(f"/scenarios/{name}/journal").json()["calls"])
    assert call["status"] == (200 if has_begun else 499)
