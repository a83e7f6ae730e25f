"""An edit changes no mark, and a regrade changes only what its teacher has seen."""

import pytest
from sqlalchemy import select

from stoplab.store.tables import Result

from tests.school import fields_of
from tests.tiny import RENAMED_STEP, WORTH_MORE


@pytest.fixture
def school_class(school):
    school_class = school.new_class()
    school_class.ana = school_class.join("ana")
    school_class.assignment = f"{school_class.path}/assignments/{school_class.assign()}"
    return school_class


@pytest.mark.parametrize("edits", [[WORTH_MORE], RENAMED_STEP, [WORTH_MORE, *RENAMED_STEP]])
def test_an_edit_changes_no_mark_and_the_gradebook_says_that_the_module_has_changed(
    school, school_class, edits
):
    school_class.assign(to_step="1"), school.attempt("ana", 3)
    assert "has changed" not in school_class.browser.text(school_class.path)
    before = school_class.rows()
    school.edit(*edits)
    assert (school_class.rows(), school_class.marks("out_of=10")) == (before, {"ana": "10,10"})
    assert "Echo: the module has changed" in school_class.browser.text(school_class.path)
    assert "Best attempt: 3 of 3" in school_class.ana.text("/modules/echo")


def test_new_words_are_no_new_version(school, school_class):
    school.attempt("ana", 3), school.edit(("module.toml", '"Echo"', '"Parrot"'))
    page = school_class.browser.text(school_class.path)
    assert ("Parrot" in page, "has changed" in page) == (True, False)


def test_an_attempt_under_a_new_version_is_its_share_of_that_versions_maximum(school, school_class):
    school.edit(WORTH_MORE), school.attempt("ana", 6)
    assert school_class.marks() == {"ana": "2"}
    assert "earned 6 of 9 points. Another version" in school_class.browser.text(
        school_class.mark("ana")
    )
    school.edit()
    assert "the module has changed" in school_class.browser.text(school_class.path)


def test_a_regrade_shows_what_would_move_and_then_adds_results_and_overwrites_none(
    school, school_class
):
    school_class.join("ben"), school_class.override("ben", "1,5")
    first, second = school.attempt("ana", 0), school.attempt("ana", 3)
    school.edit(WORTH_MORE, *RENAMED_STEP)
    school_class.browser.post(f"{school_class.assignment}/regrade")
    school.mark(first, 0)
    school_class.browser.post(f"{school_class.assignment}/regrade")
    assert "1 of 2 attempts" in school_class.browser.text(school_class.assignment)
    school_class.browser.post(f"{school_class.assignment}/regrade/apply", 400)
    school.mark(second, 1)
    school_class.browser.post(f"{school_class.assignment}/regrade/apply", 200)
    assert school_class.marks() == {"ana": "3", "ben": "1.5"}
    assert "Your mark: 3 of 3." in school_class.ana.text("/")

    asked = school_class.browser.confirm(f"{school_class.assignment}/regrade/apply?names=1")
    assert "ana Echo 3 of 3 1 of 9 ben Echo 1.5 of 3 4.5 of 9" in asked
    assert school_class.marks() == {"ana": "1", "ben": "4.5"}
    assert "Your mark: 1 of 9." in school_class.ana.text("/")
    assert "has changed" not in school_class.browser.text(school_class.path)
    assert school_class.history().count("was begun") == 1
    assert (
        "ana Echo: a regrade was applied. The mark went from 3 of 3 to 1 of 9."
        in school_class.history()
    )
    with school.database.read() as session:
        results = select(Result.score, Result.max_score).filter_by(attempt_id=second)
        assert session.execute(results.order_by(Result.number)).all() == [(3, 3), (1, 9)]


def test_one_teachers_regrade_changes_no_mark_in_anothers_class(school, school_class):
    other = school.new_class(school.instructor("otto"), "5B")
    attempt = school.attempt("ana", 3)
    school_class.ana.post("/join", code=other.code)
    school.edit(WORTH_MORE), other.assign()
    shared = school.attempt("ana", 9)
    school_class.browser.post(f"{school_class.assignment}/regrade")
    school.mark(attempt, 1), school.mark(shared, 1)
    school_class.browser.confirm(f"{school_class.assignment}/regrade/apply")
    assert (school_class.marks(), other.marks()) == ({"ana": "1"}, {"ana": "9"})
    assert "9 of 9 points" in other.browser.text(f"{other.learner('ana')}/attempts/{shared}")
    assert "Echo 9 of 9" in other.browser.text(other.learner("ana"))


def test_a_regrade_that_hit_our_error_or_that_an_edit_overtook_cannot_be_applied(
    school, school_class
):
    attempt, apply = school.attempt("ana", 3), f"{school_class.assignment}/regrade/apply"
    school_class.browser.post(f"{school_class.assignment}/regrade"), school.mark(attempt, None)
    assert "could not be marked again" in school_class.browser.script(apply, 400)["error"]
    school_class.browser.post(f"{school_class.assignment}/regrade"), school.mark(attempt, 1)
    school.edit(WORTH_MORE)
    assert "changed or broken since" in school_class.browser.script(apply, 400)["error"]
    school_class.browser.post(f"{school_class.assignment}/regrade/drop")
    assert "no regrade to apply" in school_class.browser.script(apply, 400)["error"]
    assert school_class.marks() == {"ana": "3"}


def test_a_yes_holds_only_for_the_moves_that_were_shown(school, school_class):
    attempt, apply = school.attempt("ana", 1), f"{school_class.assignment}/regrade/apply"
    school_class.browser.post(f"{school_class.assignment}/regrade"), school.mark(attempt, 0)
    form = fields_of(school_class.browser.post(apply, 200).text, apply)
    school.attempt("ana", 2)
    assert "look again" in school_class.browser.post(apply, 200, **form).text


def test_an_instructors_run_of_a_learners_code_changes_no_mark(school, school_class):
    path = f"{school_class.learner('ana')}/attempts/{school.attempt('ana', 1)}"
    school_class.browser.post(f"{path}/try")
    school.mark(school.waiting()[0], 3)
    assert "3 of 3 points" in school_class.browser.text(path)
    assert school_class.marks() == {"ana": "1"}
    assert school.workspace("owner").get("/api/modules").json["modules"][0]["best_score"] is None
