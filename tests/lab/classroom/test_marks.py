import re
from datetime import datetime, timedelta

import pytest

from tests.school import report_of, words_of
from tests.tiny import TYPO


def utc(text):
    return datetime.fromisoformat(text)


@pytest.fixture
def school_class(school):
    school_class = school.new_class()
    school_class.ana = school_class.join("ana")
    return school_class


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
        ("Europe/Madrid", "2026-10-25 02:30", "2026-10-25 01:30", "3"),
        ("Europe/Madrid", "2026-10-25 02:30", "2026-10-25 01:31", "2.7"),
        ("Europe/Madrid", "2026-03-28 20:00", "2026-03-29 18:01", "2.4"),
        ("UTC", "2026-03-10", "2026-03-10 23:59:59", "3"),
        ("UTC", "2026-03-10", "2026-03-11 00:00:00", "2.7"),
        ("UTC", "2026-03-10", "2026-06-01 00:00:00", "0"),
    ],
)
def test_lateness_goes_by_the_classs_clock_and_by_when_an_attempt_arrived(
    school, zone, due, sent, mark
):
    school_class = school.new_class(zone=zone)
    school_class.join("ana"), school_class.assign(due=due, penalty="10")
    school.attempt("ana", 3, at=utc(sent))
    assert school_class.marks() == {"ana": mark}


def test_an_attempt_sent_a_second_before_the_deadline_is_on_time_when_marked_later(
    school, school_class
):
    school_class.assign(due="2026-03-10 12:00", penalty="100")
    waiting = school.attempt("ana", at=utc("2026-03-10 11:59:59"))
    assert (
        school_class.marks(),
        "being marked" in school_class.browser.text(school_class.path),
    ) == ({"ana": ""}, True)
    school.mark(waiting, 3)
    assert school_class.marks() == {"ana": "3"}


def test_the_mark_is_the_best_attempt_after_its_penalty_and_an_extension_lifts_that(
    school, school_class
):
    school_class.assign(due="2026-03-10", penalty="80")
    school.attempt("ana", 1, at=utc("2026-03-10 10:00"))
    school.attempt("ana", 3, at=utc("2026-03-11 10:00"))
    school.attempt("ana", 0, at=utc("2026-03-11 11:00"))
    assert school_class.marks() == {"ana": "1"}
    path = f"{school_class.mark('ana')}/extension"
    school_class.browser.post(path, 400, until="2026-03-09")
    school_class.browser.post(path, until="2026-03-11")
    assert school_class.marks() == {"ana": "3"}
    assert "Due Wed 11 Mar 2026, 23:59 (UTC)." in school_class.ana.text("/")
    school_class.browser.post(path, until="")
    assert school_class.marks() == {"ana": "1"}


def test_a_module_can_be_assigned_to_a_step_and_again_whole(school, school_class):
    school_class.assign(to_step="1"), school_class.assign(), school_class.assign(to_step="2")
    school.attempt("ana", 1)
    assert school_class.rows("out_of=10")[0][4:6] == [
        "Echo, to step 1 (out of 10)",
        "Echo (out of 10)",
    ]
    assert school_class.marks("out_of=10") == {"ana": "10,3.33"}


@pytest.mark.parametrize(
    "terms",
    [
        {"due": "10/03/2026"},
        {"due": "2026-02-30"},
        {"opens": "2026-03-11", "due": "2026-03-10"},
        {"due": "2026-03-11", "closes": "2026-03-10"},
        {"opens": "2026-03-11", "closes": "2026-03-10"},
        {"penalty": "10"},
        {"due": "2026-03-10", "penalty": "101"},
        {"to_step": "3"},
    ],
)
def test_terms_that_make_no_sense_assign_nothing(school_class, terms):
    school_class.browser.post(f"{school_class.path}/assignments", 400, module="echo", **terms)
    assert school_class.facts("assignments") == []


def test_a_mark_set_by_hand_needs_a_reason_stays_and_is_flagged_once_it_is_beaten(
    school, school_class
):
    school_class.assign(), school.attempt("ana", 1)
    path = f"{school_class.mark('ana')}/override"
    for points, comment in (("2", " "), ("4", "Why"), ("nan", "Why"), ("-1", "Why")):
        school_class.browser.post(path, 400, points=points, comment=comment)
    school_class.browser.post(path, points="2,5", comment="Explained {it} aloud")
    assert "attempts give" not in school_class.browser.text(school_class.path)
    school.attempt("ana", 3)
    assert school_class.marks() == {"ana": "2.5"}
    assert "2.5 set by hand attempts give 3" in school_class.browser.text(school_class.path)
    assert "That beats the mark set by hand" in school_class.browser.text(school_class.mark("ana"))
    assert "Set by your instructor: Explained {it} aloud" in school_class.ana.text("/")
    assert "from 1 of 3 to 2.5 of 3. Explained" in school_class.history()
    school_class.browser.post(path, points="", comment="Explained {it} aloud")
    assert (school_class.marks(), "Explained" in school_class.ana.text("/")) == (
        {"ana": "3"},
        False,
    )


