"""A photo is served, and is never held, counted as text or kept."""

import base64
import io
import json
import random
import tracemalloc

import pytest

from stoplab_ai.attachments import drop_attachments
from stoplab_ai.exchange import MAX_UPLOAD_BYTES
from stoplab_ai.service import create_app

from tests.asking import CHAT, RESPONSES, client_for, send, user

DATA = base64.b64encode(random.Random(0).randbytes(4_000_000)).decode()
PHOTO = f"data:image/jpeg;base64,{DATA}"
IN_CHAT = {"type": "image_url", "image_url": {"url": PHOTO}}


def chat(*parts):
    return {"model": "lab", "messages": [user(list(parts))]}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (CHAT, chat(IN_CHAT)),
        (CHAT, chat({"type": "input_audio", "input_audio": {"data": DATA, "format": "wav"}})),
        (RESPONSES, {"model": "m", "input": [user([{"type": "input_image", "image_url": PHOTO}])]}),
        (RESPONSES, {"model": "m", "input": [user([{"type": "input_file", "file_data": PHOTO}])]}),
    ],
    ids=["photo", "sound", "photo in responses", "file"],
)
def test_an_attachment_counts_as_a_few_hundred_tokens(path, body):
    client = client_for(create_app())
    assert client.post(path, json=body).json()["usage"]["total_tokens"] in range(800, 900)
    assert len(client.get("/journal").content) < 5000
    assert send(path, body).status == 200


def test_photos_are_never_held_whole():
    app, body, statuses = create_app(), json.dumps(chat(IN_CHAT, IN_CHAT)).encode(), []
    client_for(app).post(CHAT, json=chat({"type": "text", "text": "Warm up"}))
    request = {"REQUEST_METHOD": "POST", "PATH_INFO": CHAT, "REMOTE_ADDR": "127.0.0.1"}
    request |= {"HTTP_AUTHORIZATION": "Bearer lab", "CONTENT_LENGTH": str(len(body))}
    request["wsgi.input"] = io.BytesIO(body)
    tracemalloc.start()
    app(request, lambda status, headers: statuses.append(status))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert statuses == ["200 OK"]
    assert peak < 1_500_000


@pytest.mark.parametrize("size", [1, 7, 999, 1300, 1301, 50_000])
def test_it_makes_no_difference_where_the_pieces_end(size):
    def body(data):
        pasted = json.dumps({"url": PHOTO[:2000]})
        fields = {"url": f"data:image/png;base64,{data}", "text": pasted, "data": f"QUJD{data}"}
        return json.dumps(fields).replace("/", r"\/").replace("+", r"\u002B").encode()

    whole = body(DATA[:3000])
    pieces = (whole[start : start + size] for start in range(0, len(whole), size))
    assert b"".join(drop_attachments(pieces)) == body("")


def test_a_photo_that_is_pasted_as_text_or_is_over_the_limit_is_refused():
    too_many = [IN_CHAT] * (MAX_UPLOAD_BYTES // len(PHOTO) + 1)
    for parts in ([{"type": "text", "text": PHOTO}], too_many):
        assert client_for(create_app()).post(CHAT, json=chat(*parts)).status_code == 413
