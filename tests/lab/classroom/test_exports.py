import io

import pytest
from openpyxl import load_workbook

from stoplab.classroom.exports import EXPORTS, Export
from stoplab.cli.host.classes.marks import export
from stoplab_ai.text import Text

CANVAS = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]


@pytest.fixture
def school_class(school):
    school_class = school.new_class()
    rows = ['"Muñoz, Inés",12,007,im@example.org,B,4', '"Li, Tom",13,008,t@example.org,B,']
    school_class.add("\n".join([f"{','.join(CANVAS)},Old (7)", "    Points Possible,,,,,5", *rows]))
    school_class.join("ana"), school_class.assign(), school.attempt("Inés Muñoz", 1)
    return school_class


def notes(school_class, kind, query=""):
    return " ".join(school_class.browser.call("GET", f"{school_class.path}/export?{query}")[kind])


def test_moodle_gets_only_those_whom_it_knows_and_who_have_a_mark_and_the_rest_are_named(
    school_class,
):
    assert school_class.rows("kind=moodle&out_of=10") == [
        ["Email address", "Name", "Echo"],
        ["im@example.org", "Inés Muñoz", "3.33"],
    ]
    assert notes(school_class, "moodle", "out_of=10") == (
        "Left out, as Moodle would not know them: ana "
        "Left out, as an empty cell would erase a mark in Moodle: Tom Li "
        "Give each grade item in Moodle this maximum before you import: Echo: 10"
    )
    assert "Moodle would not know them: 1 ana" in school_class.browser.text(
        f"{school_class.path}/export"
    )


@pytest.mark.parametrize("language", ["en", "es"])
def test_canvas_gets_its_own_identity_columns_back_and_the_same_title_from_anyone(
    school_class, language
):
    assert school_class.rows(f"kind=canvas&out_of=10&lang={language}") == [
        [*CANVAS, "Echo"],
        ["    Points Possible", "", "", "", "", "10"],
        ["Muñoz, Inés", "12", "007", "im@example.org", "B", "3.33"],
    ]


@pytest.mark.parametrize("kind", ["moodle", "canvas"])
def test_no_cell_for_moodle_or_canvas_is_ever_empty_and_a_0_is_a_mark(school, school_class, kind):
    school.edit(name="exam")
    exam = school_class.assign("exam")
    assert [row[-1] for row in school_class.rows(f"kind={kind}")[-1:]] == ["1"]
    assert "Assignments left out, as nobody has a mark in them" in notes(school_class, kind)
    school.attempt("Tom Li", 0, module="exam"), school.attempt("Tom Li", None)
    assert (
        "one assignment at a time"
        in school_class.browser.get(f"{school_class.path}/marks?kind={kind}", 400).text
    )
    assert school_class.rows(f"kind={kind}&assignment={exam}")[-1][-1] == "0"
    school.attempt("Tom Li", 3)
    assert [row[-2:] for row in school_class.rows(f"kind={kind}")[1 + (kind == "canvas") :]] == [
        ["3", "0"]
    ]


@pytest.mark.parametrize("kind", ["csv", "moodle", "canvas"])
def test_two_modules_with_one_title_never_share_a_heading(school, school_class, kind):
    school.edit(name="again")
    again = school_class.assign("again")
    school_class.assign(to_step="1"), school.attempt("Inés Muñoz", 3, module="again")

    def headings(query):
        found = school_class.rows(f"kind={kind}&{query}")[0]
        return [one.removesuffix(" (out of 3)") for one in found if "Echo" in one]

    assert headings("")[:2] == ["Echo (echo)", "Echo (again)"]
    assert headings("")[2].startswith("Echo (echo), to step 1")
    assert headings(f"assignment={again}") == ["Echo (again)"]
    assert "Echo (again)" in school_class.browser.text(school_class.path)


def test_two_learners_whom_moodle_would_take_for_one_are_both_left_out(school, school_class):
    school_class.add("Name,Email,Username\nEva Muñoz,im@example.org,eva", answers={2: "new"})
    school.attempt("Eva Muñoz", 3), school.attempt("Tom Li", 3)
    assert [row[1] for row in school_class.rows("kind=moodle")[1:]] == ["Tom Li"]


@pytest.mark.parametrize("reports", [(), (None,)], ids=["waiting", "our error"])
def test_every_export_says_who_is_still_being_marked(school, school_class, reports):
    assert school_class.rows()[0][-1] == "Year total (out of 10)"
    school.attempt("Inés Muñoz", *reports)
    for kind in ("csv", "xlsx", "moodle", "canvas"):
        assert "Still being marked, so their mark may rise: Inés Muñoz" in notes(school_class, kind)
    assert [row[4:] for row in school_class.rows()[2:]] == [
        ["", "Li", "Tom", "", ""],
        ["1", "Muñoz", "Inés", "3.33", "Still being marked: Echo"],
    ]
    assert "Still being marked" in school_class.browser.text(f"{school_class.path}/export")


def test_a_system_that_would_know_nobody_is_refused_with_the_fix(school):
    school_class = school.new_class()
    school_class.join("ana"), school_class.assign(), school.attempt("ana", 3)
    assert (
        "Import the class"
        in school_class.browser.get(f"{school_class.path}/marks?kind=canvas", 400).text
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["=SUM(A1)", "<b>", "@x", "{name}"])
def test_a_name_is_text_in_every_export_and_page(school, name):
    school_class = school.new_class(name=name)
    school_class.join("ana", name=name), school_class.assign()
    learner = school_class.learner("ana")
    attempt = f"{learner}/attempts/{school.attempt('ana', 3)}"
    pages = ("", "/learners", "/history", "/export", "/settings")
    for path in (
        "/classes",
        *(school_class.path + p for p in pages),
        learner,
        school_class.mark("ana"),
        attempt,
    ):
        assert "<b>" not in school_class.browser.get(f"{path}?names=1").text
        assert name in school_class.browser.text(f"{path}?names=1")
    assert school_class.rows()[1][0] == (f"'{name}" if name[0] in "=@" else name)
    sheet = load_workbook(
        io.BytesIO(school_class.browser.get(f"{school_class.path}/marks?kind=xlsx").data)
    ).active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["E2"].value) == (name, "s", 3)


def test_a_new_format_needs_only_its_class_and_its_entry_in_the_list(school_class, monkeypatch):
    class NamesExport(Export):
        ending, heading, button = ".txt", Text("Names", "Nombres"), Text("Get them", "Bajarlos")

        def table(self):
            return ([row.member.name] for row in self.book.rows)

    monkeypatch.setitem(EXPORTS, "names", NamesExport)
    page = school_class.browser.get(f"{school_class.path}/export").text
    assert ("<h2>Names</h2>" in page, 'value="names">Get them' in page) == (True, True)
    assert school_class.rows("kind=names") == [["ana"], ["Tom Li"], ["Inés Muñoz"]]
    assert notes(school_class, "names") == ""
    option = next(param for param in export.params if param.name == "kind")
    assert option.type.convert("names", option, None) == "names"
