"""A learner's place in a class: joining, namesakes, merging, leaving and moving."""

import io
import re
import zipfile
from datetime import datetime

import pytest

from tests.school import PASSWORD, fields_of, words_of

ROSTER = "Name,Username,Email\nAna Pérez,APerez,ana@example.org\nBen Ruiz,bruiz,ben@example.org"


@pytest.fixture
def school_class(school):
    school_class = school.new_class(school.instructor("ines"))
    school_class.add(ROSTER), school_class.assign()
    return school_class


def moodle(school_class):
    return [(row[0], row[2]) for row in school_class.rows("kind=moodle")[1:]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("username", "name"),
    [("aperez", ""), ("ANA@example.org", "Eve"), ("eve", "ana perez"), ("aperez", "Ana Pérez")],
)
def test_whoever_joins_by_the_code_works_at_once_and_takes_nobodys_place(
    school, school_class, username, name
):
    links = school_class.browser.links(f"{school_class.path}/links")
    school_class.join(username, name=name)
    school.attempt(username.lower(), 3), school.attempt("Ben Ruiz", 1)
    assert moodle(school_class) == [("ben@example.org", "1")]
    (own,) = (row for row in school_class.rows() if row[4] == "3")
    assert not {"aperez", "ana@example.org"} & set(own[1:4])
    assert own[0] != "Ana Pérez"
    assert "may be Ana Pérez" in school_class.browser.text(f"{school_class.path}/learners")
    school.visitor().post(links[0], username="the real ana", password=PASSWORD)


def test_one_click_gives_a_listed_place_with_what_the_teacher_had_set_and_it_can_be_undone(
    school, school_class
):
    (link, _bens) = school_class.browser.links(f"{school_class.path}/links")
    school_class.override("Ana Pérez", "2")
    ana = school_class.join("aperez")
    school.attempt("aperez", 1)
    before, page = (
        school_class.rows(),
        school_class.browser.get(f"{school_class.path}/learners").text,
    )
    school_class.browser.post(
        f"{school_class.learner('aperez')}/merge", **fields_of(page, "/merge")
    )
    assert school_class.people() == [("Ana Pérez", "aperez"), ("Ben Ruiz", None)]
    assert (moodle(school_class), "Your mark: 2 of 3" in ana.text("/")) == (
        [("ana@example.org", "2")],
        True,
    )
    school.visitor().get(link, 404)
    school_class.browser.confirm(f"{school_class.learner('aperez')}/unlink")
    assert (school_class.rows(), "Your mark: 1 of 3" in ana.text("/")) == (before, True)
    assert "Welcome, Ana Pérez" in school.visitor().text(link)


def test_a_teacher_can_say_that_a_lookalike_is_someone_else(school_class):
    school_class.join("eve", name="Ana Pérez")
    assert "may be" in school_class.browser.text(f"{school_class.path}/learners")
    school_class.browser.post(f"{school_class.learner('eve')}/details")
    assert "may be" not in school_class.browser.text(f"{school_class.path}/learners")


def test_a_listed_learner_who_joins_again_is_flagged_and_merged_with_both_sets_of_work(
    school, school_class
):
    old = school_class.admit("Ana Pérez", "ana")
    workspace, _first = school.workspace("ana"), school.attempt("ana", 1)
    new = school_class.join("ana2", name="Ana Pérez")
    school.attempt("ana2", 3)
    assert "may be in this class twice" in school_class.browser.text(school_class.path)
    assert (
        "may be one learner"
        in school_class.browser.call("GET", f"{school_class.path}/export")["moodle"][0]
    )
    asked = school_class.browser.confirm(
        f"{school_class.learner('ana2')}/merge", other=school_class.place("ana")
    )
    assert "Ana Pérez (ana@example.org) Echo 1 of 3 3 of 3" in asked
    assert moodle(school_class) == [("ana@example.org", "3")]
    assert school_class.browser.get(school_class.learner("ana2")).text.count("/attempts/") == 2
    assert (
        "ines Ana Pérez Two accounts were merged. Echo: from 1 of 3 to 3 of 3."
        in school_class.history()
    )
    new.get("/account"), old.get("/account", 302)
    assert workspace.get("/api/modules").status_code == 401
    refused = school.visitor().post("/sign-in", 400, username="ana", password=PASSWORD)
    assert "has merged this account" in refused.text

    school.attempt("ana2", 2)
    school_class.browser.confirm(f"{school_class.learner('ana2')}/unlink")
    assert sorted((row[3], row[4]) for row in school_class.rows()[1:3]) == [
        ("APerez", "1"),
        ("ana2", "3"),
    ]
    assert school_class.browser.get(school_class.learner("ana2")).text.count("/attempts/") == 2
    school.visitor().sign_in("ana")


