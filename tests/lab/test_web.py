import uuid

import pytest

from stoplab.store.tables import Attempt
from stoplab.web.app import create_app
from stoplab_grader.course import load_course

from tests.tiny import write_tiny

ATTEMPT = {"module": "echo", "submission": {"entry": "a.py", "files": {"a.py": "cHJpbnQoKQ=="}}}


@pytest.fixture
def queued():
    return []


@pytest.fixture
def client(tmp_path, database, queued):
    def enqueue(attempt):
        with database.begin() as session:
            queued.append(session.get(Attempt, attempt.id))

    course = load_course(write_tiny(tmp_path, ("module.toml", '"Eco"', '"<b>Eco</b>"')))
    client = create_app(lambda: course, database, enqueue, "lab shell").test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {(tmp_path / 'token').read_text()}"
    return client


def test_every_api_route_needs_the_workspaces_token(client):
    rules = [r for r in client.application.url_map.iter_rules() if r.rule.startswith("/api")]
    assert len(rules) > 5
    for rule in rules:
        path = rule.rule.replace("<module>", "echo").replace("<uuid:attempt_id>", str(uuid.uuid4()))
        for method in rule.methods - {"OPTIONS", "HEAD"}:
            response = client.open(path, method=method, headers={"Authorization": "Bearer guess"})
            assert response.status_code == 401, path


def test_an_attempt_is_stored_before_it_is_queued_and_once_however_often_it_is_sent(client, queued):
    path = f"/api/attempts/{uuid.uuid4()}"
    assert [client.put(path, json=ATTEMPT).status_code for _ in range(2)] == [202, 202]
    assert len({(attempt.id, attempt.seed) for attempt in queued}) == 1
    assert client.get(path).json["status"] == "waiting"


def test_each_attempt_gets_a_fresh_seed(client, queued):
    for _ in range(3):
        client.put(f"/api/attempts/{uuid.uuid4()}", json=ATTEMPT)
    assert len({attempt.seed for attempt in queued}) == 3


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ([], 400),
        (ATTEMPT | {"module": "nothing"}, 400),
        (ATTEMPT | {"submission": {"entry": "a.py", "files": {"a.py": "", ".env": ""}}}, 400),
        (ATTEMPT | {"submission": {"entry": "a.py", "files": {"a.py": "A" * 5_000_000}}}, 413),
    ],
)
def test_an_unusable_attempt_is_refused_in_json_and_not_queued(client, queued, body, status):
    response = client.put(f"/api/attempts/{uuid.uuid4()}", json=body)
    assert (response.status_code, list(response.json), queued) == (status, ["error"], [])


def test_hints_open_one_at_a_time_and_stop_at_the_last(client):
    opened = [client.post("/api/modules/echo/hints?lang=es").json["opened"] for _ in range(3)]
    assert opened == [["Uno."], ["Uno.", "Dos."], ["Uno.", "Dos."]]


def test_the_front_page_follows_the_browsers_language_and_keeps_text_as_text(client):
    page = client.get("/", headers={"Accept-Language": "es-MX,es;q=0.9,en;q=0.5"}).text
    assert "Entra en tu laboratorio" in page
    assert "&lt;b&gt;Eco&lt;/b&gt;" in page
    assert "Enter your lab" in client.get("/?lang=en", headers={"Accept-Language": "es"}).text
