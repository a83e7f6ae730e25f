from datetime import datetime, timedelta

import pytest

from stoplab.backup.manifest import Manifest, Occasion
from stoplab.backup.retention import last_night, to_keep

MONDAY, DAY = datetime(2026, 9, 7, 3), timedelta(days=1)


def backup(made, occasion=Occasion.NIGHTLY, **facts):
    return Manifest(format=1, made=made, occasion=occasion, **facts)


def after(nights, kept=()):
    for night in nights:
        kept = to_keep([*kept, backup(MONDAY + night * DAY)], "UTC")
    return kept


def nights_of(kept):
    return [(one.made - MONDAY).days for one in kept]


@pytest.mark.parametrize(
    ("at", "zone", "night"),
    [
        ("2026-09-07 12:00", "America/Bogota", "2026-09-07 08:00"),
        ("2026-09-07 07:59", "America/Bogota", "2026-09-06 08:00"),
        ("2026-09-07 18:00", "Asia/Tokyo", "2026-09-07 18:00"),
        ("2026-03-29 12:00", "Europe/Athens", "2026-03-29 01:00"),  # Its clocks skip 03:00.
        ("2026-10-25 12:00", "Europe/Athens", "2026-10-25 00:00"),  # They show it twice.
    ],
)
def test_night_is_where_the_school_is(at, zone, night):
    assert last_night(datetime.fromisoformat(at), zone) == datetime.fromisoformat(night)


def test_a_year_leaves_seven_days_and_five_weeks():
    assert nights_of(after(range(367))) == [336, 343, 350, 357, *range(360, 367)]


@pytest.mark.parametrize("first", range(7))
def test_no_backup_outlives_five_weeks_of_later_ones(first):
    upgrade = backup(MONDAY + first * DAY + DAY / 2, Occasion.BEFORE_UPGRADE)
    kept = after(range(first + 1, 35), [*after(range(first + 1)), upgrade])
    assert upgrade in kept
    assert min(nights_of(after([35], kept))) == 7


def test_a_lab_that_was_off_for_the_summer_keeps_its_backups():
    assert nights_of(after([*range(3), 100])) == [0, 1, 2, 100]


def test_backups_made_after_a_mistake_leave_the_nights_own():
    asked = [backup(MONDAY + DAY + timedelta(hours=n), Occasion.ON_REQUEST) for n in range(1, 9)]
    assert to_keep([*after([0, 1]), *asked], "UTC") == [*after([0, 1]), *asked[-3:]]


def test_an_upgrade_that_fails_again_and_again_keeps_few_backups():
    times = (MONDAY + timedelta(minutes=n) for n in range(50))
    assert len(to_keep([backup(at, Occasion.BEFORE_UPGRADE) for at in times], "UTC")) == 4
