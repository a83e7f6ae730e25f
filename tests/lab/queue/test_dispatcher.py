"""The order of marking, on the real DBOS, with a grader that answers when a test lets it."""

import threading
from copy import copy
from datetime import timedelta
from functools import partial

import pytest
from dbos import DBOS, SetEnqueueOptions
from dbos._sys_db import SystemDatabase

from stoplab.queue import dispatcher, jobs, workers
from stoplab.store.base import now
from stoplab.store.tables import Attempt

from tests import labs
from tests.school import report_of
from tests.tiny import TYPO

pytestmark = pytest.mark.slow
eventually = partial(labs.eventually, seconds=60)


class HeldGraders:
    are_confined = True

    def __init__(self):
        self.requests, self.permits = [], threading.Semaphore(0)

    def grade(self, request, tell):
        self.requests.append(request)
        self.permits.acquire()
        return report_of(3)


class Queue:
    def __init__(self, school, place):
        self.school, self.place, self.graders = school, place, HeldGraders()

    def start(self, count=1):
        workers.configure_dbos(self.place, "lab")
        self.workers = workers.Workers(count, self.school.database, self.graders)
        self.dispatcher = dispatcher.Dispatcher(
            self.school.database, self.school.course, self.workers
        )
        self.dispatcher.start()

    def attempt(self, attempt_id):
        with self.school.database.read() as session:
            return session.get(Attempt, attempt_id)

    def send(self, who, in_line):
        """Store and queue an attempt, and wait until so many jobs are with the workers."""
        attempt = self.school.attempt(who)
        self.dispatcher.wake()
        self.wait_until_in_line(in_line)
        return attempt

    def wait_until_in_line(self, count):
        eventually(lambda: len(DBOS.list_queued_workflows(queue_name=workers.MARKING)) == count)

    def begun(self, count):
        """The ids of the attempts that have reached the grader, once there are so many."""
        eventually(lambda: len(self.graders.requests) >= count)
        with self.school.database.read() as session:
            by_seed = {attempt.seed: attempt.id for attempt in session.query(Attempt)}
        return [by_seed[request.seed] for request in self.graders.requests]


@pytest.fixture
def school_class(school):
    school_class = school.new_class()
    for name in ("ana", "ben", "cai", "dan"):
        school_class.join(name)
    return school_class


@pytest.fixture
def queue(school, school_class, tmp_path, monkeypatch):
    for name in ("SWEEP_SECONDS", "SILENT_SECONDS", "_IDLE_SECONDS"):
        monkeypatch.setattr(dispatcher, name, 2)
    queue = Queue(school, tmp_path / "queue.sqlite")
    yield queue
    queue.graders.permits.release(100)
    queue.dispatcher.stop()
    eventually(
        lambda: not (queue.workers.running or DBOS.list_workflows(status="ENQUEUED", name="grade"))
    )
    DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=5)


def test_learners_are_served_in_order_and_one_learners_many_attempts_wait_their_turn(queue):
    queue.start()
    anas = [queue.send("ana", in_line=1) for _ in range(3)]
    others = [queue.send(who, in_line) for in_line, who in enumerate(("dan", "ben", "cai"), 2)]
    queue.graders.permits.release(6)
    assert queue.begun(6) == [anas[0], *others, *anas[1:]]


def test_the_queue_is_in_trouble_only_while_waiting_attempts_do_not_move(queue, monkeypatch):
    queue.start()
    monkeypatch.setattr(dispatcher, "_STALLED_SECONDS", 3)
    queue.send("ana", in_line=1)
    assert "no worker takes them" in eventually(queue.dispatcher.trouble).en
    queue.graders.permits.release()
    eventually(lambda: not queue.dispatcher.trouble())
    monkeypatch.setattr(dispatcher, "_FAILING_SECONDS", 0.1)
    monkeypatch.setattr(dispatcher, "jobs_to_run", None)
    assert "cannot be put in the queue" in eventually(queue.dispatcher.trouble).en


def test_a_regrade_holds_one_worker_at_most_and_goes_after_every_learner(
    school, school_class, queue
):
    old = {school.attempt(who, 1) for who in ("ana", "ben", "cai")}
    school_class.browser.post(f"{school_class.path}/assignments/{school_class.assign()}/regrade")
    queue.start(count=2)
    queue.begun(1)
    first = [queue.send("ana", in_line=2), queue.send("ben", in_line=3)]
    assert queue.begun(2)[1:] == first[:1]
    queue.graders.permits.release()  # The regrade ends, and the next one joins the line.
    queue.begun(3), queue.wait_until_in_line(3)
    late = queue.send("dan", in_line=4)
    queue.graders.permits.release()
    assert queue.begun(4)[1:] == [*first, late]
    queue.graders.permits.release(4)
    assert set(queue.begun(6)) == {*old, *first, late}


