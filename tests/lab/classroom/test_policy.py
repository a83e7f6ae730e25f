"""What a learner may read, run, check and see, and what an attempt then counts for."""

import uuid
from datetime import datetime, timedelta

import pytest

from stoplab.classroom.policy import AssignedTerms, Reader, Terms, access_to
from stoplab_grader.errors import InputError

from tests.tiny import TYPO

NOW, DAY = datetime(2027, 3, 10, 12), timedelta(days=1)
OPEN, LATER, OVER = Terms(), Terms(opens=NOW + DAY), Terms(closes=NOW - DAY)
SHOWN = Terms(shows_solution=True)
ATTEMPT = {"module": "echo", "submission": {"entry": "a.py", "files": {"a.py": "cHJpbnQoKQ=="}}}


@pytest.mark.parametrize(
    ("terms", "is_public", "only_assigned", "reads", "works", "made_for", "solution"),
    [
        ([], True, False, True, True, "", 0),
        ([], True, True, True, False, "", 0),
        ([], False, False, False, False, "", 0),
        ([LATER], True, False, True, False, "", 0),
        ([LATER], False, False, False, False, "", 0),
        ([Terms(opens=NOW + DAY, shows_solution=True)], False, False, False, False, "", 0),
        ([OPEN], False, True, True, True, "A", 0),
        ([Terms(opens=NOW, closes=NOW)], False, True, True, True, "A", 0),
        ([OVER], True, False, True, True, "", 0),
        ([OVER], True, True, True, False, "", 0),
        ([OVER], False, False, True, False, "", 0),
        ([SHOWN], True, False, True, True, "A", 2),
        ([SHOWN, LATER], True, False, True, True, "A", 0),
        ([SHOWN, OPEN], True, False, True, True, "AB", 0),
        ([SHOWN, OVER], True, False, True, True, "A", 2),
        ([SHOWN, SHOWN], True, False, True, True, "AB", 2),
    ],
)
def test_the_policy(terms, is_public, only_assigned, reads, works, made_for, solution):
    assigned = [
        AssignedTerms(name, name, "UTC", 2, one) for name, one in zip("AB", terms, strict=False)
    ]
    reader = Reader(only_assigned=only_assigned)
    access = access_to(reader, assigned, NOW, is_public=is_public, steps=2)
    assert (access.may_read, not access.closed, access.solution_steps) == (reads, works, solution)
    assert "".join(one.id for one in access.made_for) == made_for


@pytest.fixture
def school_class(school):
    school_class = school.new_class()
    school_class.ana = school_class.join("ana")
    return school_class


def test_a_closed_module_can_be_read_but_not_worked_on(school, school_class):
    def start():
        return school.workspace("ana").post("/api/modules/echo/start", json={"runtime": "python"})

    assert start().status_code == 200
    school_class.browser.post(
        f"{school_class.path}/settings", name="4B", zone="Madrid", only_assigned="on"
    )
    assert "has not opened this module" in start().json["error"]
    assert "Say it." in school_class.ana.text("/modules/echo")
    school_class.assign(opens="2099-01-05")
    assert "opens on Mon 5 Jan 2099, 00:00 (Europe/Madrid)" in start().json["error"]
    school_class.assign(closes="2026-01-05")
    assert "closed on Mon 5 Jan 2026, 23:59 (Europe/Madrid)" in start().json["error"]
    school_class.assign()
    assert start().status_code == 200


def test_a_learner_sees_a_solution_only_as_far_as_it_is_allowed_and_never_the_guide(
    school, school_class
):
    ana, workspace = school_class.ana, school.workspace("ana")
    school_class.assign()
    ana.get("/modules/echo/solution", 400)
    school_class.assign(to_step="1", shows_solution="on")
    for query in ("", "?steps=1", "?steps=-1", "?steps=2"):
        assert "Result:" not in workspace.get(f"/api/modules/echo/solution{query}").text
        assert "Result:" not in ana.get(f"/modules/echo/solution{query}", None).text
    assert "urlopen" in ana.text("/modules/echo/solution")
    school_class.assign(shows_solution="on")
    assert "Result:" in workspace.get("/api/modules/echo/solution").text
    assert workspace.get("/api/modules/echo/guide").status_code == 403


