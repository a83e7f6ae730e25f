"""Each failure of a real model is given its own cause."""

import httpx
import pytest

from stoplab.hosting.ports import free_ports
from stoplab_ai.exchange import Response
from stoplab_ai.upstream_errors import unreachable

from tests.asking import CHAT, RESPONSES
from tests.provider import HELLO, client_of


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
