"""The order of marking, with a queue that only remembers what it is given."""

from datetime import timedelta

import pytest
from stoplab.queue.dispatcher import SILENT_SECONDS, Dispatcher

from stoplab.queue.graders import Graders
from stoplab.queue.jobs import Job, begin_anew, mark_once, store_report
from stoplab.queue.workers import Lane
from stoplab.store.base import now
from stoplab.store.tables import Attempt

from tests.school import report_of
from tests.tiny import TYPO


class Line:
    def __init__(self, school):
        self.school, self.jobs, self.taken, self.time = school, [], set(), 0
        self.dispatcher = Dispatcher(school.database, self, school.course, lambda: self.time)

    def put(self, job, lane, version):
        self.version = version
        self.jobs.append((job, lane))

    def still_queued(self, jobs):
        return set(jobs) - self.taken

    def cancel(self, job):
        self.jobs = [one for one in self.jobs if one[0] != job]

    def ids(self, after=0):
        self.time += after
        self.dispatcher.dispatch()
        return [job.attempt_id for job, _lane in self.jobs]

    def finish(self, score=3):
        self.school.mark(self.jobs.pop(0)[0].attempt_id, score)


@pytest.fixture
def line(school):
    school.class_ = group = school.group()
    group.join("ana"), group.join("ben")
    return Line(school)


def attempt_of(school, attempt_id):
    with school.database.read() as session:
        return session.get(Attempt, attempt_id)


def test_one_learners_many_attempts_do_not_keep_another_waiting(school, line):
    anas = [school.attempt("ana") for _ in range(5)]
    assert line.ids() == anas[:1]
    bens = school.attempt("ben")
    assert line.ids() == [anas[0], bens]
    line.finish()
    assert line.ids() == [bens, anas[1]]


def test_a_regrade_goes_one_at_a_time_in_its_own_lane_and_only_while_nobody_waits(school, line):
    group, old = school.class_, {school.attempt("ana", 1) for _ in range(3)}
    group.browser.post(f"{group.path}/assignments/{group.assign()}/regrade")
    assert (len(line.ids()), len(line.ids()), line.jobs[0][1]) == (1, 1, Lane.AGAIN)
    bens = school.attempt("ben")
    assert (line.ids()[1], line.jobs[1][1]) == (bens, Lane.LEARNERS)
    line.finish()
    assert line.ids() == [bens]
    line.finish()
    assert set(line.ids()) < old


def test_a_job_is_taken_back_only_from_a_worker_that_has_gone_quiet(school, line):
    attempt = school.attempt("ana")
    line.ids(), line.ids(after=10 * SILENT_SECONDS), line.ids(after=10 * SILENT_SECONDS)
    line.taken.add(first := Job(attempt, 0))
    with school.database.begin() as session:
        session.get(Attempt, attempt).beats += 1
    line.ids(after=SILENT_SECONDS + 1)
    assert line.jobs == [(first, Lane.LEARNERS)]
    line.ids(after=SILENT_SECONDS + 1)
    assert line.jobs == [(Job(attempt, 1), Lane.LEARNERS)]
    with school.database.begin() as session:
        store_report(session, first, report_of(0), is_last=True)
    assert attempt_of(school, attempt).status == "waiting"


def test_an_attempt_that_we_gave_up_is_tried_again_after_a_rest_that_grows(school, line):
    line.ids()
    attempt, rests = school.attempt("ana"), []
    for _ in range(3):
        with school.database.begin() as session:
            job = Job(attempt, session.get(Attempt, attempt).round)
            for is_last in (False, False, True):
                store_report(session, job, report_of(None), is_last=is_last)
        rests.append(attempt_of(school, attempt).retry_at - now())
    assert (timedelta(0) < rests[0] < rests[1] < rests[2], line.ids()) == (True, [])
    with school.database.begin() as session:
        session.get(Attempt, attempt).retry_at = now()
    bens = school.attempt("ben")
    assert line.ids() == [bens, attempt]
    line.finish(), line.finish()
    assert (attempt_of(school, attempt).status, line.ids()) == ("graded", [])


def test_without_docker_no_learners_code_is_run_not_even_as_the_owners_trial(school, line):
    attempt, _assignment = school.attempt("ana"), school.class_.assign()
    school.owner.post(f"{school.class_.learner('ana')}/attempts/{attempt}/try")
    for waiting in school.waiting():
        mark_once(school.database, Graders([], None, are_confined=False), Job(waiting, 0), "v", 3)
        assert "only its owner can run code" in attempt_of(school, waiting).error


def test_a_job_names_the_labs_own_version_and_a_broken_module_is_our_error(school, line):
    school.attempt("ana"), line.ids()
    assert line.version == school.course().module("echo").version
    bens = school.attempt("ben")
    school.edit(TYPO), line.ids()
    graders = Graders([], None, are_confined=True)
    assert mark_once(school.database, graders, Job(bens, 0), line.version, 1)
    assert "echo is broken or missing" in attempt_of(school, bens).error
    school.edit(), line.ids()
    assert line.jobs[-1] == (Job(bens, 1), Lane.AGAIN)


def test_after_a_start_no_job_from_before_it_is_waited_for(school, line):
    waiting, marked = school.attempt("ana"), school.attempt("ben", 3)
    with school.database.begin() as session:
        begin_anew(session)
    line.ids()
    assert (line.jobs, attempt_of(school, marked).round) == ([(Job(waiting, 1), Lane.LEARNERS)], 1)
