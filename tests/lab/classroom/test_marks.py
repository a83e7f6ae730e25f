import re
from datetime import datetime, timedelta

import pytest

from tests.school import report_of
from tests.tiny import TYPO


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
    group.assign(due="2026-03-10", penalty="80")
    school.attempt("ana", 1, at=utc("2026-03-10 10:00"))
    school.attempt("ana", 3, at=utc("2026-03-11 10:00"))
    school.attempt("ana", 0, at=utc("2026-03-11 11:00"))
    assert group.marks() == {"ana": "1"}
    path = f"{group.mark('ana')}/extension"
    group.browser.post(path, 400, until="2026-03-09")
    group.browser.post(path, until="2026-03-11")
    assert group.marks() == {"ana": "3"}
    assert "Due Wed 11 Mar 2026, 23:59 (UTC)." in group.ana.text("/")
    group.browser.post(path, until="")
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
        {"due": "2026-03-11", "closes": "2026-03-10"},
        {"opens": "2026-03-11", "closes": "2026-03-10"},
        {"penalty": "10"},
        {"due": "2026-03-10", "penalty": "101"},
        {"to_step": "3"},
    ],
)
def test_terms_that_make_no_sense_assign_nothing(group, terms):
    group.browser.post(f"{group.path}/assignments", 400, module="echo", **terms)
    assert group.facts("assignments") == []


def test_a_mark_set_by_hand_needs_a_reason_stays_and_is_flagged_once_it_is_beaten(school, group):
    group.assign(), school.attempt("ana", 1)
    path = f"{group.mark('ana')}/override"
    for points, comment in (("2", " "), ("4", "Why"), ("nan", "Why"), ("-1", "Why")):
        group.browser.post(path, 400, points=points, comment=comment)
    group.browser.post(path, points="2,5", comment="Explained {it} aloud")
    assert "attempts give" not in group.browser.text(group.path)
    school.attempt("ana", 3)
    assert group.marks() == {"ana": "2.5"}
    assert "2.5 set by hand attempts give 3" in group.browser.text(group.path)
    assert "That beats the mark set by hand" in group.browser.text(group.mark("ana"))
    assert "Set by your instructor: Explained {it} aloud" in group.ana.text("/")
    assert "from 1 of 3 to 2.5 of 3. Explained" in group.history()
    group.browser.post(path, points="", comment="Explained {it} aloud")
    assert (group.marks(), "Explained" in group.ana.text("/")) == ({"ana": "3"}, False)


@pytest.mark.parametrize(
    ("action", "form"),
    [("comment", {"text": "Nearly"}), ("override", {"points": "", "comment": "Nearly"})],
)
def test_a_comment_needs_no_mark_and_freezes_none(school, group, action, form):
    group.assign()
    group.browser.post(f"{group.mark('ana')}/{action}", **form)
    assert (group.marks(), "Owner says: Nearly" in group.ana.text("/")) == ({"ana": ""}, True)
    school.attempt("ana", 3)
    assert group.marks() == {"ana": "3"}


@pytest.mark.parametrize(("penalty", "mark"), [("100", "0"), ("25", "1.5")])
def test_late_work_shows_the_mark_that_counts_and_says_why(school, group, penalty, mark):
    assignment = group.assign(due="2026-03-10", penalty=penalty)
    school.attempt("ana", 1, at=utc("2026-03-12 09:00"))
    school.attempt("ana", 3, at=utc("2026-03-12 10:00"))
    lost = min(100, 2 * int(penalty))
    for page in (group.browser.text(group.mark("ana")), group.ana.text("/account/marks")):
        assert f"{mark} of 3 The best attempt arrived on Thu 12 Mar 2026, 10:00 (UTC)" in page
        assert f"earned 3 of 3 points. Days late: 2. That costs {lost}%." in page
    report = group.ana.call("GET", "/modules/echo/progress")["parts"]
    pages = [group.browser.get(f"{group.path}{p}").text for p in ("", f"/assignments/{assignment}")]
    for html in (*pages, group.ana.get("/").text, report["report"], report["tasks"]):
        assert {float(value) for value in re.findall('<progress value="(.*?)"', html)} <= {
            float(mark)
        }
        assert not re.search('ull marks|class="(full|card done)"|<p class="note good">', html)
    assert group.mark("ana") in pages[0]


