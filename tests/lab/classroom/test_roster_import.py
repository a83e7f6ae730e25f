"""Who each row of a roster is, which is never guessed."""

import io
import re

import pytest

from tests.school import fields_of, words_of

ROSTER = "Name,Username,Email\nAna Pérez,APerez,ana@example.org\nBen Ruiz,bruiz,ben@example.org"


@pytest.fixture
def school_class(school):
    return school.new_class()


@pytest.mark.parametrize("roster", [ROSTER, "Zorro\nÁguila\nLince", "a@example.org\nb@example.org"])
def test_importing_twice_changes_nothing(school_class, roster):
    school_class.add(roster)
    before, history = school_class.facts("learners"), school_class.facts("history")
    assert school_class.add(roster) == f"New learners: 0. Updated: 0. Already there: {len(before)}."
    assert (school_class.facts("learners"), school_class.facts("history")) == (before, history)


def test_the_preview_saves_nothing_and_then_saves_just_what_it_showed(school_class):
    file = (io.BytesIO("Nombre;Apellidos\r\nInés;Muñoz".encode("cp1252")), "a")
    page = school_class.browser.post(f"{school_class.path}/roster/preview", 200, file=file).text
    assert ("Inés Muñoz" in page, school_class.people()) == (True, [])
    school_class.browser.post(f"{school_class.path}/roster", **fields_of(page, "/roster"))
    assert school_class.people() == [("Inés Muñoz", None)]


@pytest.mark.parametrize(
    ("roster", "given_name", "surname"),
    [
        ("Nombre;Apellido(s)\nMaría José;de la Torre Gil", "María José", "de la Torre Gil"),
        ("Nombre,Primer apellido,Segundo apellido\nAna,Gil,Ruiz", "Ana", "Gil Ruiz"),
        ('Student,ID,Section\n"Gil Ruiz, Ana",12,B', "Ana", "Gil Ruiz"),
        ("Name,Email\nAna Gil Ruiz,a@example.org", None, None),
    ],
)
def test_given_names_and_surnames_are_kept_apart_where_the_list_has_them_so(
    school_class, roster, given_name, surname
):
    school_class.add(roster)
    (learner,) = school_class.facts("learners")
    assert (learner["given_name"], learner["surname"]) == (given_name, surname)


@pytest.mark.slow
@pytest.mark.parametrize(
    "row",
    [
        pytest.param("Ana Pérez,,,", id="the name alone"),
        pytest.param("Ana Pérez,other@example.org,,", id="the name with another address"),
        pytest.param("Perez Ana,other@example.org,,", id="much the same name"),
        pytest.param("Eva Pérez,ANA@example.org,,", id="a sibling's address"),
        pytest.param("Abel Sanz,,aperez,", id="a username"),
        pytest.param("Abel Sanz,,,101", id="a roll number"),
        pytest.param(",ana@example.org,,", id="an address with no name"),
    ],
)
@pytest.mark.parametrize("has_left", [False, True])
def test_less_than_a_key_and_the_name_is_a_question_and_each_answer_holds(
    school, school_class, row, has_left
):
    header = "Name,Email,Username,Student number\n"
    (
        school_class.add(f"{header}Ana Pérez,ana@example.org,APerez,101"),
        school_class.admit("Ana Pérez", "ana"),
    )
    school_class.assign(), school.attempt("ana", 3)
    if has_left:
        school_class.browser.post(f"{school_class.learner('ana')}/leave")
    before, lines = school_class.people(), f"{header}{row}\nZoe,zoe@example.org,zoe,102"
    refusal = school_class.add(lines, 400)
    assert [
        text for text in ("Row 2", "--same 2", "--new 2", "Ana Pérez") if text not in refusal
    ] == []
    assert ("Row 3" in refusal, school_class.people()) == (False, before)
    assert "New learners: 2." in school_class.add(lines, answers={2: "new"})
    marks = sorted(row[4] for row in school_class.rows()[1:])
    assert marks == ["", ""] + ["3"] * (not has_left)