def test_one_account_never_holds_two_listed_places(school, school_class):
    school_class.admit("Ana Pérez", "ana")
    path, ben = f"{school_class.learner('ana')}/merge", school_class.place("Ben Ruiz")
    assert "never holds two listed" in school_class.browser.script(path, 400, other=ben)["error"]
    school_class.browser.script(path, 400, other=school_class.place("ana"))


@pytest.mark.slow
@pytest.mark.parametrize("form", [{"merge": "yes"}, {"account": "ana", "password": "a guess"}])
def test_a_link_opened_where_a_classmate_is_signed_in_joins_nobody(school, school_class, form):
    shared = school_class.admit("Ana Pérez", "ana")
    school.attempt("ana", 3), school_class.override("Ben Ruiz", "1")
    (link,) = school_class.browser.links(f"{school_class.path}/links")
    assert "signed in as Ana Pérez. Going on signs them out" in shared.text(link)
    shared.post(link, 400, **form), shared.post(f"{link}/add", 400, **form)
    refused = shared.post(f"{link}/add", 400, account="ana", password=PASSWORD)
    assert "has a place in this class already" in refused.text
    shared.post(link, username="ben", password=PASSWORD)
    assert school_class.marks() == {"Ana Pérez": "3", "Ben Ruiz": "1"}


def test_a_link_and_the_password_add_another_class_and_its_teacher_can_undo_that(
    school, school_class
):
    school.new_class(name="5B").join("zorro")
    link, browser = school_class.browser.links(f"{school_class.path}/links")[0], school.visitor()
    browser.post(f"{link}/add", account="zorro", password=PASSWORD)
    assert "Your classes: 4B, 5B." in browser.text("/")
    school.attempt("zorro", 3)
    assert (school_class.people()[0], "were merged" in school_class.history()) == (
        ("Ana Pérez", "zorro"),
        True,
    )
    school_class.browser.confirm(f"{school_class.learner('zorro')}/unlink")
    assert (school_class.people()[0], school_class.marks()["Ana Pérez"]) == (
        ("Ana Pérez", None),
        "",
    )
    assert "Your classes: 5B." in browser.text("/")


@pytest.mark.slow
def test_an_instructors_link_is_never_added_to_a_learner(school, school_class):
    school_class.join("ana")
    (link,) = school.owner.links("/school/instructors", name="Otto")
    school.visitor().post(f"{link}/add", 400, account="ana", password=PASSWORD)
    school.visitor().post(link, username="otto", password=PASSWORD)


def test_a_slip_that_the_wrong_learner_used_can_be_parted_from_their_account(school, school_class):
    school_class.admit("Ana Pérez", "eve"), school.attempt("eve", 3)
    school_class.browser.confirm(f"{school_class.learner('eve')}/unlink")
    assert {(row[1], row[3], row[4]) for row in school_class.rows()[1::2]} == {
        ("ana@example.org", "APerez", ""),
        ("", "eve", "3"),
    }
    assert len(school_class.browser.links(f"{school_class.path}/links")) == 2
    school_class.browser.script(f"{school_class.learner('Ben Ruiz')}/unlink", 400)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rosters",
    [
        ["Sam Lee <a@example.org>\nSam Lee <b@example.org>"],
        ["Student number,Name\n1,Sam Lee\n2,SAM LEE"],
        ["Sam Lee", "Sam Lee"],
    ],
)
def test_namesakes_look_different_on_slips_in_the_gradebook_and_in_the_export(school, rosters):
    school_class = school.new_class()
    for roster in rosters:
        school_class.add(roster, answers={1: "new"})
    school_class.assign()
    sheet = school_class.browser.get(
        school_class.browser.post(f"{school_class.path}/links").location
    ).text
    slips = re.findall("<strong>(.*?)</strong>", sheet)
    assert len({slip.lower() for slip in slips}) == 2
    assert all(slip in school_class.browser.text(f"{school_class.path}?names=1") for slip in slips)
    assert f"Welcome, {slips[0]}" in school.visitor().text(re.search(r"/link/[\w-]+", sheet)[0])
    assert len({",".join(row).lower() for row in school_class.rows()[1:]}) == 2