def test_assigning_again_replaces_no_terms_unasked_and_says_whose_marks_would_move(school, group):
    group.join("ben"), group.assign(due="2026-03-10", penalty="10")
    school.attempt("ana", 3, at=utc("2026-03-11 10:00"))
    school.attempt("ben", 3, at=utc("2026-03-01 10:00"))
    path = f"{group.path}/assignments"
    assert "Echo (assigned already)" in group.browser.text(path)
    group.browser.post(path, 200, module="echo")
    group.browser.post(
        path, 200, module="echo", due="2026-03-10", penalty="10", shows_solution="on"
    )
    assert group.browser.script(path, module="echo", dry_run="on")["moves"] == [
        ["ana", "Echo: from 2.7 of 3 to 3 of 3."]
    ]
    assert (group.marks(), "new terms" in group.history()) == ({"ana": "2.7", "ben": "3"}, False)
    asked = group.browser.confirm(path, module="echo")
    assert ("would move: 1." in asked, "ana Echo 2.7 of 3 3 of 3" in asked) == (True, True)
    assert (
        "Owner ana Echo has new terms. Before: Due Tue 10 Mar 2026, 23:59 (UTC). Later attempts "
        "lose 10% a day. Now: No due time. The mark went from 2.7 of 3 to 3 of 3."
    ) in group.history()


def test_new_terms_and_a_withdrawal_ask_first_where_a_mark_would_move(school, group):
    path = f"{group.path}/assignments/{group.assign()}"
    school.attempt("ana", 3, at=utc("2026-03-11 10:00"))
    group.browser.post(path, due="2026-03-10")
    assert "3 of 3 1.5 of 3" in group.browser.confirm(path, due="2026-03-10", penalty="50")
    assert "1.5 of 3 no mark" in group.browser.confirm(f"{path}/withdraw")
    assert "withdrawn. The mark went from 1.5 of 3 to no mark." in group.history()
    group.assign()
    assert group.marks() == {"ana": "3"}


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Bogotá", "UTC", "Pacific/Apia"])
def test_another_zone_moves_no_deadline_and_no_day_of_lateness(school, zone):
    group = school.group(zone="Europe/Madrid")
    group.join("ana"), group.join("ben"), group.assign(due="2026-10-24 20:00", penalty="10")
    school.attempt("ana", 3, at=utc("2026-10-24 18:00"))
    school.attempt("ben", 3, at=utc("2026-10-25 18:30"))
    group.browser.post(f"{group.path}/settings", name="4B", zone=zone)
    assert group.marks() == {"ana": "3", "ben": "2.7"}
    (shown,) = group.facts("assignments")
    assert shown["due"] != "2026-10-24T20:00:00"
    group.assign(due=shown["due"], penalty="10", shows_solution="on")
    assert group.marks() == {"ana": "3", "ben": "2.7"}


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


def test_a_zone_whose_name_has_its_sign_reversed_is_shown_as_it_is_meant(school):
    group = school.group(zone="Etc/GMT-5")
    assert "UTC+5" in school.owner.text("/classes")
    assert 'value="Etc/GMT-5" selected' in school.owner.get(f"{group.path}/settings").text


def test_an_attempt_that_we_failed_to_mark_is_shown_to_the_instructor_and_is_no_zero(school, group):
    group.assign(), school.attempt("ana", None)
    assert group.marks() == {"ana": ""}
    assert "could not be marked, by our error" in group.browser.text(group.path)


def test_marks_outlive_their_module(school, group):
    path = f"{group.path}/assignments/{group.assign()}"
    school.attempt("ana", report_of(1, "always-done"))
    school.edit(TYPO)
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
    group.override("zoe", "2")
    pages = ("", "/history", f"/assignments/{assignment}")
    for path in (
        *(group.path + page for page in pages),
        learner,
        group.mark("zoe"),
        f"{learner}/attempts/{attempt}",
    ):
        assert "zoe" not in group.browser.get(path).text.lower()
        assert "Zoe Secreta" in group.browser.text(f"{path}?names=1")


def test_an_extension_never_makes_a_learner_later_than_the_class(school, group):
    group.assign(due="2026-10-01", penalty="50")
    group.browser.post(f"{group.mark('ana')}/extension", until="2026-10-03")
    group.assign(due="2026-10-10", penalty="50")
    school.attempt("ana", 3, at=utc("2026-10-08 10:00"))
    assert group.marks() == {"ana": "3"}
