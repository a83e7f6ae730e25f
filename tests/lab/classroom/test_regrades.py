"""An edit changes no mark, and a regrade changes only what its teacher has seen."""

import pytest
from sqlalchemy import select

from stoplab.store.tables import Result

from tests.school import fields_of
from tests.tiny import RENAMED_STEP, WORTH_MORE


@pytest.fixture
def group(school):
    group = school.group()
    group.ana = group.join("ana")
    group.assignment = f"{group.path}/assignments/{group.assign()}"
    return group


@pytest.mark.parametrize("edits", [[WORTH_MORE], RENAMED_STEP, [WORTH_MORE, *RENAMED_STEP]])
def test_an_edit_changes_no_mark_and_the_gradebook_says_that_the_module_has_changed(
    school, group, edits
):
    group.assign(to_step="1"), school.attempt("ana", 3)
    assert "has changed" not in group.browser.text(group.path)
    before = group.rows()
    school.edit(*edits)
    assert (group.rows(), group.marks("out_of=10")) == (before, {"ana": "10,10"})
    assert "Echo: the module has changed" in group.browser.text(group.path)
    assert "Best attempt: 3 of 3" in group.ana.text("/modules/echo")


def test_new_words_are_no_new_version(school, group):
    school.attempt("ana", 3), school.edit(("module.toml", '"Echo"', '"Parrot"'))
    page = group.browser.text(group.path)
    assert ("Parrot" in page, "has changed" in page) == (True, False)


def test_an_attempt_under_a_new_version_is_its_share_of_that_versions_maximum(school, group):
    school.edit(WORTH_MORE), school.attempt("ana", 6)
    assert group.marks() == {"ana": "2"}
    assert "earned 6 of 9 points. Another version" in group.browser.text(group.mark("ana"))
    school.edit()
    assert "the module has changed" in group.browser.text(group.path)


def test_a_regrade_shows_what_would_move_and_then_adds_results_and_overwrites_none(school, group):
    group.join("ben"), group.override("ben", "1,5")
    first, second = school.attempt("ana", 0), school.attempt("ana", 3)
    school.edit(WORTH_MORE, *RENAMED_STEP)
    group.browser.post(f"{group.assignment}/regrade")
    school.mark(first, 0)
    group.browser.post(f"{group.assignment}/regrade")
    assert "1 of 2 attempts" in group.browser.text(group.assignment)
    group.browser.post(f"{group.assignment}/regrade/apply", 400)
    school.mark(second, 1)
    group.browser.post(f"{group.assignment}/regrade/apply", 200)
    assert group.marks() == {"ana": "3", "ben": "1.5"}
    assert "3 of 3 points" in group.ana.text("/")

    asked = group.browser.confirm(f"{group.assignment}/regrade/apply")
    assert "ana Echo 3 of 3 1 of 9 ben Echo 1.5 of 3 4.5 of 9" in asked
    assert group.marks() == {"ana": "1", "ben": "4.5"}
    assert "1 of 9 points" in group.ana.text("/")
    assert "has changed" not in group.browser.text(group.path)
    assert group.history().count("was begun") == 1
    assert (
        "ana Echo: a regrade was applied. The mark went from 3 of 3 to 1 of 9." in group.history()
    )
    with school.database.read() as session:
        results = select(Result.score, Result.max_score).filter_by(attempt_id=second)
        assert session.execute(results.order_by(Result.number)).all() == [(3, 3), (1, 9)]


def test_one_teachers_regrade_changes_no_mark_in_anothers_class(school, group):
    other = school.group(school.instructor("otto"), "5B")
    attempt = school.attempt("ana", 3)
    group.ana.post("/join", code=other.code)
    school.edit(WORTH_MORE), other.assign()
    shared = school.attempt("ana", 9)
    group.browser.post(f"{group.assignment}/regrade")
    school.mark(attempt, 1), school.mark(shared, 1)
    group.browser.confirm(f"{group.assignment}/regrade/apply")
    assert (group.marks(), other.marks()) == ({"ana": "1"}, {"ana": "9"})
    assert "9 of 9 points" in other.browser.text(f"{other.learner('ana')}/attempts/{shared}")
    assert "Echo 9 of 9" in other.browser.text(other.learner("ana"))


def test_a_regrade_that_hit_our_error_or_that_an_edit_overtook_cannot_be_applied(school, group):
    attempt, apply = school.attempt("ana", 3), f"{group.assignment}/regrade/apply"
    group.browser.post(f"{group.assignment}/regrade"), school.mark(attempt, None)
    assert "could not be marked again" in group.browser.script(apply, 400)["error"]
    group.browser.post(f"{group.assignment}/regrade"), school.mark(attempt, 1)
    school.edit(WORTH_MORE)
    assert "changed or broken since" in group.browser.script(apply, 400)["error"]
    group.browser.post(f"{group.assignment}/regrade/drop")
    assert "no regrade to apply" in group.browser.script(apply, 400)["error"]
    assert group.marks() == {"ana": "3"}


def test_a_yes_holds_only_for_the_moves_that_were_shown(school, group):
    attempt, apply = school.attempt("ana", 1), f"{group.assignment}/regrade/apply"
    group.browser.post(f"{group.assignment}/regrade"), school.mark(attempt, 0)
    form = fields_of(group.browser.post(apply, 200).text, apply)
    school.attempt("ana", 2)
    assert "look again" in group.browser.post(apply, 200, **form).text


def test_an_instructors_run_of_a_learners_code_changes_no_mark(school, group):
    path = f"{group.learner('ana')}/attempts/{school.attempt('ana', 1)}"
    group.browser.post(f"{path}/try")
    school.mark(school.waiting()[0], 3)
    assert "3 of 3 points" in group.browser.text(path)
    assert group.marks() == {"ana": "1"}
    assert school.workspace("owner").get("/api/modules").json["modules"][0]["best_score"] is None
