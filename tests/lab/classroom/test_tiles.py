from datetime import datetime, timedelta

import pytest

from stoplab.classroom.presence import Presence, Visit
from stoplab.classroom.tiles import (
    Activity,
    Event,
    Trouble,
    groups_of,
    in_order,
    letters_for,
    tile_of,
)

NOW = datetime(2027, 3, 1, 10)
DAY = 24 * 60


def ago(minutes):
    return NOW - timedelta(minutes=minutes)


def run(minutes, crash=None):
    return Event(ago(minutes), crash, has_failed=bool(crash))


def check(minutes, passed, mistake=None, crash=None):
    return Event(ago(minutes), crash, status="graded", mistake=mistake, steps_passed=passed)


def visit(began=0, acted=0, seen=0, module="shop"):
    return Visit(module, ago(began), ago(acted), ago(seen))


def tile(*events, name="ana", **facts):
    return tile_of(Activity(name, events, **{"visit": visit()} | facts), "shop", 7, NOW)


def test_hands_come_first_then_points_and_last_those_who_need_nothing():
    crashes = [run(minutes, "NameError") for minutes in (3, 2, 1)]
    tiles = [
        tile(*crashes, name="absent", visit=None),
        tile(name="finished", has_finished=True),
        tile(name="elsewhere", visit=visit(module="other")),
        tile(check(1, 2), name="on track"),
        tile(name="slow", visit=visit(began=12)),
        tile(check(4, 1, "budget"), check(2, 1, "budget"), name="repeats"),
        tile(*crashes, name="crashes", hints={0: 1}),
        tile(name="second hand", raised_at=ago(1), hints={0: 3}),
        tile(name="first hand", raised_at=ago(2), has_finished=True),
    ]
    ordered = in_order(tiles)
    assert ordered == tiles[::-1]
    assert [one.points for one in ordered[2:6]] == [4, 2, 1, 0]
    assert [one.activity.member for one in ordered if one.is_stuck] == ["second hand", "crashes"]


@pytest.mark.parametrize(
    ("seen", "state"),
    [
        (None, "absent"),
        (visit(20, 5, 0), "working"),
        (visit(20, 6, 0), "idle"),
        (visit(20, 11, 11), "absent"),
        (visit(DAY, DAY, 0), "absent"),
        (visit(module=None), "working"),
        (visit(module="other"), "elsewhere"),
    ],
)
def test_a_learner_is_working_idle_or_absent_by_their_last_sign(seen, state):
    assert tile(visit=seen).state == state


def test_a_run_in_the_terminal_of_another_modules_page_still_shows():
    assert tile(run(1, "KeyError"), visit=visit(module="other")).is_at_work


@pytest.mark.parametrize("earlier", [DAY, 90], ids=["yesterday", "before a break"])
def test_earlier_work_sets_the_step_and_nothing_else(earlier):
    old = tile(check(earlier + 1, 3, "budget"), run(earlier, "KeyError"), visit=visit(began=4))
    assert (old.step, old.minutes, old.last, old.trouble, old.points) == (3, 4, None, None, 0)


def test_passing_a_step_starts_its_time_and_its_count_afresh():
    one = tile(run(30, "KeyError"), check(25, 0), check(8, 2), hints={0: 2}, visit=visit(began=40))
    assert (one.step, one.minutes, one.failures, one.hints) == (2, 8, 0, 0)


def test_the_time_on_a_step_outlasts_a_restart():
    assert tile(check(25, 2), run(9), visit=visit()).minutes == 25


@pytest.mark.parametrize(
    ("then", "step"), [(check(1, 0), 4), (check(1, 1, crash="KeyError"), 4), (check(1, 2), 2)]
)
def test_only_a_sound_program_that_passes_less_sets_a_learner_back(then, step):
    assert tile(check(5, 4), then).step == step


@pytest.mark.parametrize(
    ("events", "trouble"),
    [
        ([run(2, "KeyError"), run(1)], None),
        ([check(2, 3, "budget"), run(1)], Trouble(mistake="budget")),
        ([check(2, 3, "budget"), run(1, "KeyError")], Trouble(crash="KeyError")),
        ([check(3, 3, "budget"), run(2, "KeyError"), run(1)], Trouble(mistake="budget")),
        ([check(2, 0, crash="SyntaxError"), run(1)], None),
        ([check(2, 3, crash="ValueError"), run(1)], Trouble(crash="ValueError")),
        ([check(1, 3, "budget", "ValueError")], Trouble(mistake="budget")),
        ([run(2, "KeyError"), check(1, 3)], None),
        ([check(2, 3), check(1, 4, "budget")], None),
        ([check(3, 3), check(2, 4, "budget"), check(1, 4, "budget")], Trouble(mistake="budget")),
    ],
)
def test_a_trouble_is_shown_until_something_disproves_it(events, trouble):
    assert tile(*events).trouble == trouble


@pytest.mark.parametrize("status", ["error", "waiting"])
def test_a_check_that_we_have_not_marked_is_never_held_against_the_learner(status):
    one = tile(check(9, 2), *(Event(ago(minutes), status=status) for minutes in (3, 2, 1)))
    assert (one.step, one.points, one.trouble, one.last.status) == (2, 0, None, status)


def test_groups_hold_only_those_at_work_and_the_largest_comes_first():
    wrong = check(1, 2, "budget")
    crashing, *same = tile(run(1, "KeyError")), tile(wrong), tile(wrong, visit=visit(9, 9))
    others = [tile(wrong, has_finished=True), tile(wrong, visit=None), tile(check(1, 2))]
    assert list(groups_of([crashing, *same, *others]).items()) == [
        (Trouble(mistake="budget"), same),
        (Trouble(crash="KeyError"), [crashing]),
    ]


def test_of_several_open_pages_the_one_in_use_says_where_a_learner_is():
    presence = Presence()
    presence.note("ana", "other", acted=ago(30), seen=ago(30))
    presence.note("ana", "shop", acted=ago(20), seen=ago(20))
    presence.note("ana", None, acted=ago(10), seen=ago(10))
    presence.note("ana", "other", acted=ago(30), seen=NOW)
    assert presence.of("ana") == visit(began=20, acted=10)


def test_a_page_that_was_left_open_overnight_begins_a_new_visit():
    presence = Presence()
    presence.note("ana", "shop", acted=ago(DAY), seen=ago(1))
    presence.note("ana", "shop", acted=NOW, seen=NOW)
    assert presence.of("ana") == visit()


def test_a_group_keeps_its_letter_and_a_new_one_takes_none_that_was_just_in_use():
    first = letters_for(["loops", "crashes"], {})
    assert first == {"loops": "A", "crashes": "B"}
    assert letters_for(["typo", "crashes"], first) == {"typo": "C", "crashes": "B"}
    assert len(set(letters_for(range(60), {}).values())) == 60
