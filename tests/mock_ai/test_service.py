"""The mock over real HTTP: its paths, its scenarios and their faults."""

import json
import socket
from contextlib import ExitStack

import httpx
import openai
import pytest

from stoplab_ai.exchange import MAX_BODY_BYTES

from tests.asking import CHAT, KEY, RESPONSES, user
from tests.labs import lab_ai, shell_without_docker

HELLO = {"model": "lab", "messages": [user()]}


def text_from(client):
    return client.chat.completions.create(**HELLO).choices[0].message.content


def journal_of(client):
    return httpx.get(str(client.base_url.join("../journal")), trust_env=False).json()["calls"]


@pytest.mark.parametrize(
    ("method", "path", "options", "status", "advice"),
    [
        ("POST", "/chat/completions", {}, 404, "must end in /v1"),
        ("POST", "/v1/v1/responses", {}, 404, "exactly /v1/responses"),
        ("POST", "/v1//chat/completions", {}, 404, "exactly /v1/chat/completions"),
        ("GET", "/", {}, 404, "POST /v1/chat/completions"),
        ("BREW", "/%ff%00", {}, 404, "The mock has"),
        ("GET", "/scenarios/gone/v1/models", {}, 404, "POST it to /scenarios"),
        ("GET", "/scenarios", {}, 405, "takes POST"),
        ("POST", "/embeddings", {}, 404, "must end in /v1"),
        ("GET", f"{CHAT}/chatcmpl-1", {}, 404, "does not store"),
        ("POST", f"{RESPONSES}/compact", {}, 400, "cannot compact"),
        ("POST", f"{RESPONSES}/resp_1", {}, 405, "takes GET, DELETE"),
        ("GET", "/v1/conversations/c", {}, 404, "POST /v1/conversations"),
        ("GET", CHAT, {}, 405, "takes POST"),
        ("POST", CHAT, {"headers": {"Authorization": ""}}, 401, "Bearer KEY"),
        ("GET", "/v1/models", {"headers": {"Authorization": "lab"}}, 401, "Bearer KEY"),
        ("POST", RESPONSES, {"headers": {"Authorization": "Bearer undefined"}}, 401, "not set"),
        ("POST", CHAT, {"content": "{'model': 'lab'}"}, 400, "json.dumps"),
        ("POST", CHAT, {"content": b'{"model": "\xf1"}'}, 400, "UTF-8"),
        ("POST", CHAT, {"content": "[" * 100_000}, 400, "not valid JSON"),
        ("POST", CHAT, {"content": "[]"}, 400, "JSON object"),
        ("POST", CHAT, {"content": b" " * 8 * MAX_BODY_BYTES}, 413, str(MAX_BODY_BYTES)),
        ("POST", CHAT, {"content": [b" " * MAX_BODY_BYTES, b" "]}, 413, str(MAX_BODY_BYTES)),
        ("POST", "/scenarios", {"content": "{"}, 400, "line 1"),
        ("POST", "/scenarios", {"content": "[]"}, 400, '{"rules"'),
        ("POST", "/scenarios", {"json": {"rules": [{"txt": ""}]}}, 400, "no field rules[0].txt"),
        ("POST", "/scenarios", {"json": {"rules": [{"delay": 999}]}}, 400, "rules[0].delay"),
        ("POST", "/scenarios", {"content": " " * 300_000}, 413, "Split it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_request_gets_json_that_says_how_to_mend_it(
    http, method, path, options, status, advice
):
    response = http.request(method, path, **options)
    assert response.status_code == status
    assert advice in response.json()["error"]["message"]


def test_each_scenario_has_its_own_address_and_journal(scripted):
    one, two = scripted({"text": "One"}), scripted({"text": "Two"})
    assert [text_from(one), text_from(two), text_from(one)] == ["One", "Two", "One"]
    assert [len(journal_of(client)) for client in (one, two)] == [2, 1]


def test_each_caller_has_a_journal_of_its_plain_calls(http, url):
    other = httpx.HTTPTransport(local_address="127.0.0.2")
    with httpx.Client(base_url=url, headers=KEY, transport=other) as neighbour:
        http.post("/reset")
        neighbour.post(CHAT, json=HELLO)
        assert [len(c.get("/journal").json()["calls"]) for c in (http, neighbour)] == [0, 1]


def test_a_reset_starts_a_scenario_again(scripted, http):
    client = scripted({"text": "First", "times": 1}, {"text": "Later"})
    assert [text_from(client), text_from(client)] == ["First", "Later"]
    http.post(str(client.base_url.join("../reset")))
    assert journal_of(client) == []
    assert text_from(client) == "First"


def test_the_sdk_waits_as_long_as_a_429_says(scripted):
    limit = {"error": {"status": 429, "retry_after": 1}, "times": 1}
    client = scripted(limit, {"text": "At last"}, max_retries=2)
    assert text_from(client) == "At last"
    first, second = journal_of(client)
    assert (first["status"], second["status"]) == (429, 200)
    assert second["at"] - first["at"] >= 1


def test_a_server_error_can_forbid_retries(scripted):
    client = scripted({"error": {"status": 503, "should_retry": False}}, max_retries=2)
    with pytest.raises(openai.InternalServerError):
        text_from(client)
    assert len(journal_of(client)) == 1


def test_a_delay_outlasts_a_time_out_and_holds_up_nobody_else(scripted):
    client = scripted({"delay": 60, "times": 1}, {"text": "Quick"})
    with pytest.raises(openai.APITimeoutError):
        text_from(client.with_options(timeout=1))
    assert text_from(client.with_options(timeout=30)) == "Quick"


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("path", "body"), [(CHAT, HELLO), (RESPONSES, {"model": "m", "input": "Hi"})]
)
def test_a_cut_reply_begins_and_then_loses_its_connection(scripted, http, path, body, stream):
    address = str(scripted({"text": "word " * 20, "cut": True}).base_url.join(f"..{path}"))
    received = []
    with (
        http.stream("POST", address, json=body | {"stream": stream}) as response,
        pytest.raises(httpx.RemoteProtocolError),
    ):
        received.extend(response.iter_text())
    assert received
    assert "[DONE]" not in "".join(received)
    assert "response.completed" not in "".join(received)


def test_scenarios_load_from_files_as_any_editor_saves_them(tmp_path, sdk):
    text = json.dumps({"rules": [{"text": "Añil"}]}, ensure_ascii=False, indent=1)
    (tmp_path / "Día 1.json").write_text(text, "utf-8-sig", newline="\r\n")
    (tmp_path / "wide.json").write_text(text, "utf-16")
    with lab_ai(tmp_path, "--scenario", "Día 1.json", "--scenario", "wide.json") as url:
        for name in ("dia-1", "wide"):
            assert text_from(sdk.with_options(base_url=f"{url}/scenarios/{name}/v1")) == "Añil"


def test_a_faulty_file_is_named_with_its_fault(tmp_path):
    (tmp_path / "bad.json").write_text('{"rules": [{"error": {"status": 200}}]}')
    ran = shell_without_docker(tmp_path).lab("ai", "--scenario", "bad.json", status=2)
    assert "bad.json: In the scenario, rules[0].error.status is wrong" in ran.stderr


def test_clients_that_never_close_their_connections_hold_up_nobody(url, http):
    with ExitStack() as lingering:
        for _ in range(100):
            client = socket.create_connection(("127.0.0.1", httpx.URL(url).port))
            lingering.enter_context(client).sendall(b"GET /health HTTP/1.0\r\n\r\n")
        assert http.get("/health", headers={"X-Long": "x" * 20_000}).status_code == 200
