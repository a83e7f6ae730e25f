import uuid

import pytest

from stoplab.store.attempts import MAX_WAITING
from stoplab.store.tables import Attempt

from tests.school import words_of

ATTEMPT = {"module": "echo", "submission": {"entry": "a.py", "files": {"a.py": "cHJpbnQoKQ=="}}}


def stored(school):
    with school.database.read() as session:
        return session.query(Attempt).all()


def send(client, body=ATTEMPT):
    return client.put(f"/api/attempts/{uuid.uuid4()}", json=body)


def test_an_attempt_is_stored_once_however_often_it_is_sent(school):
    client, path = school.workspace("owner"), f"/api/attempts/{uuid.uuid4()}"
    assert [client.put(path, json=ATTEMPT).status_code for _ in range(2)] == [202, 202]
    assert len(stored(school)) == 1
    assert client.get(path).json["status"] == "waiting"


def test_the_last_run_on_a_lessons_page_shows_its_crash_as_text(school):
    diagnosis = {"advice": {"en": "Mend `<b>`.", "es": "Arréglalo."}, "traceback": "KeyError: <i>"}
    run = {"trace": {"exit_code": 1}, "diagnosis": diagnosis}
    assert school.workspace("owner").put("/api/modules/echo/run", json=run).status_code == 200
    page = school.owner.get("/modules/echo/progress").json["parts"]["run"]
    assert "KeyError: &lt;i&gt;" in page
    assert "Mend <code>&lt;b&gt;</code>." in page


def test_each_attempt_gets_a_fresh_seed(school):
    for _ in range(3):
        send(school.workspace("owner"))
    assert len({attempt.seed for attempt in stored(school)}) == 3


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ([], 400),
        (ATTEMPT | {"module": "nothing"}, 400),
        (ATTEMPT | {"submission": {"entry": "a.py", "files": {"a.py": "", ".env": ""}}}, 400),
        (ATTEMPT | {"submission": {"entry": "a.py", "files": {"a.py": "A" * 5_000_000}}}, 413),
    ],
)
def test_an_unusable_attempt_is_refused_in_json_and_not_stored(school, body, status):
    response = send(school.workspace("owner"), body)
    assert (response.status_code, list(response.json), stored(school)) == (status, ["error"], [])


@pytest.mark.slow
def test_one_learner_cannot_fill_the_queue(school):
    school_class = school.new_class()
    school_class.join("ana"), school_class.join("ben")
    answers = [send(school.workspace("ana")) for _ in range(MAX_WAITING + 1)]
    assert [answer.status_code for answer in answers] == [202] * MAX_WAITING + [400]
    assert "was not stored" in answers[-1].json["error"]
    assert send(school.workspace("ben")).status_code == 202


def test_an_attempts_id_gives_another_learner_nothing(school):
    school_class = school.new_class()
    school_class.join("ana"), school_class.join("ben")
    path = f"/api/attempts/{uuid.UUID(school.attempt('ana', 3))}"
    ben = school.workspace("ben")
    assert (ben.get(path).status_code, ben.put(path, json=ATTEMPT).status_code) == (404, 404)


def test_past_a_days_share_of_the_disk_only_small_attempts_are_stored(school, monkeypatch):
    monkeypatch.setattr("stoplab.store.attempts._DAILY_BYTES", 100_000)
    school.new_class().join("ana")
    large = ATTEMPT | {"submission": {"entry": "a.py", "files": {"a.py": "A" * 200_000}}}
    sent = [send(school.workspace("ana"), body).status_code for body in (large, large, ATTEMPT)]
    assert sent == [202, 400, 202]


def test_a_case_with_more_calls_than_marking_allows_fails_and_its_gauges_are_true(school):
    call = {"status": 200, "reply": {"text": "done"}, "usage": {"read": 4, "written": 1}}
    line = {"stream": "stdout", "text": "Result: stuck after 0 steps"}
    gap = {"after": 1, "calls": 1462, "usage": {"read": 5848, "written": 1462}}
    run = {"trace": {"events": [call, call, line], "exit_code": 0, "gap": gap}, "case": "stuck"}
    view = school.workspace("owner").put("/api/modules/echo/run", json=run).json
    assert "limit of 50 calls" in view["example"]["actual"]
    page = words_of(school.owner.get("/modules/echo/progress").json["parts"]["run"])
    assert "Steps used 1464 Cost of the run 7320 tokens: 5856 in, 1464 out" in page


def test_a_gauge_on_the_page_says_more_than_when_the_output_was_cut(school):
    school.edit(
        ("module.toml", 'modelo." }', 'modelo." }\ngauges = { budget = 3, step_line = "S" }')
    )
    trace = {"events": [{"stream": "stdout", "text": "S\n" * 5000}], "is_output_cut": True}
    school.workspace("owner").put("/api/modules/echo/run", json={"trace": trace})
    page = words_of(school.owner.get("/modules/echo/progress").json["parts"]["run"])
    assert "Budget used more than 999, with a limit of 3" in page
    assert "The rest of the run is left out" in page
