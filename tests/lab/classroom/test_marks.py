import io
from datetime import datetime, timedelta

import pytest
from openpyxl import load_workbook

from tests.school import report_of
from tests.tiny import write_tiny


def utc(text):
    return datetime.fromisoformat(text)


@pytest.fixture
def group(school):
    group = school.group()
    group.ana = group.join("ana")
    return group


@pytest.mark.parametrize(
    ("zone", "due", "sent", "mark"),
    [
        pytest.param(
            "America/Mexico_City",
            "2026-03-10 23:59",
            "2026-03-11 05:30",
            "3",
            id="23:30 in Mexico City is on time",
        ),
        pytest.param(
            "Europe/Madrid",
            "2026-10-24 20:00",
            "2026-10-25 18:30",
            "2.7",
            id="19:30 after Madrid's clock change is one day late",
        ),
        ("Europe/Madrid", "2026-10-24 20:00", "2026-10-25 19:01", "2.4"),
        ("UTC", "2026-03-10", "2026-03-10 23:59:59", "3"),
        ("UTC", "2026-03-10", "2026-03-11 00:00:00", "2.7"),
        ("UTC", "2026-03-10", "2026-06-01 00:00:00", "0"),
    ],
)
def test_lateness_goes_by_the_classs_clock_and_by_when_an_attempt_arrived(
    school, zone, due, sent, mark
):
    group = school.group(zone=zone)
    group.join("ana"), group.assign(due=due, penalty="10")
    school.attempt("ana", 3, at=utc(sent))
    assert group.marks() == {"ana": mark}


def test_an_attempt_sent_a_second_before_the_deadline_is_on_time_when_marked_later(school, group):
    group.assign(due="2026-03-10 12:00", penalty="100")
    waiting = school.attempt("ana", at=utc("2026-03-10 11:59:59"))
    assert (group.marks(), "being marked" in group.browser.text(group.path)) == ({"ana": ""}, True)
    school.mark(waiting, 3)
    assert group.marks() == {"ana": "3"}


def test_the_mark_is_the_best_attempt_after_its_penalty_and_an_extension_lifts_that(school, group):
    assignment = group.assign(due="2026-03-10", penalty="80")
    school.attempt("ana", 1, at=utc("2026-03-10 10:00"))
    school.attempt("ana", 3, at=utc("2026-03-11 10:00"))
    school.attempt("ana", 0, at=utc("2026-03-11 11:00"))
    assert group.marks() == {"ana": "1"}
    path = f"{group.learner('ana')}/extension"
    group.browser.post(path, 400, assignment=assignment, until="2026-03-09")
    group.browser.post(path, assignment=assignment, until="2026-03-11")
    assert group.marks() == {"ana": "3"}
    assert "Due Wed 11 Mar 2026, 23:59 (UTC)." in group.ana.text("/")
    group.browser.post(path, assignment=assignment, until="")
    assert group.marks() == {"ana": "1"}


def test_a_module_can_be_assigned_to_a_step_and_again_whole(school, group):
    group.assign(to_step="1"), group.assign(), group.assign(to_step="2")
    school.attempt("ana", 1)
    assert group.rows("out_of=10")[0][4:] == ["Echo, to step 1 (out of 10)", "Echo (out of 10)"]
    assert group.marks("out_of=10") == {"ana": "10,3.33"}


@pytest.mark.parametrize(
    "terms",
    [
        {"due": "10/03/2026"},
        {"due": "2026-02-30"},
        {"opens": "2026-03-11", "due": "2026-03-10"},
        {"penalty": "10"},
        {"due": "2026-03-10", "penalty": "101"},
        {"to_step": "3"},
    ],
)
def test_terms_that_make_no_sense_assign_nothing(group, terms):
    group.browser.post(f"{group.path}/assignments", 400, module="echo", **terms)
    assert group.facts("assignments") == []


def test_an_override_needs_a_comment_which_the_learner_and_the_history_show(school, group):
    path, form = f"{group.learner('ana')}/override", {"assignment": group.assign()}
    school.attempt("ana", 1)
    for points, comment in (("2", " "), ("", "Why"), ("4", "Why"), ("nan", "Why"), ("-1", "Why")):
        group.browser.post(path, 400, points=points, comment=comment, **form)
    group.browser.post(path, points="2,5", comment="Explained {it} aloud", **form)
    school.attempt("ana", 3)
    assert group.marks() == {"ana": "2.5"}
    assert "Set by your instructor: Explained {it} aloud" in group.ana.text("/")
    assert "from 1 to 2.5. Explained" in group.browser.text(f"{group.path}/history")
    group.browser.post(path, points="", **form)
    assert group.marks() == {"ana": "3"}


def test_regrade_clicked_twice_is_one_batch_with_progress(school, group):
    path = f"{group.path}/assignments/{group.assign()}"
    first, second = school.attempt("ana", 0), school.attempt("ana", 1)
    group.browser.post(f"{path}/regrade")
    school.mark(first, 3)
    group.browser.post(f"{path}/regrade")
    assert "1 of 2 attempts. Changed: 1." in group.browser.text(path)
    school.mark(second, 1)
    history = group.browser.text(f"{group.path}/history")
    assert (history.count("was begun"), history.count("from 0 to 3 points")) == (1, 1)
    assert group.marks() == {"ana": "3"}


