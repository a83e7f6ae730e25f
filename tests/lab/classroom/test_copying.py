"""Copying a class for next year."""

import copy
import shutil
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stoplab.classroom.copying import moved
from stoplab.classroom.policy import Terms
from stoplab.classroom.times import instant_of, local_time

from tests.tiny import TYPO, WORTH_MORE

MADRID = "Europe/Madrid"


def facts_of(school_class):
    classes = school_class.browser.call("GET", "/classes")["classes"]
    return next(one for one in classes if one["id"] == school_class.id)


def copy_of(school_class, name="Next", **form):
    said = school_class.browser.script(f"{school_class.path}/copy", name=name, **form)
    new = copy.copy(school_class)
    new.id, new.path = said["id"], f"/classes/{said['id']}"
    return new, " ".join(said["details"])


def test_a_copy_has_the_settings_staff_and_terms_and_nothing_of_the_learners(school):
    old = school.new_class(school.instructor("ines"), zone=MADRID)
    form = {"name": "4B", "zone": MADRID, "language": "es", "out_of": "20", "missing": "exempt"}
    old.browser.post(f"{old.path}/settings", **form, only_assigned="on", has_code="on")
    old.hire("tom", "assistant"), old.hire("sol", "substitute", until="2099-01-01")
    old.join("ana")
    old.assign(to_step="1", weight="0.5", period="First", ignores_practice="on")
    old.assign(opens="2026-03-23 09:00", due="2026-03-27 20:00", penalty="10", shows_solution="on")
    old.override("ana", "2")
    new, said = copy_of(old, weeks="53")

    before, after = facts_of(old), facts_of(new)
    assert {key for key in before if before[key] != after[key]} == {
        *("id", "name", "code", "join", "learners")
    }
    assert after["learners"] == 0
    assert "Ana" not in new.history()
    staff = new.browser.call("GET", f"{new.path}/settings")["staff"]
    assert [(one["name"], one["role"]) for one in staff] == [
        ("ines", "teacher"),
        ("tom", "assistant"),
    ]
    (part, whole), (new_part, new_whole) = old.facts("assignments"), new.facts("assignments")
    assert new_part == part | {"id": new_part["id"]}
    times = {"opens": "2027-03-29T09:00:00", "due": "2027-04-02T20:00:00"}  # Now in summer time.
    own = {key: new_whole[key] for key in ("id", "terms")}
    assert new_whole == whole | times | own | {"shows_solution": False}
    assert "Its solution is closed again" in said


@pytest.mark.parametrize(
    ("form", "due"),
    [
        ({}, "2027-09-13"),
        ({"starts": "2027-09-06"}, "2027-09-06"),
        ({"starts": "2027-09-07"}, "2027-09-13"),
        ({"weeks": "0"}, "2026-09-14"),
    ],
)
def test_the_first_date_falls_on_its_weekday_in_the_week_from_the_start(school, form, due):
    old = school.new_class(zone="Pacific/Auckland")
    old.assign(due="2026-09-14 08:00")
    assert copy_of(old, **form)[0].facts("assignments")[0]["due"] == f"{due}T08:00:00"


def test_the_dates_are_shown_before_anything_is_made_and_bad_input_makes_nothing(school):
    old = school.new_class()
    old.assign(due="2026-09-14 08:00")
    path = f"{old.path}/copy"
    for form, reason in (
        ({"name": "4b"}, "already a class called"),
        ({"name": "5B", "starts": "2027-09-06", "weeks": "3"}, "not both"),
        ({"name": "5B", "starts": "2077-09-06"}, "Check its year"),
        ({"name": "5B", "weeks": "-1"}, "whole number"),
    ):
        assert reason in school.owner.post(path, 400, **form).text
    assert "Due Mon 13 Sep 2027, 08:00" in school.owner.post(path, 200, name="5B").text
    assert len(school.owner.call("GET", "/classes")["classes"]) == 1
    school.owner.confirm(path, name="5B")
    assert len(school.owner.call("GET", "/classes")["classes"]) == 2


def test_a_module_that_has_changed_broken_or_gone_is_handled_and_said(school):
    old = school.new_class()
    for name in ("echo", "broken", "gone"):
        school.edit(("module.toml", '"Echo"', f'"The {name}"'), name=name)
        old.assign(name)
    school.edit(WORTH_MORE), school.edit(TYPO, name="broken"), shutil.rmtree(school.folder / "gone")
    new, said = copy_of(old)
    echo, broken = new.facts("assignments")
    assert echo["version"] == school.course().module("echo").version
    assert echo["note"] is None
    assert broken["module"] == "broken"
    assert "must be mended" in said
    assert "(points: 9, not 3)" in said
    assert "The gone is left out" in said


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.datetimes(datetime(2026, 1, 1), datetime(2028, 1, 1)).filter(lambda time: time.hour > 3),
    st.integers(-60, 120),
    st.sampled_from([MADRID, "America/Santiago", "Australia/Lord_Howe", "UTC"]),
)
def test_a_moved_time_keeps_its_weekday_and_its_hour(local, weeks, zone):
    due = moved(Terms(due=instant_of(local, zone, is_end=True)), weeks, zone).due
    assert local_time(due, zone) == local + timedelta(weeks=weeks)


def test_an_hour_that_the_clocks_skip_never_makes_it_close_before_it_is_due():
    terms = moved(
        Terms(due=datetime(2027, 3, 21, 1, 30), closes=datetime(2027, 3, 21, 2)), 1, MADRID
    )
    assert terms.due == terms.closes == datetime(2027, 3, 28, 1, 30)
