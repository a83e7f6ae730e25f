"""Reads the services' logs, from Docker or from the files of a lab without it."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stoplab.hosting import local
from stoplab.hosting.containers import containers
from stoplab.hosting.engine import Engine, engine_state, engine_trouble
from stoplab.logs import without_secrets
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.sandbox.docker.engine import engine

SERVICES = ("lab", "grader", "ai", "https")
_TIMED = re.compile(r"(?:(\d{4}-\d\d-\d\dT[\d:.]+)Z )?(?:\d{4}-\d\d-\d\dT[\d:]+Z )?(.*)")
_FOLLOWED_LINES = 1000


class Line(NamedTuple):
    time: str
    service: str
    text: str


def read_logs(settings: Settings, services: Sequence[str], count: int) -> list[Line]:
    """Return the last lines. They can be read whether or not the services are well."""
    lines = []
    for service, log in _logs(settings, services, count).items():
        moment = "0000-00-00T00:00:00"
        for found in map(_TIMED.match, log.splitlines()):
            if found and found[2]:
                moment = found[1] or moment
                lines.append(Line(moment, service, without_secrets(found[2])))
    return sorted(lines, key=lambda line: line.time)[-count:]


def followed(settings: Settings, services: Sequence[str], count: int) -> Iterator[Line]:
    seen = read_logs(settings, services, max(count, _FOLLOWED_LINES))
    yield from seen[-count:]
    while True:
        time.sleep(1)
        earlier, seen = set(seen), read_logs(settings, services, _FOLLOWED_LINES)
        yield from (line for line in seen if line not in earlier)


def _logs(settings: Settings, services: Sequence[str], count: int) -> dict[str, str]:
    state = engine_state()
    if state is Engine.READY and (found := containers(settings)):
        with engine() as api:
            return {
                name: api.logs(one.name, timestamps=True, tail=count).decode(errors="replace")
                for name, one in found.items()
                if name in services
            }
    files = {name: local.log_of(name, settings.data) for name in services}
    if logs := {n: file.read_text(errors="replace") for n, file in files.items() if file.exists()}:
        return logs
    if state is Engine.FORBIDDEN:
        raise LabError(engine_trouble(state))
    raise InputError(_("The lab is not running. Start it with `lab up`."))
