"""Reads and shows times in a class's time zone. They are stored in UTC."""

import re
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from stoplab.formats import validation
from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

MINUTE = timedelta(minutes=1)
_DAYS = _("Mon Tue Wed Thu Fri Sat Sun")
_MONTHS = _("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec")
_AREAS = "Africa America Antarctica Arctic Asia Atlantic Australia Europe Indian Pacific"


@cache
def zones() -> list[str]:
    """Return the zones to offer. Fixed offsets are left out, as their names reverse the sign."""
    places = (zone for zone in available_timezones() if zone.split("/")[0] in _AREAS.split())
    return [*sorted(places), "UTC"]


def zone_named(name: str) -> str:
    """Find a zone by its name or its city, ignoring case and accents, or raise `InputError`."""
    names = {zone.rpartition("/")[2].lower(): zone for zone in reversed(zones())}
    whole = {zone.lower(): zone for zone in available_timezones() - {"localtime", "Factory"}}
    wanted = validation.unaccented(name).replace(" ", "_")
    if found := whole.get(wanted) or names.get(wanted):
        return found
    near = [names[city] for city in get_close_matches(wanted.rpartition("/")[2], names, 3, 0.8)]
    text = _(
        "There is no time zone called {name}. Give a city, and not an offset such as GMT-5, "
        "which does not say when the clocks change. For example: {zones}"
    )
    examples = near or ("America/Bogota", "America/Mexico_City", "Europe/Madrid")
    raise InputError(text.format(name=name[:100], zones=", ".join(examples)))


def zone_label(zone: str) -> str:
    if offset := re.fullmatch(r"Etc/GMT([+-][1-9]\d?)", zone):
        return f"UTC{-int(offset[1]):+d}"
    return zone.replace("_", " ")


def local_time(moment: datetime, zone: str) -> datetime:
    """Convert a stored time to what a clock in the zone showed."""
    return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)).replace(tzinfo=None)


def for_field(moment: datetime | None, zone: str) -> str:
    return local_time(moment, zone).isoformat(timespec="minutes") if moment else ""


def read_instant(
    text: str, field: Text, zone: str, *, is_end: bool, old: datetime | None = None
) -> datetime | None:
    """Read a typed time into UTC, or return None for empty text.

    A date with no time, or an hour that the clocks repeat, is read in the learner's favour. `old`
    is the time that the field was filled with, and is returned if the text still shows it.
    """
    local = validation.moment(text, field, usual=(23, 59) if is_end else (0, 0))
    if local is None:
        return None
    if old and local_time(old, zone) == local:
        return old
    return instant_of(local, zone, is_end=is_end)


def instant_of(local: datetime, zone: str, *, is_end: bool) -> datetime:
    """Convert what a clock shows to UTC. Where the clocks change, favour the learner."""
    both = [local.replace(tzinfo=ZoneInfo(zone), fold=fold).astimezone(UTC) for fold in (0, 1)]
    return (max(both) if is_end else min(both)).replace(tzinfo=None)


def in_words(moment: datetime, zone: str) -> Text:
    def nth(names: Text, index: int) -> Text:
        return Text(names.en.split()[index], names.es.split()[index])

    local = local_time(moment, zone)
    return _(
        "{weekday} {day} {month} {year}, {time}",
        weekday=nth(_DAYS, local.weekday()),
        day=local.day,
        month=nth(_MONTHS, local.month - 1),
        year=local.year,
        time=local.strftime("%H:%M"),
    )


def with_zone(moment: datetime, zone: str) -> Text:
    return _("{when} ({zone})", when=in_words(moment, zone), zone=zone_label(zone))
