"""Leaving a class, coming back, and moving to another."""

import io
import zipfile
from datetime import datetime

import pytest

from tests.school import words_of


@pytest.mark.slow
@pytest.mark.parametrize("has_another_class", [False, True])
@pytest.mark.parametrize("returns_by", ["the teacher", "the code"])
def test_a_leaver_keeps_their_work_marks_and_history_and_can_come_back(
    school, school_class, has_another_class, returns_by
):
    ana = school_class.admit("Ana Pérez", "ana")
    if has_another_class:
        ana.post("/join", code=school.new_class(name="5B").code)
    school.attempt("ana", 3), school_class.override("ana", "2", "Explained aloud")
    school_class.browser.post(f"{school_class.learner('ana')}/leave")
    assert school_class.marks() == {"Ben Ruiz": ""}
    assert "Explained aloud" in school_class.history()
    assert "2 of 3 ines set this mark by hand: Explained aloud" in ana.text("/account/marks")
    archive = zipfile.ZipFile(io.BytesIO(ana.get("/account/data").data))
    assert any(b"anas-code" in archive.read(name) for name in archive.namelist())
    status = school.workspace("ana").get("/api/modules").status_code
    assert (status, "in no class now" in ana.text("/")) == (
        (200, False) if has_another_class else (403, True)
    )
    if returns_by == "the code":
        ana.post("/join", code=school_class.code)
    else:
        school_class.browser.post(f"{school_class.learner('ana')}/return")
    assert school_class.marks() == {"Ana Pérez": "2", "Ben Ruiz": ""}
    assert "They came back" in school_class.history()


@pytest.mark.parametrize("assigned_first", [True, False])
def test_a_move_carries_work_marks_comments_and_history(school, school_class, assigned_first):
    other = school.new_class(school_class.browser, "5B")
    school_class.assign(due="2026-03-20", penalty="50")
    for name, score in (("Ana Pérez", 3), ("Ben Ruiz", 1)):
        school.attempt(name, score, at=datetime(2026, 3, 15))
    school_class.override("Ben Ruiz", "2", "Explained aloud")
    school_class.browser.post(f"{school_class.mark('Ben Ruiz')}/comment", text="Well argued")
    if assigned_first:
        other.assign(due="2026-03-10", penalty="50")
    for name in ("Ana Pérez", "Ben Ruiz"):
        asked = school_class.browser.confirm(f"{school_class.learner(name)}/move", to=other.id)
    assert "In 4B they have 2 of 3 for Echo" in asked
    other.assign(due="2026-03-10", penalty="50")
    assert (school_class.marks(), other.marks()) == ({}, {"Ana Pérez": "3", "Ben Ruiz": "2"})
    assert other.rows()[1][1:4] == ["ana@example.org", "", "APerez"]
    assert "Echo: extended to Sun 15 Mar 2026, 00:00 (UTC), so that" in other.history()
    assert "Well argued" in other.browser.text(f"{other.mark('Ben Ruiz')}?names=1")
    page = other.browser.get(f"{other.learner('Ben Ruiz')}?names=1").text
    assert ("Explained aloud" in words_of(page), page.count("/attempts/")) == (True, 1)


@pytest.mark.slow
@pytest.mark.parametrize(("opens", "mark"), [("2026-03-16", "3"), ("2099-03-16", "")])
def test_moved_work_counts_in_an_assignment_that_opened_later_but_not_in_one_yet_to_open(
    school, school_class, opens, mark
):
    other = school.new_class(school_class.browser, "5B")
    other.assign(opens=opens), school.attempt("Ana Pérez", 3, at=datetime(2026, 3, 15))
    school_class.browser.confirm(f"{school_class.learner('Ana Pérez')}/move", to=other.id)
    assert other.marks() == {"Ana Pérez": mark}
    assert "Earlier, in 4B Echo: 3 of 3" in other.browser.text(other.learner("Ana Pérez"))


@pytest.mark.slow
def test_a_learner_is_moved_only_to_a_class_that_the_teacher_teaches(school, school_class):
    path, strangers = f"{school_class.learner('Ana Pérez')}/move", school.new_class(name="5B")
    (
        school_class.browser.script(path, 404, to=strangers.id),
        school_class.browser.script(path, 400, to=school_class.id),
    )
    strangers.browser.post(f"{strangers.path}/staff", who="ines", role="assistant")
    school_class.browser.script(path, 403, to=strangers.id)
    assert (len(school_class.people()), strangers.people()) == (2, [])


@pytest.mark.slow
@pytest.mark.parametrize("undone_in", [0, 1])
def test_undoing_a_merge_reaches_the_class_that_the_place_has_moved_to(
    school, school_class, undone_in
):
    other = school.new_class(school_class.browser, "5B")
    other.assign(), school_class.join("eve"), school.attempt("eve", 3)
    school_class.browser.post(
        f"{school_class.learner('eve')}/merge", other=school_class.place("Ana Pérez")
    )
    school_class.browser.confirm(f"{school_class.learner('eve')}/move", to=other.id)
    school_class.browser.confirm(f"{(school_class, other)[undone_in].learner('eve')}/unlink")
    assert (other.people(), other.marks()) == ([("Ana Pérez", None)], {"Ana Pérez": ""})
    assert school_class.marks() == {"Ben Ruiz": "", "eve": "3"}


@pytest.mark.slow
def test_a_move_into_a_class_that_lists_the_name_leaves_a_question_there(school, school_class):
    (other := school.new_class(school_class.browser, "5B")).add("Student number,Name\n7,Ana Pérez")
    other.assign(), school_class.admit("Ana Pérez", "ana"), school.attempt("ana", 3)
    listed = other.place("Ana Pérez")
    assert "lists someone of that name" in school_class.browser.confirm(
        f"{school_class.learner('ana')}/move", to=other.id
    )
    assert "may be Ana Pérez (7)" in other.browser.text(f"{other.path}/learners")
    other.browser.post(f"{other.learner('ana')}/merge", other=listed)
    assert [row[:5] for row in other.rows()[1:]] == [
        ["Ana Pérez", "ana@example.org", "7", "APerez", "3"]
    ]


@pytest.mark.slow
def test_a_mark_set_by_hand_follows_every_move_and_so_does_its_removal(school, school_class):
    between, last = (
        school.new_class(school_class.browser, "5B"),
        school.new_class(school_class.browser, "6B"),
    )
    last.assign(), school.attempt("Ana Pérez", 3), school_class.override("Ana Pérez", "1")
    for source, target in ((school_class, between), (between, last)):
        school_class.browser.confirm(f"{source.learner('Ana Pérez')}/move", to=target.id)
    assert last.marks() == {"Ana Pérez": "1"}
    last.override("Ana Pérez", "", "")
    school_class.browser.confirm(f"{last.learner('Ana Pérez')}/move", to=school_class.id)
    assert school_class.marks()["Ana Pérez"] == "3"


@pytest.mark.slow
@pytest.mark.parametrize("terms", [{"opens": "2099-03-01"}, {"ignores_practice": "on"}])
def test_a_later_assignment_that_starts_afresh_does_so_for_a_moved_learner_too(
    school, school_class, terms
):
    other = school.new_class(school_class.browser, "5B")
    school.attempt("Ana Pérez", 3), school_class.override("Ana Pérez", "1")
    (
        school_class.browser.confirm(f"{school_class.learner('Ana Pérez')}/move", to=other.id),
        other.assign(**terms),
    )
    assert other.marks() == {"Ana Pérez": ""}
