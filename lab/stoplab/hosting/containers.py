"""Finds the containers that Compose has started for a lab."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from docker.errors import NotFound

from stoplab.settings import Settings
from stoplab.workspaces.docker.volumes import INSTALLATION_LABEL
from stoplab_grader.sandbox.docker.engine import engine, find_image


@dataclass(frozen=True)
class ServiceContainer:
    name: str
    project: str
    state: str
    """While it runs, this is `healthy`, `starting` or `unhealthy`. Else it is Docker's status."""
    has_old_image: bool
    ports: Mapping[int, str]
    """Maps each published port to the host's address that it is published on."""

    @property
    def is_running(self) -> bool:
        return self.state in ("healthy", "starting", "unhealthy")

    @property
    def url(self) -> str | None:
        for port, host in self.ports.items():
            return f"http://{'127.0.0.1' if host in ('0.0.0.0', '::') else host}:{port}"
        return None


def containers(settings: Settings) -> dict[str, ServiceContainer]:
    """Return this lab's containers by service, whether `lab up` or Compose started them."""
    found = {}
    with engine() as api:
        label = f"{INSTALLATION_LABEL}={settings.name}"
        for listed in api.containers(all=True, filters={"label": label}):
            with suppress(NotFound):  # It may have been removed since.
                details, labels = api.inspect_container(listed["Id"]), listed["Labels"]
                newest = find_image(api, details["Config"]["Image"])
                published = [port for port in listed.get("Ports") or () if port.get("PublicPort")]
                found[labels["com.docker.compose.service"]] = ServiceContainer(
                    name=details["Name"].lstrip("/"),
                    project=labels["com.docker.compose.project"],
                    state=_state_of(details["State"]),
                    has_old_image=not newest or details["Image"] != newest.id,
                    # Podman leaves the address out where it is every address.
                    ports={port["PublicPort"]: port.get("IP") or "0.0.0.0" for port in published},
                )
    return found


def _state_of(state: Mapping[str, Any]) -> str:
    """Podman reports no health, or an empty one, until its first check has run."""
    if state["Status"] != "running":
        return str(state["Status"])
    return (state.get("Health") or {}).get("Status") or "starting"
