"""What a waiting learner is told, and what that costs."""

import json
import uuid

import pytest

from stoplab.queue.notifier import Notifier
from stoplab.store.attempts import waiting_attempts
from stoplab.store.tables import Attempt
from stoplab.web import lesson_panels

from tests.school import report_of, words_of


@pytest.fixture
def pages(school):
    school_class = school.new_class()
    school_class.assign()
    return {name: school_class.join(name) for name in ("ana", "ben", "cai")}


def change(school, attempt, **columns):
    """Change an attempt, and publish that as the dispatcher does."""
    with school.database.begin() as session:
        for name, value in columns.items():
            setattr(session.get(Attempt, attempt), name, value)
    with school.database.read() as session:
        school.app.extensions["lab"].notifier.publish(waiting_attempts(session))


def events_path(attempt):
    return f"/modules/echo/attempts/{attempt}/events"


def test_learners_take_turns_in_the_queue_and_each_is_told_their_place(school, pages):
    sent = [school.attempt(who) for who in ("ana", "ana", "ben", "cai")]
    change(school, sent[0], total=4)
    with school.database.read() as session:
        assert [waiting_attempts(session)[one].place for one in sent] == [0, 3, 1, 2]
    assert school.workspace("cai").get(f"/api/attempts/{uuid.UUID(sent[3])}").json["place"] == 2
    report = pages["cai"].call("GET", "/modules/echo/progress")["parts"]["report"]
    assert "It is number 2 in the queue" in report


def test_a_page_is_sent_its_place_its_progress_its_first_failure_and_the_end(school, pages):
    ahead, own = school.attempt("ben"), school.attempt("ana")
    change(school, own)
    with pages["ana"].client.get(f"{events_path(own)}?lang=es") as response:
        stream = response.iter_encoded()

        def told():
            name, data = (line.partition(": ")[2] for line in next(stream).decode().split("\n")[:2])
            return name, words_of(json.loads(data))

        assert told() == ("marking", "Tu intento está guardado. Es el número 2 de la cola")
        change(school, ahead, total=4)
        assert "número" not in told()[1]
        change(
            school, own, settled=2, total=4, first_failure=report_of(1).checks[1].model_dump_json()
        )
        assert [told(), told()] == [("failure", ""), ("marking", "Caso 3 de 4")]
        change(school, own, is_paused=True)
        assert "busca un bucle que no termine" in told()[1]
        school.mark(own, 1)
        change(school, own)
        assert (told(), list(stream)) == (("marked", ""), [])


def test_the_events_of_a_marked_attempt_end_at_once_and_are_only_its_owners(school, pages):
    path = events_path(school.attempt("ana", 3))
    assert pages["ana"].get(path).text.startswith("event: marked\n")
    pages["ben"].get(path, 404)


def test_a_listener_hears_only_of_changes_to_its_own_attempt():
    notifier = Notifier()
    with notifier.listening("a") as changes:
        for waiting in ({"a": 1}, {"a": 1, "b": 1}, {"a": 2}, {"b": 2}, {}):
            notifier.publish(waiting)
    notifier.publish({"a": 3})
    assert [changes.get() for _ in range(changes.qsize())] == [1, 2, None]


def test_only_the_parts_that_changed_are_rendered(school, pages, monkeypatch):
    attempt, rendered = school.attempt("ana"), []
    stamps = pages["ana"].call("GET", "/modules/echo/progress")["stamps"]
    monkeypatch.setattr(lesson_panels, "macro", lambda file, name, *_: rendered.append(name))
    pages["ana"].call("GET", "/modules/echo/progress", query_string=stamps)
    assert rendered == []
    change(school, attempt, settled=1, total=4)
    pages["ana"].call("GET", "/modules/echo/progress", query_string=stamps)
    assert rendered == ["check"]
