import io

import pytest
from openpyxl import load_workbook

CANVAS = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]


@pytest.fixture
def group(school):
    group = school.group()
    rows = ['"Muñoz, Inés",12,007,im@example.org,B,4', '"Li, Tom",13,008,t@example.org,B,']
    group.add("\n".join([f"{','.join(CANVAS)},Old (7)", "    Points Possible,,,,,5", *rows]))
    group.join("ana"), group.assign(), school.attempt("Inés Muñoz", 1)
    return group


def notes(group, kind, query=""):
    return " ".join(group.browser.call("GET", f"{group.path}/export?{query}")[kind])


def test_moodle_gets_only_those_whom_it_knows_and_who_have_a_mark_and_the_rest_are_named(group):
    assert group.rows("kind=moodle&out_of=10") == [
        ["Email address", "Name", "Echo"],
        ["im@example.org", "Inés Muñoz", "3.33"],
    ]
    assert notes(group, "moodle", "out_of=10") == (
        "Left out, as Moodle would not know them: ana "
        "Left out, as an empty cell would erase a mark in Moodle: Tom Li "
        "Give each grade item in Moodle this maximum before you import: Echo: 10"
    )
    assert "Moodle would not know them: 1 ana" in group.browser.text(f"{group.path}/export")


@pytest.mark.parametrize("language", ["en", "es"])
def test_canvas_gets_its_own_identity_columns_back_and_the_same_title_from_anyone(group, language):
    assert group.rows(f"kind=canvas&out_of=10&lang={language}") == [
        [*CANVAS, "Echo"],
        ["    Points Possible", "", "", "", "", "10"],
        ["Muñoz, Inés", "12", "007", "im@example.org", "B", "3.33"],
    ]


@pytest.mark.parametrize("kind", ["moodle", "canvas"])
def test_no_cell_for_moodle_or_canvas_is_ever_empty_and_a_0_is_a_mark(school, group, kind):
    school.edit(name="exam")
    exam = group.assign("exam")
    assert [row[-1] for row in group.rows(f"kind={kind}")[-1:]] == ["1"]
    assert "Assignments left out, as nobody has a mark in them" in notes(group, kind)
    school.attempt("Tom Li", 0, module="exam"), school.attempt("Tom Li", None)
    assert (
        "one assignment at a time" in group.browser.get(f"{group.path}/marks?kind={kind}", 400).text
    )
    assert group.rows(f"kind={kind}&assignment={exam}")[-1][-1] == "0"
    school.attempt("Tom Li", 3)
    assert [row[-2:] for row in group.rows(f"kind={kind}")[1 + (kind == "canvas") :]] == [
        ["3", "0"]
    ]


def test_two_learners_whom_moodle_would_take_for_one_are_both_left_out(school, group):
    group.add("Name,Email,Username\nEva Muñoz,im@example.org,eva", answers={2: "new"})
    school.attempt("Eva Muñoz", 3), school.attempt("Tom Li", 3)
    assert [row[1] for row in group.rows("kind=moodle")[1:]] == ["Tom Li"]


@pytest.mark.parametrize("reports", [(), (None,)], ids=["waiting", "our error"])
def test_every_export_says_who_is_still_being_marked(school, group, reports):
    assert group.rows()[0][-1] == "Echo (out of 3)"
    school.attempt("Inés Muñoz", *reports)
    for kind in ("csv", "xlsx", "moodle", "canvas"):
        assert "Still being marked, so their mark may rise: Inés Muñoz" in notes(group, kind)
    assert [row[4:] for row in group.rows()[1:3]] == [["", ""], ["1", "Still being marked: Echo"]]
    assert "Still being marked" in group.browser.text(f"{group.path}/export")


def test_a_system_that_would_know_nobody_is_refused_with_the_fix(school):
    group = school.group()
    group.join("ana"), group.assign(), school.attempt("ana", 3)
    assert "Import the class" in group.browser.get(f"{group.path}/marks?kind=canvas", 400).text


@pytest.mark.parametrize("name", ["=SUM(A1)", "<b>", "@x", "{name}"])
def test_a_name_is_text_in_every_export_and_page(school, name):
    group = school.group(name=name)
    group.join("ana", name=name), group.assign()
    learner = group.learner("ana")
    attempt = f"{learner}/attempts/{school.attempt('ana', 3)}"
    pages = ("", "/learners", "/history", "/export", "/settings")
    for path in ("/classes", *(group.path + p for p in pages), learner, group.mark("ana"), attempt):
        assert "<b>" not in group.browser.get(f"{path}?names=1").text
        assert name in group.browser.text(f"{path}?names=1")
    assert group.rows()[1][0] == (f"'{name}" if name[0] in "=@" else name)
    sheet = load_workbook(
        io.BytesIO(group.browser.get(f"{group.path}/marks?kind=xlsx").data)
    ).active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["E2"].value) == (name, "s", 3)
