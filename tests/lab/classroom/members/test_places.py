"""Who holds a listed place: joining, namesakes, merging and undoing a merge."""

import re

import pytest

from tests.school import PASSWORD, fields_of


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
        f"{school_class.learner('ana2')}/merge?names=1", other=school_class.place("ana")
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
