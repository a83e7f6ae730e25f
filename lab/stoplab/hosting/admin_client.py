"""The client with which the owner's commands call the lab. Only the host can read its key."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx

from stoplab.guest.client import refusal_in
from stoplab.hosting import local
from stoplab.hosting.containers import containers
from stoplab.hosting.engine import Engine, engine_state, engine_trouble
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.sandbox.docker.attached import output_of
from stoplab_grader.sandbox.docker.engine import engine

_KEY_IN_THE_CONTAINER = "/tmp/key"


class AdminClient:
    def __init__(self, settings: Settings) -> None:
        url, key = _find(settings)
        self._http = httpx.Client(
            base_url=url,
            headers={
                "Authorization": f"Bearer {key}",
                "Accept": "application/json",
                "Accept-Language": settings.language,
                "Host": "localhost",
            },
            timeout=httpx.Timeout(None, connect=10),  # A backup visits every learner's lab.
            limits=httpx.Limits(max_keepalive_connections=0),
            trust_env=False,
        )

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """Send a request. A refusal raises `InputError`, and a lab out of reach `LabError`."""
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    raise refusal_in(response.status_code, response.read())
                yield response
        except httpx.TransportError as error:
            text = _("The lab does not answer. Whoever runs it can start it with `lab up`.")
            raise LabError(text) from error

    def ask(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        with self.stream(method, path, **options) as response:
            response.read()
            return dict(response.json())

    def link(self) -> str:
        return str(self.ask("POST", "/school/link")["link"])


def health_of(settings: Settings, url: str | None) -> dict[str, str]:
    """Return what the lab's `/health` says, whether well or not, or nothing if it is silent."""
    with suppress(httpx.HTTPError, ValueError):
        query = {"lang": settings.language}
        return dict(httpx.get(f"{url}/health", params=query, timeout=30, trust_env=False).json())
    return {}


def _find(settings: Settings) -> tuple[str, str]:
    if lab := local.running(settings):
        return lab.url, (settings.data / "key").read_text()
    if str(settings.key_file) == _KEY_IN_THE_CONTAINER:
        return "http://127.0.0.1:8000", settings.key_file.read_text()
    state = engine_state()
    if state is Engine.FORBIDDEN:
        raise LabError(engine_trouble(state))
    container = containers(settings).get("lab") if state is Engine.READY else None
    if not container or not container.url:
        raise InputError(_("The lab is not running. Start it with `lab up`."))
    with engine() as api:
        key = output_of(api, container.name, ["cat", _KEY_IN_THE_CONTAINER])
    if not key:
        raise LabError(_("The lab is still starting. `lab logs` shows how far it is."))
    return container.url, key.decode().strip()
