from datetime import timedelta
from types import SimpleNamespace

import pytest

from stoplab.queue.graders import Graders, error_for
from stoplab.queue.jobs import Job, jobs_to_run, mark_once, store_report
from stoplab.store.base import now
from stoplab.store.tables import Attempt, Result
from stoplab_ai.text import Text

from tests.school import report_of


@pytest.fixture
def school_class(school):
    school_class = school.new_class()
    school_class.join("ana")
    return school_class


def attempt_of(school, attempt_id):
    with school.database.read() as session:
        return session.get(Attempt, attempt_id)


def test_a_job_that_runs_twice_stores_one_result(school, school_class):
    attempt = school.attempt("ana")
    with school.database.begin() as session:
        for score in (3, 0):
            store_report(session, Job(attempt, 0), report_of(score), is_last=True)
        assert [result.score for result in session.query(Result)] == [3]


def test_after_our_error_an_attempt_is_due_again_after_a_wait_that_grows(
    school, school_class, monkeypatch
):
    attempt, waits = school.attempt("ana"), []
    for round_number, tries in enumerate([(False, False, True), (True,), (True,)]):
        with school.database.begin() as session:
            for is_last in tries:
                store_report(session, Job(attempt, round_number), report_of(None), is_last=is_last)
        waits.append(attempt_of(school, attempt).retry_at - now())
    assert timedelta(0) < waits[0] < waits[1] / 1.5 < waits[2] / 1.5**2
    with school.database.read() as session:
        assert jobs_to_run(session) == {}
        monkeypatch.setattr("stoplab.queue.jobs.now", lambda: now() + waits[2])
        assert list(jobs_to_run(session)) == [Job(attempt, 3)]


def test_a_retry_that_fails_gives_its_worker_back_after_one_try(school, school_class):
    failed, fresh = school.attempt("ana", None), school.attempt("ana")
    graders = Graders([], None, are_confined=False)
    assert mark_once(school.database, graders, Job(failed, 1), "v", 1)
    assert not mark_once(school.database, graders, Job(fresh, 0), "v", 1)


def test_without_docker_no_learners_code_is_run_not_even_as_the_owners_trial(school, school_class):
    attempt, _assignment = school.attempt("ana"), school_class.assign()
    school.owner.post(f"{school_class.learner('ana')}/attempts/{attempt}/try")
    assert len(school.waiting()) == 2
    for one in school.waiting():
        mark_once(school.database, Graders([], None, are_confined=False), Job(one, 0), "v", 3)
        assert "only its owner can run code" in attempt_of(school, one).error


def test_the_log_says_why_marking_failed_and_quotes_nothing_of_the_program(
    school, school_class, caplog
):
    fault = Text("A check has a fault: KeyError('anas-code')", "Un defecto: KeyError('anas-code')")
    graders = SimpleNamespace(are_confined=True, grade=lambda asked, _tell: error_for(asked, fault))
    mark_once(school.database, graders, Job(attempt := school.attempt("ana"), 0), "v", 1)
    assert caplog.messages[-1] == (
        f"Attempt {attempt} of {school.id_of('ana')} at echo failed at try 1: A check has a fault"
    )