def test_a_retry_goes_after_a_learner_and_not_before_its_time(school, queue, monkeypatch):
    monkeypatch.setattr(jobs, "_FIRST_BACKOFF", timedelta(seconds=1.5))
    queue.start()
    first = queue.send("ana", in_line=1)
    queue.begun(1)
    earliest, failed = now() + jobs._FIRST_BACKOFF, school.attempt("ben", None)
    queue.dispatcher.wake()
    queue.wait_until_in_line(2)
    assert now() >= earliest
    late = queue.send("cai", in_line=3)
    queue.graders.permits.release(3)
    assert queue.begun(3) == [first, late, failed]


def test_sweeps_that_piled_up_are_deleted_and_not_run(queue):
    queue.start()
    with SetEnqueueOptions(delay_seconds=3600):
        piled = DBOS.enqueue_workflow(
            dispatcher.SWEEPS, queue.dispatcher.sweep, now(), None
        ).workflow_id
    eventually(lambda: DBOS.get_workflow_status(piled) is None)


def test_a_machine_keeps_its_own_number_of_workers_whatever_another_registers(queue):
    queue.start(count=2)
    smaller = copy(queue.workers)
    smaller.count = 1
    smaller._register("never_update"), smaller._raise_limit()
    assert DBOS.retrieve_queue(workers.MARKING).worker_concurrency == 2
    smaller.reset_limit(), queue.workers._raise_limit()
    for who in ("ana", "ben", "cai"):
        queue.school.attempt(who)
    queue.dispatcher.wake()
    queue.begun(2)
    DBOS.register_queue(workers.MARKING, worker_concurrency=8, polling_interval_sec=0.1)
    handed_back = eventually(lambda: DBOS.list_workflows(name="grade", status="SUCCESS"))
    assert len(queue.graders.requests) == 2
    queue.graders.permits.release()
    assert queue.begun(3)[2] == handed_back[0].input["args"][0].attempt_id


def test_a_job_of_this_process_is_never_taken_for_dead(queue, caplog):
    queue.start(count=2)
    queue.send("ana", in_line=1)
    queue.begun(1)
    threading.Event().wait(2 * dispatcher.SILENT_SECONDS)
    assert (len(queue.graders.requests), caplog.text) == (1, "")


def test_another_machines_job_is_taken_back_only_once_its_heartbeats_stop(school, queue, caplog):
    queue.start(count=2)
    attempt = queue.send("ana", in_line=1)
    queue.begun(1)
    time, heard = dispatcher.monotonic(), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dispatcher, "SILENT_SECONDS", 10**6)
        queue.workers.running.clear()  # From here on it looks like another machine's.
        for _beat in range(2):
            with school.database.begin() as session:
                session.get(Attempt, attempt).heartbeats += 1
            (queued,) = queue.dispatcher._queued.values()
            eventually(lambda queued=queued: queued.heartbeats > len(heard))
            heard.append(queued.heard_at)
        assert time < heard[0] < heard[1]
        assert len(queue.graders.requests) == 1
    assert queue.begun(2) == [attempt, attempt]
    assert "is silent" in caplog.text


def test_a_job_whose_end_cannot_be_stored_does_not_block_its_learner(queue, monkeypatch):
    store, lost = SystemDatabase.update_workflow_outcome, []

    def on_a_full_disk(database, workflow_id, *arguments, **options):
        if workflow_id == f"{first}/0/0":
            lost.append(workflow_id)
            raise OSError("database or disk is full")
        return store(database, workflow_id, *arguments, **options)

    first, second = queue.school.attempt("ana"), queue.school.attempt("ana")
    monkeypatch.setattr(SystemDatabase, "update_workflow_outcome", on_a_full_disk)
    queue.start()
    queue.graders.permits.release(2)
    assert (queue.begun(2), len(lost)) == ([first, second], 1)


def test_the_sweep_marks_what_a_broken_module_held_up_and_deletes_finished_jobs(school, queue):
    school.edit(TYPO)
    attempt = school.attempt("ana")
    queue.start()
    assert "echo is broken or missing" in eventually(lambda: queue.attempt(attempt).error)
    school.edit()
    queue.graders.permits.release()
    eventually(lambda: queue.attempt(attempt).status == "graded")
    assert [one.version for one in queue.graders.requests] == [
        school.course().module("echo").version
    ]
    eventually(lambda: not DBOS.list_workflows(name="grade"))
