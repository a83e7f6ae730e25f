import io
import json
import re
import zipfile
from datetime import datetime

import pytest
from openpyxl import load_workbook

from tests.school import report_of, words_of

PAST, FUTURE, IN_TIME = "2026-03-10", "2099-03-10", datetime(2026, 3, 1)


@pytest.fixture
def school_class(school):
    school_class = school.new_class()
    school_class.ana = school_class.join("ana")
    return school_class


def assign(school_class, module, **terms):
    if module != "echo":
        school_class.school.edit(name=module)
    return school_class.assign(module, **terms)


def settle(school_class, status=200, **rule):
    form = {"name": "4B", "zone": "UTC", "has_code": "on", **rule}
    return school_class.browser.script(f"{school_class.path}/settings", status, **form)


def totals(school_class, who="ana"):
    listed = school_class.browser.call("GET", f"{school_class.learner(who)}/totals")["totals"]
    return {one["period"]: one["points"] for one in listed}


def exported(school_class, query=""):
    header, *rows = school_class.rows(query)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def table(school_class, query=""):
    html = school_class.browser.get(f"{school_class.path}?{query}").text
    rows = re.findall(r"<tr>(.*?)</tr>", html, re.S)
    return [[words_of(c) for c in re.findall(r"<t[hd][ >].*?</t[hd]>", row, re.S)] for row in rows]


@pytest.fixture
def year(school, school_class):
    """Three assignments of 3 points each, in two periods, with one learner who never came."""
    school_class.add("Zamora, Abel"), school_class.join("ben")
    school_class.ids = [
        assign(school_class, "echo", due="2026-03-10", penalty="10", period="T2", weight="0,5"),
        assign(school_class, "first", due="2026-03-05", period="T1", weight="2"),
        assign(school_class, "second", due="2026-03-06", period=" t 1 "),
    ]
    school.attempt("ana", 2, at=datetime(2026, 3, 11))
    school.attempt("ana", 3, at=IN_TIME, module="first")
    school.attempt("ben", 1, at=IN_TIME, module="first")
    school.attempt("ben", 3, at=IN_TIME, module="second")
    return school_class


def test_the_page_the_exports_and_the_learner_agree_with_a_calculation_by_hand(year):
    assert totals(year) == {"T1": 6.67, "T2": 6, None: 6.57}
    assert [row[:4] for row in table(year, "names=1")[1:]] == [
        ["ana", "6.57", "6.67", "6"],
        ["ben", "4.76", "5.56", "0"],
        ["Zamora, Abel Never signed in", "0", "0", "0"],
        ["Class average", "3.78", "4.08", "2"],
    ]
    assert table(year, "names=1")[1][4:] == ["1.8 1 day late", "3", "0 missing"]
    assert table(year)[-1][4:] == ["0.6", "1.33", "1"]
    header, ana, *_others = year.rows()
    assert list(zip(header, ana, strict=True))[9:] == [
        ("Total: T1 (out of 10)", "6.67"),
        ("Total: T2 (out of 10)", "6"),
        ("Year total (out of 10)", "6.57"),
        ("Note", "Missing, and counted as 0: Echo (second)"),
    ]
    sheet = load_workbook(io.BytesIO(year.browser.get(f"{year.path}/marks?kind=xlsx").data)).active
    assert [cell.value for cell in sheet[2]][9:12] == [6.67, 6, 6.57]
    theirs = year.ana.text("/account/marks")
    assert "Year total 6.57 of 10" in theirs
    assert "no mark Echo (second) is missing, so it counts as 0 of 3" in theirs
    assert "0 missing" in year.browser.text(year.learner("ana"))
    assert "10 × (0.5 × 1.8/3 + 2 × 3/3 + 1 × 0/3) ÷ 3.5 = 6.57." in theirs  # noqa: RUF001


def test_the_teacher_chooses_the_maximum_and_what_missing_work_does_and_it_is_recorded(year):
    settle(year, out_of="7,5", missing="exempt")
    assert totals(year) == {"T1": 7.5, "T2": 4.5, None: 6.9}
    assert totals(year, "Abel Zamora") == {"T1": None, "T2": None, None: None}
    assert table(year, "names=1")[1][-1] == "— missing, exempt"
    assert "Now: Totals are out of 7.5, and missing work is exempt." in year.history()
    settle(year)
    assert totals(year)[None] == 6.9
    year.browser.script(f"{year.path}/assignments/{year.ids[1]}", weight="4", period="T3")
    assert "Weight: 2. Period: T1. Now: No due time. Weight: 4. Period: T3." in year.history()


