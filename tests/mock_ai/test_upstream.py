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
from stoplab.services.ai import create_app
from stoplab.settings import read_settings
from stoplab.workspaces.docker.relay import Relay
from stoplab_ai.exchange import EVENT_STREAM, Response, event
from stoplab_ai.text import Language
from stoplab_ai.upstream_errors import unreachable
from stoplab_grader.errors import InputError
from stoplab_grader.runtime import Runtime

from tests.asking import CHAT, KEY, RESPONSES, client_for, mock_with, result, user
from tests.labs import eventually, lab_ai, shell_without_docker
from tests.provider import MODEL, PLAN, SECRET, LlamaCpp, Ollama, provider

HELLO = {"model": "lab", "messages": [user()]}


@pytest.fixture
def real():
    with provider() as server:
        yield server


def client_of(real, caller="127.0.0.1", **changes):
    app = create_app(read_settings(real.settings | changes), {})
    return client_for(app, caller)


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


@pytest.mark.parametrize(
    ("changes", "status", "advice"),
    [
        ({"LAB_UPSTREAM_KEY": "sk-mistyped"}, 502, "check LAB_UPSTREAM_KEY"),
        ({"LAB_UPSTREAM_MODEL": "small"}, 404, "The real model says"),
        ({"LAB_UPSTREAM_URL": f"http://127.0.0.1:{free_ports(1)[0]}/v1"}, 502, "it is running"),
    ],
    ids=["key", "model", "url"],
)
def test_a_wrong_setting_is_named(real, changes, status, advice, caplog):
    response = client_of(real, **changes).post(CHAT, json=HELLO)
    assert response.status_code == status
    assert advice in response.json()["error"]["message"]
    assert (advice in caplog.text) == (status == 502)


@pytest.mark.parametrize(("host", "is_told"), [("host.docker.internal", True), ("a.test", False)])
def test_a_server_that_listens_only_on_the_hosts_loopback_is_told_what_to_do(host, is_told):
    said = str(unreachable(httpx.ConnectError("Refused"), f"http://{host}:11434/v1"))
    assert ("OLLAMA_HOST=172.17.0.1" in said) is is_told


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


def sent_on(real):
    """Return a list that gets the body of each request to the real model."""
    bodies = []
    real.answer = lambda request: (
        bodies.append(json.loads(request.body)) or real.mock.answer(request)
    )
    return bodies


def test_a_photo_and_what_the_mock_cannot_do_reach_it(real):
    bodies, url = sent_on(real), "data:image/jpeg;base64," + "QUJD" * 700_000
    messages = [user([{"type": "image_url", "image_url": {"url": url}}])]
    assert client_of(real).post(CHAT, json=HELLO | {"messages": messages}).status_code == 200
    client_of(real).post(CHAT, json=HELLO | {"web_search_options": {}})
    assert bodies[0]["messages"] == messages
    assert "web_search_options" in bodies[1]


def test_it_gets_the_items_of_a_conversation_that_the_mock_keeps(real):
    client = client_of(real)
    name = client.post("/v1/conversations", json={"items": [user("One")]}).json()["id"]
    for text in ("Two", "Three"):
        made = client.post(RESPONSES, json={"model": "m", "input": text, "conversation": name})
    assert [m.text for m in real.mock.journal.calls[1].messages] == ["One", "Two", PLAN, "Three"]
    assert client.get(f"{RESPONSES}/{made.json()['id']}").json()["output"] == made.json()["output"]


@pytest.fixture(params=[Ollama, LlamaCpp])
def local(request, real):
    real.answer = request.param()
    return real.answer


def respond(client, **fields):
    response = client.post(RESPONSES, json={"model": "lab", **fields})
    assert response.status_code == 200, response.text
    if fields.get("stream"):
        return json.loads(response.text.rpartition("data:")[2])["response"]
    return response.json()


@pytest.mark.parametrize("stream", [False, True])
def test_a_server_that_stores_nothing_gets_the_whole_history(real, local, stream):
    client, tools = client_of(real), [{"type": "function", "name": "f"}]
    first = respond(client, input="One", tools=tools, stream=stream)
    output = {"type": "function_call_output", "call_id": first["output"][1]["call_id"]}
    given = {"input": [output | {"output": "Two"}], "tools": None, "stream": stream}
    second = respond(client, previous_response_id=first["id"], **given)
    respond(client, previous_response_id=second["id"], input="Three", stream=stream)
    assert local.read == ["One", "Hm", "f()", "Two", "Hm", "Said", "Three"]
    stored = client.get(f"{RESPONSES}/{second['id']}").json()
    assert (stored["previous_response_id"], stored["store"]) == (first["id"], True)
    assert stored["output"] == second["output"]


