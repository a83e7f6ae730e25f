"""The `ai` service, which is the mock AI."""

import socket
from collections.abc import Mapping
from wsgiref.types import WSGIApplication

from stoplab.services.server import Server
from stoplab.settings import Settings
from stoplab_ai import service
from stoplab_ai.scenario import Scenario
from stoplab_ai.upstream import Upstream


def serve(
    address: str, settings: Settings, scenarios: Mapping[str, Scenario] | None = None
) -> None:
    # Each connection closes after one reply. That is how a client learns that a reply was cut.
    options = {"keepalive": 0, "limit_request_line": 0}
    Server(address, lambda: _create_app(settings, scenarios or {}), **options).run()


def _create_app(settings: Settings, scenarios: Mapping[str, Scenario]) -> WSGIApplication:
    real = settings.upstream
    if real is None:
        return service.create_app(scenarios)
    upstream = Upstream(real.url, real.model, real.key)

    def upstream_for(caller: str) -> Upstream | None:
        return upstream if real.for_everyone or caller in _addresses(settings.owner_host) else None

    return service.create_app(scenarios, upstream_for)


def _addresses(host: str) -> list[str]:
    """Look the host up on every call, because a container's address can pass to another."""
    try:
        return socket.gethostbyname_ex(host)[2]
    except OSError:
        return []
