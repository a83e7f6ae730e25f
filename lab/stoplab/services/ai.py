"""Serves the mock AI, on granian: it answers about twice as fast as gunicorn."""

import socket
from collections.abc import Mapping
from functools import partial
from wsgiref.types import WSGIApplication

from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from stoplab.settings import Settings
from stoplab_ai.scenario import Scenario

_THREADS = 128
"""A delayed reply, or one from a real model, holds a thread while it waits."""


def serve_ai(address: str, settings: Settings, scenarios: Mapping[str, Scenario]) -> None:
    """One worker, because scenarios live in memory."""
    host, _colon, port = address.rpartition(":")
    Granian(
        "ai",
        host,
        int(port),
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        blocking_threads=_THREADS,
        log_level=LogLevels.error,
        workers_kill_timeout=1,
    ).serve(target_loader=partial(create_app, settings, scenarios), wrap_loader=False)


def create_app(settings: Settings, scenarios: Mapping[str, Scenario]) -> WSGIApplication:
    from stoplab_ai import service
    from stoplab_ai.upstream import Upstream

    real = settings.upstream
    if real is None:
        return service.create_app(scenarios)
    upstream = Upstream(real.url, real.model, real.key)

    def upstream_for(caller: str) -> Upstream | None:
        return upstream if real.for_everyone or caller in _addresses(settings.owner_host) else None

    return service.create_app(scenarios, upstream_for)


def _addresses(host: str) -> list[str]:
    """Looked up each time: a container's address changes, and may then become another's."""
    try:
        return socket.gethostbyname_ex(host)[2]
    except OSError:
        return []
