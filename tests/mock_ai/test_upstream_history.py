"""A real model gets the whole history, even if its server stores nothing."""

import json
import threading

import pytest

from tests.asking import CHAT, RESPONSES, user
from tests.provider import HELLO, PLAN, LlamaCpp, Ollama, client_of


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
