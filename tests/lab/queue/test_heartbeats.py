from types import SimpleNamespace

import pytest

from stoplab.queue import heartbeats
from stoplab.queue.jobs import Job
from stoplab.store.tables import Attempt

from tests.labs import eventually


class Timeline:
    """Stands in for DBOS, the notifier and the clock. Each wait passes on to the next moment."""

    def __init__(self, school, attempt, moments):
        self.school, self.attempt, self.moments = school, attempt, list(moments)
        self.status, self.time, self.cancelled = "ENQUEUED", 0, []
        self.cancel_workflow = self.cancelled.append

    def get_workflow_status(self, workflow_id):
        return SimpleNamespace(status=self.status)

    def listen(self, attempt_id):
        return self

    def wait(self, seconds):
        self.time += heartbeats.SILENT_SECONDS + 1
        moment = self.moments.pop(0)
        if moment == "heartbeat":
            with self.school.database.begin() as session:
                session.get(Attempt, self.attempt).heartbeats += 1
        elif moment == "result":
            self.school.mark(self.attempt, 3)
        self.status = moment if moment.isupper() else "PENDING"


@pytest.fixture
def attempt(school):
    return school.attempt("owner")


@pytest.mark.parametrize(
    ("moments", "is_done", "cancelled"),
    [
        (["ENQUEUED", "ENQUEUED", "heartbeat", "heartbeat", "result"], True, []),
        (["heartbeat", "PENDING"], False, ["job"]),
        (["heartbeat", "ERROR"], False, ["job"]),
        (["SUCCESS"], False, []),
    ],
    ids=["slow", "dead", "crashed", "handed back"],
)
def test_a_job_is_taken_back_only_from_a_silent_worker(
    school, attempt, monkeypatch, moments, is_done, cancelled
):
    timeline = Timeline(school, attempt, moments)
    monkeypatch.setattr(heartbeats, "DBOS", timeline)
    monkeypatch.setattr(heartbeats, "monotonic", lambda: timeline.time)
    assert heartbeats.watch(school.database, timeline, Job(attempt, 0), "job") is is_done
    assert (timeline.moments, timeline.cancelled) == ([], cancelled)


def test_a_worker_counts_up_the_heartbeats_of_its_attempt(school, attempt, monkeypatch):
    def count():
        with school.database.read() as session:
            return session.get(Attempt, attempt).heartbeats

    monkeypatch.setattr(heartbeats, "HEARTBEAT_SECONDS", 0.01)
    with heartbeats.heartbeats(school.database, Job(attempt, 0)):
        eventually(lambda: count() > 1, seconds=30)