def test_a_regrade_that_hits_our_error_leaves_the_mark(school, group):
    path = f"{group.path}/assignments/{group.assign()}"
    attempt = school.attempt("ana", 3)
    group.browser.post(f"{path}/regrade")
    school.mark(attempt, None)
    assert group.marks() == {"ana": "3"}
    assert "Our error left 1 as they were" in group.browser.text(path)


def test_an_attempt_that_we_failed_to_mark_is_shown_to_the_instructor_and_is_no_zero(school, group):
    group.assign(), school.attempt("ana", None)
    assert group.marks() == {"ana": ""}
    assert "could not be marked, by our error" in group.browser.text(group.path)


def test_an_instructors_run_of_a_learners_code_changes_no_mark(school, group):
    group.assign()
    path = f"{group.learner('ana')}/attempts/{school.attempt('ana', 1)}"
    group.browser.post(f"{path}/try")
    school.mark(school.waiting()[0], 3)
    assert "3 of 3 points" in group.browser.text(path)
    assert group.marks() == {"ana": "1"}
    assert school.workspace("owner").get("/api/modules").json["modules"][0]["best_score"] is None


def test_marks_outlive_their_module(school, group, tmp_path):
    path = f"{group.path}/assignments/{group.assign()}"
    school.attempt("ana", report_of(1, "always-done"))
    write_tiny(tmp_path / "course", ("checks.py", "from stoplab", "broken stoplab"))
    assert group.marks() == {"ana": "1"}
    group.browser.get(path), group.browser.get(group.learner("ana"))


def test_what_to_teach_next_counts_learners_and_not_attempts(school, group):
    path = f"{group.path}/assignments/{group.assign()}"
    for name in ("ben", "eva", "ian"):
        group.join(name)
    for who in ("ana", "ana", "ana", "ben", "eva"):
        school.attempt(who, report_of(1, "always-done"), at=datetime.now() - timedelta(days=2))
    school.attempt("eva", 3), school.attempt("eva", 1), school.attempt("ben", 0)
    page = group.browser.text(path)
    assert "No attempt yet 1 1. Ask 0 2. Echo 2 Finished 1" in page
    assert "You always say done. Still there: 2. 3" in page


def test_names_are_hidden_until_asked_for(school, group):
    assignment = group.assign()
    group.join("zoe", name="Zoe Secreta")
    learner, attempt = group.learner("zoe"), school.attempt("zoe", 1)
    group.browser.post(f"{learner}/override", assignment=assignment, points="2", comment="Why")
    pages = ("", "/history", f"/assignments/{assignment}")
    for path in (*(group.path + page for page in pages), learner, f"{learner}/attempts/{attempt}"):
        assert "zoe" not in group.browser.get(path).text.lower()
        assert "Zoe Secreta" in group.browser.text(f"{path}?names=1")


@pytest.mark.parametrize("name", ["=SUM(A1)", "<b>", "@x", "{name}"])
def test_a_name_is_text_in_every_export_and_page(school, name):
    group = school.group(name=name)
    group.join("ana", name=name), group.assign()
    learner = group.learner("ana")
    attempt = f"{learner}/attempts/{school.attempt('ana', 3)}"
    for path in ("/classes", group.path, f"{group.path}/learners", learner, attempt):
        assert "<b>" not in group.browser.get(f"{path}?names=1").text
        assert name in group.browser.text(f"{path}?names=1")
    assert group.rows()[1][0] == (f"'{name}" if name[0] in "=@" else name)
    sheet = load_workbook(
        io.BytesIO(group.browser.get(f"{group.path}/marks?kind=xlsx").data)
    ).active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["E2"].value) == (name, "s", 3)


def test_moodle_gets_only_those_whom_it_knows_and_the_rest_are_listed(school, group):
    group.add(
        "First name,Last name,Email address\nInés,Muñoz,ines@example.org\nTom,Li,t@example.org"
    )
    group.assign(), school.attempt("Inés Muñoz", 1)
    assert group.rows("kind=moodle&out_of=10") == [
        ["Email address", "Name", "Echo"],
        ["ines@example.org", "Inés Muñoz", "3.33"],
        ["t@example.org", "Tom Li", ""],
    ]
    assert "Moodle would not know them: 1 ana" in group.browser.text(f"{group.path}/export")
    assert "Import the class" in group.browser.get(f"{group.path}/marks?kind=canvas", 400).text


def test_canvas_gets_its_own_identity_columns_back(school, group):
    header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    group.add(f'{",".join(header)},Old (7)\n    Points Possible,,,,,5\n"Muñoz, Inés",12,007,im,B,4')
    group.assign(), school.attempt("Inés Muñoz", 3)
    assert group.rows("kind=canvas&out_of=10&lang=es") == [
        [*header, "Eco"],
        ["    Points Possible", "", "", "", "", "10"],
        ["Muñoz, Inés", "12", "007", "im", "B", "10"],
    ]


def test_an_extension_never_makes_a_learner_later_than_the_class(school, group):
    assignment = group.assign(due="2026-10-01", penalty="50")
    group.browser.post(
        f"{group.learner('ana')}/extension", assignment=assignment, until="2026-10-03"
    )
    group.assign(due="2026-10-10", penalty="50")
    school.attempt("ana", 3, at=utc("2026-10-08 10:00"))
    assert group.marks() == {"ana": "3"}