def test_an_assignment_that_opens_later_has_no_marks_and_no_other_class_gives_it_away(
    school, school_class
):
    school.attempt("ana", 1)
    school_class.assign(opens="2099-01-05")
    other = school.new_class(school.instructor("otto"), "5B")
    school_class.ana.post("/join", code=other.code), other.assign(shows_solution="on")
    school.attempt("ana", 3)
    assert (school_class.marks(), other.marks()) == ({"ana": ""}, {"ana": "3"})
    school_class.ana.get("/modules/echo/solution", 400)
    school.attempt("ana", 2, at=datetime(2099, 1, 5))
    assert school_class.marks() == {"ana": "2"}


def test_earlier_practice_counts_only_with_no_opening_time_and_until_it_is_turned_off(
    school, school_class
):
    school.attempt("ana", 3, at=datetime(2026, 3, 1))
    marks = []
    for terms in ({}, {"ignores_practice": "on"}, {"opens": "2026-03-02"}, {"opens": "2026-03-01"}):
        school_class.assign(**terms), marks.append(school_class.marks()["ana"])
    assert marks == ["3", "", "", "3"]


def test_nothing_counts_after_the_closing_minute_unless_they_get_more_time(school, school_class):
    school_class.assign(closes="2026-03-10 12:00")
    school.attempt("ana", 1, at=datetime(2026, 3, 10, 12, 0, 59))
    school.attempt("ana", 3, at=datetime(2026, 3, 10, 12, 1))
    assert school_class.marks() == {"ana": "1"}
    assert "so new attempts do not count" in school_class.ana.text("/")
    school_class.browser.post(f"{school_class.mark('ana')}/extension", until="2026-03-11")
    assert school_class.marks() == {"ana": "3"}


def test_an_own_module_is_private_until_it_opens_for_someone_or_is_published(school, school_class):
    school.edit(("lesson.en.md", "Ask it.", "The test."), name="exam")
    ben, visitor = school.new_class(name="5B").join("ben"), school.visitor()

    def readers():
        everyone = {"ana": school_class.ana, "ben": ben, "visitor": visitor}
        found = [n for n, b in everyone.items() if "The test." in b.get("/modules/exam", None).text]
        assert found == [n for n, b in everyone.items() if "/modules/exam" in b.get("/").text]
        return found

    assert (readers(), "The test." in school.owner.text("/modules/exam")) == ([], True)
    school_class.assign("exam", opens="2099-01-05")
    assert readers() == []
    school_class.assign("exam")
    assert readers() == ["ana"]
    with pytest.raises(InputError, match="There is no module called exam"):
        school.attempt("ben", module="exam")
    school.instructor("otto").post("/modules/exam/publish", 403)
    school.owner.post("/modules/exam/publish")
    assert readers() == ["ana", "ben", "visitor"]
    school.owner.post("/modules/exam/publish", undo="yes")
    assert readers() == ["ana"]


def test_a_broken_module_is_our_error_and_an_attempt_keeps_its_time(school, school_class):
    path = f"{school_class.path}/assignments/{school_class.assign()}"
    school.attempt("ana", 1), school.edit(TYPO)
    sent = school.workspace("ana").put(f"/api/attempts/{uuid.uuid4()}", json=ATTEMPT)
    assert (sent.status_code, "stored with its time" in sent.json["error"]) == (503, True)
    for page in (
        sent.text,
        school_class.ana.get("/modules/echo", 503).text,
        school_class.ana.text("/"),
    ):
        assert ("our error" in page, "checks.py" in page) == (True, False)
    assert "checks.py:1" in school_class.browser.script(f"{path}/regrade", 503)["error"]
    assert "its module is broken or missing" in school_class.browser.text(school_class.path)
    assert school_class.marks() == {"ana": "1"}
    school.edit(), school.mark(school.waiting()[0], 3)
    assert school_class.marks() == {"ana": "3"}