@pytest.mark.parametrize(
    "rule", [{"out_of": "0"}, {"out_of": "nan"}, {"out_of": ""}, {"missing": "x"}]
)
def test_a_bad_rule_is_refused_and_changes_nothing(school_class, rule):
    assert re.match("Totals are out of|Missing work", settle(school_class, 400, **rule)["error"])
    assert school_class.browser.call("GET", "/classes")["classes"][0]["out_of"] == 10


@pytest.mark.parametrize("terms", [{"weight": "-1"}, {"weight": "inf"}, {"period": "x" * 41}])
def test_a_bad_weight_or_period_is_refused(school_class, terms):
    path = f"{school_class.path}/assignments"
    said = school_class.browser.script(path, 400, module="echo", **terms)
    assert said["error"].lower().startswith(*terms)


@pytest.mark.parametrize(
    ("terms", "attempts", "total"),
    [
        ({"due": PAST}, [], 5),
        ({"closes": PAST}, [], 5),
        ({"due": PAST, "closes": FUTURE}, [], 5),
        ({"due": FUTURE}, [(0,)], 5),
        ({}, [], 10),
        ({"due": FUTURE}, [], 10),
        ({"opens": FUTURE}, [], 10),
        ({"due": PAST, "weight": "0"}, [], 10),
        ({"due": PAST}, [()], 10),
        ({"due": PAST}, [(None,)], 10),
    ],
)
def test_only_work_that_is_overdue_with_no_attempt_or_is_marked_0_is_a_0(
    school, school_class, terms, attempts, total
):
    assign(school_class, "first"), school.attempt("ana", 3, module="first")
    assign(school_class, "echo", **terms)
    for reports in attempts:
        school.attempt("ana", *reports, at=IN_TIME)
    assert totals(school_class) == {None: total}
    assert exported(school_class)["ana"]["Year total (out of 10)"] == str(total)


def test_an_extension_puts_off_the_0_for_that_learner_alone_and_is_shown(year):
    year.browser.script(f"{year.mark('ana')}/extension", until=FUTURE)
    assert (totals(year)["T1"], totals(year, "Abel Zamora")["T1"]) == (10, 0)
    (ana,) = table(year, "names=1&show=extension")[1:-1]
    assert (ana[0], ana[-1]) == ("ana", "— extension")


def test_nothing_falls_due_for_someone_who_has_left(school, school_class, monkeypatch):
    assign(school_class, "echo", due=PAST), school.attempt("ana", 3, at=IN_TIME)
    assign(school_class, "first", due=PAST)
    monkeypatch.setattr("stoplab.classroom.enrolment.now", lambda: datetime(2026, 3, 2))
    school_class.browser.post(f"{school_class.learner('ana')}/leave")
    assert "Year total 10 of 10" in school_class.ana.text("/account/marks")


def test_a_total_starts_from_the_marks_as_they_are_shown_and_a_half_rounds_up(school_class):
    assign(school_class, "echo"), school_class.override("ana", "0.03")
    settle(school_class, out_of="2.5")
    assert totals(school_class) == {None: 0.03}


def test_a_learner_learns_nothing_of_an_assignment_that_has_not_opened(school, school_class):
    assign(school_class, "echo"), school.attempt("ana", 3)
    assign(school_class, "exam", opens=FUTURE, period="Surprise", weight="9")
    theirs = school_class.ana.text("/account/marks")
    assert ("Surprise" in theirs, "left out" in theirs) == (False, False)
    assert "Year total 10 of 10" in theirs