@pytest.mark.parametrize(
    ("action", "form"),
    [("comment", {"text": "Nearly"}), ("override", {"points": "", "comment": "Nearly"})],
)
def test_a_comment_needs_no_mark_and_freezes_none(school, school_class, action, form):
    school_class.assign()
    school_class.browser.post(f"{school_class.mark('ana')}/{action}", **form)
    assert (school_class.marks(), "Owner says: Nearly" in school_class.ana.text("/")) == (
        {"ana": ""},
        True,
    )
    school.attempt("ana", 3)
    assert school_class.marks() == {"ana": "3"}


@pytest.mark.parametrize(("penalty", "mark"), [("100", "0"), ("25", "1.5")])
def test_late_work_shows_the_mark_that_counts_and_says_why(school, school_class, penalty, mark):
    assignment = school_class.assign(due="2026-03-10", penalty=penalty)
    school.attempt("ana", 1, at=utc("2026-03-12 09:00"))
    school.attempt("ana", 3, at=utc("2026-03-12 10:00"))
    lost = min(100, 2 * int(penalty))
    for page in (
        school_class.browser.text(school_class.mark("ana")),
        school_class.ana.text("/account/marks"),
    ):
        assert f"{mark} of 3 The best attempt arrived on Thu 12 Mar 2026, 10:00 (UTC)" in page
        assert f"earned 3 of 3 points. Days late: 2. That costs {lost}%." in page
    report = school_class.ana.call("GET", "/modules/echo/progress")["parts"]
    pages = [
        school_class.browser.get(f"{school_class.path}{p}").text
        for p in ("", f"/assignments/{assignment}")
    ]
    shown = (*pages, school_class.ana.get("/").text, report["report"], report["tasks"])
    bars = [[float(n) for n in re.findall('<progress value="(.*?)"', html)] for html in shown]
    assert bars == [[float(mark)]] * 3 + [[], []]
    for html in shown:
        assert not re.search('ull marks|class="(full|card done)"|<p class="note good">', html)
    assert school_class.mark("ana") in pages[0]


def test_assigning_again_replaces_no_terms_unasked_and_says_whose_marks_would_move(
    school, school_class
):
    school_class.join("ben"), school_class.assign(due="2026-03-10", penalty="10")
    school.attempt("ana", 3, at=utc("2026-03-11 10:00"))
    school.attempt("ben", 3, at=utc("2026-03-01 10:00"))
    path = f"{school_class.path}/assignments"
    assert "Echo (assigned already)" in school_class.browser.text(path)
    school_class.browser.post(path, 200, module="echo")
    school_class.browser.post(
        path, 200, module="echo", due="2026-03-10", penalty="10", shows_solution="on"
    )
    assert school_class.browser.script(path, module="echo", dry_run="on")["moves"] == [
        ["ana", "Echo: from 2.7 of 3 to 3 of 3."]
    ]
    assert (school_class.marks(), "new terms" in school_class.history()) == (
        {"ana": "2.7", "ben": "3"},
        False,
    )
    hidden = words_of(school_class.browser.post(path, 200, module="echo").text)
    assert re.search(r"Learner \d Echo 2.7 of 3 3 of 3 Yes, do it Show names", hidden)
    asked = school_class.browser.confirm(f"{path}?names=1", module="echo")
    assert ("would move: 1." in asked, "ana Echo 2.7 of 3 3 of 3" in asked) == (True, True)
    assert (
        "Owner ana Echo has new terms. Before: Due Tue 10 Mar 2026, 23:59 (UTC). Later attempts "
        "lose 10% a day. Now: No due time. The mark went from 2.7 of 3 to 3 of 3."
    ) in school_class.history()


