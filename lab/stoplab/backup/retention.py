"""The rules of when a backup is due, and of which ones are kept. Every time is in UTC."""

from collections.abc import Callable, Hashable, Sequence
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from stoplab.backup.manifest import Manifest, Occasion
from stoplab.classroom.erasure import WEEKS_IN_BACKUPS
from stoplab.classroom.times import local_time

NIGHT = time(3)
NEWEST, DAYS = 3, 7
TOO_OLD = timedelta(days=2)


def last_night(at: datetime, zone: str) -> datetime:
    """Return the latest moment, up to `at`, at which a nightly backup fell due."""
    today = local_time(at, zone).date()
    nights = (datetime.combine(today - timedelta(n), NIGHT, ZoneInfo(zone)) for n in (0, 1, 2))
    instants = (night.astimezone(UTC).replace(tzinfo=None) for night in nights)
    return next(instant for instant in instants if instant <= at)


def to_keep(backups: Sequence[Manifest], zone: str) -> list[Manifest]:
    """Choose among one school's backups. Only days and weeks that have a backup are counted.

    So a lab that was off for the summer keeps what it had. It is the first of a day that stays, so
    that backups made after a mistake do not push out the one from before it.
    """
    ordered = sorted(backups, key=lambda one: one.made)

    def firsts(period: Callable[[datetime], Hashable], count: int) -> list[Manifest]:
        found: dict[Hashable, Manifest] = {}
        for one in ordered:
            found.setdefault(period(local_time(one.made, zone)), one)
        return list(found.values())[-count:]

    weekly = firsts(lambda at: at.isocalendar()[:2], WEEKS_IN_BACKUPS)
    # A lab whose upgrade fails starts again and again, so only the last from a release stays.
    upgrades = {
        (one.release, one.revision): one
        for one in ordered
        if one.occasion == Occasion.BEFORE_UPGRADE
    }
    kept = [*ordered[-NEWEST:], *firsts(datetime.date, DAYS), *weekly, *upgrades.values()]
    return [one for one in ordered if one in kept and one.made >= weekly[0].made]
