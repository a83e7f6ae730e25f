"""The `ai` service, which is the mock AI."""

import os
import socket
from collections.abc import Mapping
from wsgiref.types import WSGIApplication

from stoplab.guest.environment import without_proxy
from stoplab.services.server import Server
from stoplab.settings import Settings
from stoplab_ai import service
from stoplab_ai.scenario import Scenario
from stoplab_ai.upstream import Upstream


def serve(
    address: str, settings: Settings, scenarios: Mapping[str, Scenario] | None = None
) -> None:
    # A provider is reached through the school's proxy, and a model on this machine is not.
    os.environ.update(without_proxy("localhost", "127.0.0.1", "host.docker.internal"))
    Server(
        address,
        lambda: create_app(settings, scenarios or {}),
        keepalive=0,  # A client learns that a reply was cut only when its connection closes.
        limit_request_line=0,
        limit_request_field_size=65536,
        worker_int=lambda _worker: os._exit(0),  # Ctrl+C does not wait for delayed replies.
    ).run()


def create_app(settings: Settings, scenarios: Mapping[str, Scenario]) -> WSGIApplication:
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