def test_the_preview_asks_and_saves_nothing_until_every_question_is_answered(school, school_class):
    school_class.add("Student number,Name\n101,Bea\n102,Carlos"), school_class.assign()
    school.attempt("Bea", 3)
    lines = "Student number,Name\n101,Abel\n102,Bea\n103,Carlos"
    page = school_class.browser.post(f"{school_class.path}/roster/preview", 200, lines=lines).text
    assert re.findall(r"Who is row (\d)", page) == ["2", "3", "4"]
    assert " checked" not in page.partition("<table")[2].partition("</table")[0]
    form = fields_of(page, "/roster") | {"row-2": "new", "row-3": school.id_of("Bea")}
    again = school_class.browser.post(f"{school_class.path}/roster", 400, **form).text
    assert ("Answer each question" in again, len(school_class.people())) == (True, 2)
    assert f'value="{school.id_of("Bea")}" required checked' in again
    twice = form | {"row-2": school.id_of("Bea"), "row-4": "same"}
    assert (
        "Rows 2, 3 cannot"
        in school_class.browser.post(f"{school_class.path}/roster", 400, **twice).text
    )
    school_class.browser.post(f"{school_class.path}/roster", **form, **{"row-4": "same"})
    assert [row[:5:2] for row in school_class.rows()[1:]] == [
        ["Abel", "101", ""],
        ["Bea", "102", "3"],
        ["Carlos", "103", ""],
    ]
    assert "Their details were changed. 101 → 102" in school_class.history()


def test_a_key_and_the_name_are_enough_in_any_letter_case_and_nothing_is_taken_away(school_class):
    school_class.add(ROSTER)
    assert "Updated: 1" in school_class.add("Name,Username,Student number\nANA PÉREZ,aperez,7")
    school_class.add("ana@example.org", answers={1: "same"})
    ana = school_class.facts("learners")[0]
    assert (ana["name"], ana["email"], ana["id_number"]) == ("ANA PÉREZ", "ana@example.org", "7")


def test_a_row_that_could_be_either_of_two_needs_to_be_told_which(school, school_class):
    school_class.join("one", name="Ana Gil"), school_class.join("two", name="Ana Gil")
    lines, second = "Ana Gil <a@example.org>", school.id_of("two")[:6]
    assert f"--same 1={second} if it is Ana Gil; signs in as two" in school_class.add(lines, 400)
    school_class.add(lines, 400, {1: "same"}), school_class.add(lines, answers={1: second})
    assert {one["login"]: one["email"] for one in school_class.facts("learners")} == {
        "one": None,
        "two": "a@example.org",
    }


def test_a_name_and_a_username_that_a_learner_chose_are_never_enough(school_class):
    school_class.join("aperez", name="Ana Pérez")
    assert "not on the list" in school_class.add(ROSTER, 400)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [("Ana Gil,{}", "Eva Gil,{}"), (",{}", ",{}")])
def test_siblings_in_two_classes_who_share_an_address_stay_two_people(school, school_class, rows):
    second = school.new_class(name="5B")
    first_row, second_row = (f"Name,Email\n{row.format('gil@example.org')}" for row in rows)
    school_class.add(first_row), school_class.assign(), second.assign()
    school_class.admit(school_class.people()[0][0], "elder"), school.attempt("elder", 3)
    assert "in 4B" in second.add(second_row, 400)
    second.add(second_row, answers={2: "new"})
    assert (second.people()[0][1], second.rows()[1][4]) == (None, "")
    assert "Already there: 1" in second.add(second_row)


def test_a_teachers_second_class_keeps_the_account_but_a_strangers_roster_does_not(school):
    first = school.new_class(teacher := school.instructor("ines"))
    first.add(ROSTER), first.admit("Ana Pérez", "aperez")
    second, strangers = school.new_class(teacher, "5B"), school.new_class(school.instructor("otto"))
    preview = teacher.post(f"{second.path}/roster/preview", 200, lines=ROSTER).text
    assert "Keeps the account that they have in 4B" in words_of(preview)
    second.add(ROSTER), strangers.add(ROSTER)
    assert (second.people()[0][1], strangers.people()[0][1]) == ("aperez", None)


def test_namesakes_with_one_roll_number_in_two_classes_are_two_people(school, school_class):
    lines = "Student number,Name\n7,Ana García"
    school_class.add(lines), school_class.admit("Ana García", "ana")
    (second := school.new_class(name="5B")).add(lines)
    assert second.people() == [("Ana García", None)]


def test_a_leaver_who_is_listed_again_comes_back_with_their_marks(school, school_class):
    school_class.add(ROSTER), school_class.assign(), school.attempt("Ana Pérez", 3)
    school_class.browser.post(f"{school_class.learner('Ana Pérez')}/leave")
    assert "came back: 1" in school_class.add(ROSTER)
    assert school_class.marks() == {"Ana Pérez": "3", "Ben Ruiz": ""}


@pytest.mark.parametrize(
    "roster", ["Student number\n17", "Username\nuser17", "a@example.org", "Ana"]
)
def test_a_key_alone_or_a_name_alone_brings_no_leaver_back(school_class, roster):
    school_class.add(roster)
    school_class.browser.post(f"{school_class.learner(school_class.people()[0][0])}/leave")
    assert "has left" in school_class.add(roster, 400)
