"""An archived class: what it refuses, what it still does, and that nothing in it moves."""

import re
from datetime import datetime

import pytest

from tests.lab.web.test_every_route import everything_stored
from tests.school import JSON, PASSWORD


@pytest.fixture
def old(school):
    school_class = school.new_class(school.instructor("ines"))
    school_class.ana = school_class.join("ana")
    school_class.ana.get("/")  # This shows the welcome, which names the class.
    school_class.join("ben")
    school_class.assignment = school_class.assign(due="2099-01-01")
    school_class.attempt = school.attempt("ana", 1)
    return school_class


def archive(school_class):
    return school_class.browser.confirm(f"{school_class.path}/archive")


def test_no_route_changes_an_archived_class_and_every_page_still_opens(school, old):
    values = {"class_id": old.id, "member_id": old.place("ana"), "attempt_id": old.attempt}
    values |= {"assignment_id": old.assignment}
    archive(old)
    form = {"name": "5B", "zone": "UTC", "module": "echo", "points": "3", "comment": "Why"}
    form |= {"text": "Hi", "until": "2099-02-02", "lines": "Eva Gil", "other": old.place("ben")}
    allowed = r".*/(copy|unarchive|staff|hand-over|delete|reset|try|preview)"
    headers, before = JSON | {"X-CSRFToken": old.browser.token()}, everything_stored(school)
    refused = 0
    for rule in school.app.url_map.iter_rules():
        if "class_id" not in rule.arguments or rule.arguments - values.keys():
            continue
        path = re.sub(r"<(\w+)>", lambda name: values[name[1]], rule.rule)
        if "GET" in rule.methods:
            assert old.browser.get(f"{path}?names=1", None).status_code < 500, path
        elif not re.fullmatch(allowed, path):
            answer = old.browser.client.post(path, headers=headers, data=form)
            refused += "4B is archived" in answer.json.get("error", "")
            assert everything_stored(school) == before, path
    assert refused >= 18


def test_it_is_out_of_the_way_and_its_name_is_free(school, old):
    archive(old)
    assert "Archived classes: 1" in old.browser.text("/classes")
    assert "4B" not in old.ana.text("/")
    assert "1 of 3" in old.ana.text("/account/marks")
    joining = {"code": old.code, "username": "eva", "password": PASSWORD}
    assert "That class has ended" in school.visitor().post("/join", 400, **joining).text
    new = school.new_class(old.browser)
    new.join("eva")
    assert "Move them" not in new.browser.text(f"{new.learner('eva')}?names=1")
    assert "already a class called" in old.browser.post(f"{old.path}/unarchive", 400).text
    old.browser.post(f"{old.path}/unarchive", name="4B, last year")
    assert "4B, last year" in old.ana.text("/")
    school.attempt("ana", 3)
    assert old.marks()["ana"] == "3"


def test_a_learner_with_no_other_class_loses_their_lab_as_the_question_said(school, old):
    old.ana.post("/join", code=school.new_class(name="5B").code)
    assert "Learners who are in no other class: 1. Their labs close" in archive(old)
    assert school.workspace("ben").get("/api/modules/echo").status_code == 403
    assert school.workspace("ana").get("/api/modules/echo").status_code == 200


def test_it_keeps_no_module_or_solution_closed_and_no_password_from_being_reset(school, old):
    old.browser.post(f"{old.path}/settings", name="4B", zone="UTC", only_assigned="on")
    school.edit(name="extra")
    school.owner.post("/modules/extra/publish")
    new = school.new_class(school.instructor("otto"))
    old.ana.post("/join", code=new.code)
    new.assign(shows_solution="on")

    def open_to_them():
        solution = old.ana.get("/modules/echo/solution", None).status_code
        closed = school.workspace("ana").get("/api/modules/extra").json["closed"]
        reset = new.browser.post(f"{new.learner('ana')}/reset", None).status_code
        return [solution == 200, not closed, reset == 303]

    assert open_to_them() == [False] * 3
    archive(old)
    assert open_to_them() == [True] * 3


def test_no_mark_or_total_moves_with_later_work_or_deadlines(school, old, monkeypatch):
    new = school.new_class(name="5B")
    old.ana.post("/join", code=new.code)
    before = old.rows()
    archive(old)
    school.attempt("ana", 3)
    new.assign()
    school.attempt("ana", 3)
    monkeypatch.setattr("stoplab.classroom.archiving.now", lambda: datetime(2099, 6, 1))
    assert old.rows() == before
    assert "Learners whose totals change: 1" in old.browser.confirm(f"{old.path}/unarchive")
    assert old.marks()["ana"] == "1"


def test_a_merge_elsewhere_may_not_move_its_marks(school, old):
    new = school.new_class(name="5B")
    for browser in (old.ana, school.visitor().sign_in("ben")):
        browser.post("/join", code=new.code)
    archive(old)
    refusal = school.owner.script(f"{new.learner('ben')}/merge", 400, other=new.place("ana"))
    assert "4B is archived" in refusal["error"]
    assert old.marks() == {"ana": "1", "ben": ""}


def test_it_waits_for_attempts_that_are_being_marked(school, old):
    attempt = school.attempt("ben")
    assert "still being marked: 1" in old.browser.post(f"{old.path}/archive", 400).text
    school.mark(attempt, 3)
    archive(old)
    assert old.marks()["ben"] == "3"


def test_its_learners_can_be_imported_again_and_erased_and_so_can_it(school, old):
    old.add("Name,Email\nEva Gil,eva@example.org")
    archive(old)
    new = school.new_class(old.browser)
    new.add("Name,Email\nEva Gil,eva@example.org")
    assert new.facts("learners")[0]["person_id"] == school.id_of("Eva Gil")
    assert "Erase this learner" in old.browser.text(f"{old.learner('ana')}?names=1")
    old.browser.post(f"{old.learner('ana')}/delete", confirm="ana")
    assert set(old.marks()) == {"ben", "Eva Gil"}
    old.browser.post(f"{old.path}/delete", confirm="4B")
    old.browser.get(old.path, 404)
