"""Times as a class's own clocks show them."""

from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

_DAYS = _("Mon Tue Wed Thu Fri Sat Sun")
_MONTHS = _("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec")


@cache
def zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def zone_named(text: str) -> str:
    """By its whole name or by its city, in any letter case."""
    wanted = text.strip().replace(" ", "_").lower()
    found = [zone for zone in zones() if zone.lower() == wanted]
    found = found or [zone for zone in zones() if zone.lower().endswith(f"/{wanted}")]
    if not found:
        raise InputError(
            _(
                "There is no time zone called {name}. Write one such as Europe/Madrid or "
                "America/Mexico_City.",
                name=text[:100],
            )
        )
    return found[0]


def on_the_wall(moment: datetime, zone: str) -> datetime:
    """A stored moment, as the clock showed it there."""
    return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)).replace(tzinfo=None)


def days_late(wall: datetime, due: datetime | None) -> int:
    """Days that have begun. The due minute is on time to its end, and a day is a calendar's."""
    if due is None or wall < (end := due + timedelta(minutes=1)):
        return 0
    return (wall - end).days + 1


def in_words(wall: datetime) -> Text:
    def nth(names: Text, index: int) -> Text:
        return Text(names.en.split()[index], names.es.split()[index])

    return _(
        "{weekday} {day} {month} {year}, {time}",
        weekday=nth(_DAYS, wall.weekday()),
        day=wall.day,
        month=nth(_MONTHS, wall.month - 1),
        year=wall.year,
        time=wall.strftime("%H:%M"),
    )