def test_a_latecomers_link_leaves_the_printed_ones_working(school, school_class):
    printed, _bens = school_class.browser.links(f"{school_class.path}/links")
    school_class.add("Lince")
    assert len(school_class.browser.links(f"{school_class.path}/links")) == 1
    school.visitor().get(printed)
    assert len(school_class.browser.links(f"{school_class.path}/links", replace="yes")) == 3
    school.visitor().get(printed, 404)


def test_a_teacher_corrects_details_and_sees_a_name_that_the_learner_has_changed(school_class):
    ana = school_class.admit("Ana Pérez", "ana")
    path = f"{school_class.learner('ana')}/details"
    (
        school_class.browser.post(path, 400, email="not one"),
        school_class.browser.post(path, 400, name=" "),
    )
    school_class.browser.post(path, name="Ana Pérez Gil", email="AP@example.org", username="")
    ana.post("/account/name", name="Ben Ruiz")
    assert school_class.rows()[1][:4] == ["Ana Pérez Gil", "ap@example.org", "", "ana"]
    assert "Their account's name: Ben Ruiz" in school_class.browser.text(
        f"{school_class.path}/learners"
    )
    for change in ("Ana Pérez → Ana Pérez Gil; ana@example.org → ap@", "Ana Pérez → Ben Ruiz"):
        assert change in school_class.history()
    assert "Pérez" not in school_class.browser.text(f"{school_class.path}/history")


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
    assert "Well argued" in other.browser.text(other.mark("Ben Ruiz"))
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
def test_a_merge_can_be_undone_after_the_account_has_added_another_class(school, school_class):
    school_class.join("eve")
    school_class.browser.post(
        f"{school_class.learner('eve')}/merge", other=school_class.place("Ana Pérez")
    )
    (other := school.new_class(name="5B")).add("Eve Sanz")
    (link,) = other.browser.links(f"{other.path}/links")
    school.visitor().post(f"{link}/add", account="eve", password=PASSWORD)
    school_class.browser.confirm(f"{school_class.learner('eve')}/unlink")
    assert (school_class.people()[0], other.people()) == (
        ("Ana Pérez", None),
        [("Eve Sanz", "eve")],
    )


@pytest.mark.slow
def test_a_merge_that_would_lower_a_mark_asks_first_and_records_the_mark_that_went(school_class):
    (
        school_class.join("aperez"),
        school_class.override("aperez", "3"),
        school_class.override("Ana Pérez", "0"),
    )
    asked = school_class.browser.confirm(
        f"{school_class.learner('aperez')}/merge", other=school_class.place("Ana Pérez")
    )
    assert "Ana Pérez keeps a mark that was set by hand: 0 of 3" in asked
    assert "from 3 of 3 to no mark" in school_class.browser.text(school_class.learner("aperez"))


@pytest.mark.slow
def test_parting_an_account_that_has_the_listed_username_points_out_a_mark_set_by_hand(
    school, school_class
):
    (
        school_class.admit("Ana Pérez", "aperez"),
        school.attempt("aperez", 1),
        school_class.override("aperez", "2"),
    )
    assert "set by hand: 2 of 3" in school_class.browser.confirm(
        f"{school_class.learner('aperez')}/unlink"
    )
    assert school_class.marks() == {"Ana Pérez": "2", "aperez": "1", "Ben Ruiz": ""}


@pytest.mark.slow
def test_merging_two_listed_places_after_removing_one_keeps_the_keys_of_both(school_class):
    school_class.join("anita")
    school_class.browser.post(
        f"{school_class.learner('anita')}/details", name="Anita Pérez", id_number="7"
    )
    school_class.browser.post(f"{school_class.learner('Ana Pérez')}/leave")
    school_class.browser.post(
        f"{school_class.learner('anita')}/merge", other=school_class.place("Ana Pérez")
    )
    assert school_class.rows()[1][:3] == ["Anita Pérez", "ana@example.org", "7"]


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
    assert other.rows()[1:] == [["Ana Pérez", "ana@example.org", "7", "APerez", "3"]]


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