def test_new_terms_and_a_withdrawal_ask_first_where_a_mark_would_move(school, school_class):
    path = f"{school_class.path}/assignments/{school_class.assign()}"
    school.attempt("ana", 3, at=utc("2026-03-11 10:00"))
    school_class.browser.post(path, due="2026-03-10")
    assert "3 of 3 1.5 of 3" in school_class.browser.confirm(path, due="2026-03-10", penalty="50")
    assert "1.5 of 3 no mark" in school_class.browser.confirm(f"{path}/withdraw")
    assert "withdrawn. The mark went from 1.5 of 3 to no mark." in school_class.history()
    school_class.assign()
    assert school_class.marks() == {"ana": "3"}


@pytest.mark.slow
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Bogotá", "UTC", "Pacific/Apia"])
def test_another_zone_moves_no_deadline_and_no_day_of_lateness(school, zone):
    school_class = school.new_class(zone="Europe/Madrid")
    (
        school_class.join("ana"),
        school_class.join("ben"),
        school_class.assign(due="2026-10-24 20:00", penalty="10"),
    )
    school.attempt("ana", 3, at=utc("2026-10-24 18:00"))
    school.attempt("ben", 3, at=utc("2026-10-25 18:30"))
    school_class.browser.post(f"{school_class.path}/settings", name="4B", zone=zone)
    assert school_class.marks() == {"ana": "3", "ben": "2.7"}
    (shown,) = school_class.facts("assignments")
    assert shown["due"] != "2026-10-24T20:00:00"
    school_class.assign(due=shown["due"], penalty="10", shows_solution="on")
    assert school_class.marks() == {"ana": "3", "ben": "2.7"}


@pytest.mark.parametrize(
    ("typed", "zone"),
    [
        *((name, "America/Bogota") for name in ("Bogotá", "america/bogotá", " BOGOTA ")),
        ("São Paulo", "America/Sao_Paulo"),
        ("utc", "UTC"),
        *((name, None) for name in ("GMT-5", "UTC-5", "gmt+1", "-05:00", "Bogta", "")),
    ],
)
def test_a_zone_is_a_place_and_never_an_offset(school, typed, zone):
    made = school.owner.script("/classes", 200 if zone else 400, name="4B", zone=typed)
    assert made.get("zone") == zone
    assert zone or "America/Bogota" in made["error"]


def test_a_misspelt_city_gets_the_nearest_zone_as_its_example(school):
    refusal = school.owner.script("/classes", 400, name="4B", zone="Tokio")["error"]
    assert refusal.endswith("For example: Asia/Tokyo")


def test_a_zone_whose_name_has_its_sign_reversed_is_shown_as_it_is_meant(school):
    school_class = school.new_class(zone="Etc/GMT-5")
    assert "UTC+5" in school.owner.text("/classes")
    assert 'value="Etc/GMT-5" selected' in school.owner.get(f"{school_class.path}/settings").text


def test_an_attempt_that_we_failed_to_mark_is_shown_to_the_instructor_and_is_no_zero(
    school, school_class
):
    school_class.assign(), school.attempt("ana", None)
    assert school_class.marks() == {"ana": ""}
    assert "could not be marked, by our error" in school_class.browser.text(school_class.path)


def test_marks_outlive_their_module(school, school_class):
    path = f"{school_class.path}/assignments/{school_class.assign()}"
    school.attempt("ana", report_of(1, "always-done"))
    school.edit(TYPO)
    assert school_class.marks() == {"ana": "1"}
    school_class.browser.get(path), school_class.browser.get(school_class.learner("ana"))


def test_what_to_teach_next_counts_learners_and_not_attempts(school, school_class):
    path = f"{school_class.path}/assignments/{school_class.assign()}"
    for name in ("ben", "eva", "ian"):
        school_class.join(name)
    for who in ("ana", "ana", "ana", "ben", "eva"):
        school.attempt(who, report_of(1, "always-done"), at=datetime.now() - timedelta(days=2))
    school.attempt("eva", 3), school.attempt("eva", 1), school.attempt("ben", 0)
    page = school_class.browser.text(path)
    assert "No attempt yet 1 1. Ask 0 2. Echo 2 Finished 1" in page
    assert "You always say done. Still there: 2. 3" in page


def test_an_extension_never_makes_a_learner_later_than_the_class(school, school_class):
    school_class.assign(due="2026-10-01", penalty="50")
    school_class.browser.post(f"{school_class.mark('ana')}/extension", until="2026-10-03")
    school_class.assign(due="2026-10-10", penalty="50")
    school.attempt("ana", 3, at=utc("2026-10-08 10:00"))
    assert school_class.marks() == {"ana": "3"}