def test_so_it_does_by_a_conversation_or_a_reference_or_after_a_scripted_reply(real, local):
    client = client_of(real)
    name = client.post("/v1/conversations", json={"items": [user("One")]}).json()["id"]
    said = respond(client, conversation=name, input="Two")["output"][1]
    respond(client, conversation=name, input="Three")
    assert local.read == ["One", "Two", "Hm", "Said", "Three"]
    plain = {"role": "assistant", "content": "Four"}
    respond(client, input=[{"type": "item_reference", "id": said["id"]}, plain, user("Five")])
    assert local.read == ["Said", "Four", "Five"]
    rules = [{"text": "Scripted", "times": 1}]
    path = f"/scenarios/{client.post('/scenarios', json={'rules': rules}).json()['id']}{RESPONSES}"
    first = client.post(path, json={"model": "lab", "input": "One"}).json()
    client.post(path, json={"model": "lab", "input": "Two", "previous_response_id": first["id"]})
    assert local.read == ["One", "Scripted", "Two"]


def test_a_photo_stays_in_the_history_or_its_loss_is_named(real, local):
    client, url = client_of(real), "data:image/jpeg;base64," + "QUJD" * 700_000
    photo = user([{"type": "input_image", "image_url": url}])
    respond(client, input="Two", previous_response_id=respond(client, input=[photo])["id"])
    assert local.read == [url, "Hm", "Said", "Two"]
    name = client.post("/v1/conversations", json={"items": [photo]}).json()["id"]
    lost = client.post(RESPONSES, json={"model": "lab", "input": "Two", "conversation": name})
    assert "has not kept" in lost.json()["error"]["message"]


def test_a_reply_can_be_continued_from_its_last_event_and_a_cut_one_is_not_kept(real):
    client, continued = client_of(real), threading.Event()
    real.answer = local = Ollama()
    local.after_last_event = lambda: continued.wait(60)
    name = client.post("/v1/conversations", json={}).json()["id"]
    body = {"model": "lab", "input": "One", "conversation": name, "stream": True}
    with client.stream("POST", RESPONSES, json=body) as response:
        lines = response.iter_lines()
        last = next(line for line in lines if '"completed"' in line)
        respond(client, input="Two", previous_response_id=json.loads(last[5:])["response"]["id"])
        continued.set()
    local.stream = lambda whole: [next(Ollama().stream(whole))]
    assert respond(client, **body)["status"] == "in_progress"
    assert len(client.get(f"/v1/conversations/{name}/items").json()["data"]) == 3


def error(message, status, **fields):
    return Response.json({"error": {"message": message, **fields}}, status)


NO_PAGE = {
    "Ollama": Response(404, b"404 page not found", "text/plain"),
    "llama.cpp": error("File Not Found", 404, type="not_found_error", code=404),
    "FastAPI": Response.json({"detail": "Not Found"}, 404),
    "with 200": Response.json({"error": "Unexpected endpoint or method."}),
}


@pytest.mark.parametrize("no_page", NO_PAGE.values(), ids=NO_PAGE)
def test_a_server_with_no_responses_api_is_told_from_a_wrong_address(real, no_page):
    def advice(path, body, **changes):
        return client_of(real, **changes).post(path, json=body).json()["error"]["message"]

    real.answer = lambda request: real.mock.answer(request) if request.path == CHAT else no_page
    body, wrong = {"model": "lab", "input": "Hi"}, {"LAB_UPSTREAM_URL": real.url[:-3]}
    assert "no Responses API. Use /v1/chat/completions" in advice(RESPONSES, body)
    assert "LAB_UPSTREAM_URL" in advice(RESPONSES, body, **wrong)
    assert "LAB_UPSTREAM_URL" in advice(CHAT, HELLO, **wrong)
    assert {call.status for call in real.mock.journal.calls} == {400}  # The model did no work.


@pytest.mark.parametrize(
    ("answer", "status", "advice"),
    [
        (error("Country not supported", 403), 403, "says: Country not supported"),
        (Response(403, b""), 502, "host name that it does not know"),
        (Response(403, b"<h1>Blocked</h1>", "text/html"), 502, "the network allows"),
        (Response(401, b"Unauthorized", "text/plain"), 502, "LAB_UPSTREAM_KEY"),
        (error("model 'qwen3' not found", 404, type="not_found_error"), 404, "'qwen3' not found"),
        (error("No endpoints found that support tools", 404), 404, "support tools"),
        (error("Loading model", 503, code=503), 503, "Loading model"),
        (Response(504, b"<h1>Time-out</h1>", "text/html"), 504, "that server's log"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_is_given_its_own_cause(real, answer, status, advice):
    real.answer = lambda request: answer
    response = client_of(real).post(RESPONSES, json={"model": "lab", "input": "Hi"})
    said = response.json()["error"]["message"]
    assert (response.status_code, advice in said) == (status, True)
    assert ("LAB_UPSTREAM" in said) == ("LAB_UPSTREAM" in advice)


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