def test_moodle_gets_a_total_only_when_it_is_asked_for_and_never_an_empty_one(year):
    for name in ("ana", "Abel Zamora"):
        year.browser.post(f"{year.learner(name)}/details", email=f"{name[:3]}@example.org")
    assert year.rows("kind=moodle")[0] == ["Email address", "Name", "Echo (echo)", "Echo (first)"]
    query = "kind=moodle&assignment=total:t1&out_of=100"
    header, *rows = year.rows(query)
    assert (header[2:], [row[1:] for row in rows]) == (
        ["Total: T1"],
        [["ana", "66.67"], ["Abel Zamora", "0"]],
    )
    settle(year, missing="exempt")
    assert [row[1:] for row in year.rows(query)[1:]] == [["ana", "100"]]
    assert "total" not in " ".join(year.rows(f"assignment={year.ids[0]}")[0]).lower()
    refusal = year.browser.get(f"{year.path}/marks?assignment=total:T9", 400).text
    assert "Its periods are: T1; T2" in refusal


def test_the_gradebook_sorts_and_filters_by_its_address(year):
    def names(query):
        return [row[0].split()[0] for row in table(year, f"names=1&{query}")[1:-1]]

    settle(year, missing="exempt")
    assert names("sort=year&order=down") == ["ana", "ben", "Zamora,"]
    assert names("sort=year") == ["ben", "ana", "Zamora,"]
    assert names(f"sort={year.ids[2]}") == ["ben", "ana", "Zamora,"]
    assert names("order=down") == ["Zamora,", "ben", "ana"]
    assert names("sort=gone&show=what&period=none") == ["ana", "ben", "Zamora,"]
    assert names("show=late") == ["ana"]
    assert names("show=absent") == names("name=abél+ZAM") == ["Zamora,"]
    assert names("show=missing&period=t1") == ["ana", "Zamora,"]
    assert table(year, "period=T2&show=late")[-1] == ["Class average", "6", "1.8"]


def test_while_names_are_hidden_neither_the_order_nor_a_search_gives_anyone_away(year):
    for query in ("", "name=ana"):
        rows = table(year, query)[1:-1]
        assert [row[0][:9] for row in rows] == ["Learner 1", "Learner 2", "Learner 3"]
        assert "Zamora" not in year.browser.get(f"{year.path}?{query}").text


def test_work_that_is_begun_is_told_from_work_that_is_not(school, school_class):
    school_class.join("ben"), assign(school_class, "echo")
    school.workspace("ana").post("/api/modules/echo/start", json={"runtime": "python"})
    assert [row[-1] for row in table(school_class, "names=1")[1:-1]] == ["— begun", "—"]


def test_someone_who_has_finished_stays_finished_after_an_earlier_program(school, school_class):
    assignment, module = assign(school_class, "echo"), school.course().module("echo")
    school.attempt("ana", 3), school.attempt("ana", report_of(1, "old-slip", module))
    page = school_class.browser.text(f"{school_class.path}/assignments/{assignment}")
    assert ("Finished 1" in page, "Still there: 0" in page) == (True, True)
    assert totals(school_class) == {None: 10}
    assert "Steps passed: 2 of 2" in school_class.ana.text("/")


def test_a_leaver_is_neither_shown_nor_given_a_0_for_what_was_assigned_since(school, school_class):
    assign(school_class, "echo"), school.attempt("ana", 3)
    school_class.browser.post(f"{school_class.learner('ana')}/leave")
    school.edit(("module.toml", "Echo", "Final"), name="exam")
    school_class.assign("exam", due=PAST)
    assert "Final" not in school_class.ana.text("/account/marks")
    assert totals(school_class) == {None: 10}
    data = zipfile.ZipFile(io.BytesIO(school_class.ana.get("/account/data").data)).read("data.json")
    (stored,) = json.loads(data)["classes"]
    assert (len(stored["marks"]), stored["totals"][0]["total"]) == (1, 10)


@pytest.mark.parametrize("name", ["\N{ACUTE ACCENT}", "=1+1", "<b>", "Year total", "year"])
def test_no_name_makes_a_period_pass_for_the_year(school, school_class, name):
    assign(school_class, "echo", period=name), assign(school_class, "other", due=PAST)
    school.attempt("ana", 3)
    assert table(school_class)[1][1:3] == ["5", "10"]
    assert exported(school_class, "assignment=total:")["ana"]["Year total (out of 10)"] == "5"
    assert exported(school_class)["ana"][f"Total: {name} (out of 10)"] == "10"
