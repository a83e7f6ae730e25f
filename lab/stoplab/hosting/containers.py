"""Finds the containers that Compose has started for a lab."""

from collections.abc import Mapping
from dataclasses import dataclass

from stoplab.settings import Settings
from stoplab_grader.sandbox.docker.engine import engine

INSTALLATION_LABEL = "stoplab.installation"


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
    def url(self) -> str | None:
        for port, host in self.ports.items():
            return f"http://{'127.0.0.1' if host in ('0.0.0.0', '::') else host}:{port}"
        return None


def containers(settings: Settings) -> dict[str, ServiceContainer]:
    """Return this lab's containers by service, whether `lab up` or Compose started them."""
    found = {}
    with engine() as api:
        label = f"{INSTALLATION_LABEL}={settings.name}"
        tags = {tag: image["Id"] for image in api.images() for tag in image["RepoTags"] or ()}
        for listed in api.containers(all=True, filters={"label": label}):
            details, labels = api.inspect_container(listed["Id"]), listed["Labels"]
            state = details["State"]
            found[labels["com.docker.compose.service"]] = ServiceContainer(
                name=details["Name"].lstrip("/"),
                project=labels["com.docker.compose.project"],
                state=state["Health"]["Status"]
                if state["Status"] == "running"
                else state["Status"],
                has_old_image=details["Image"] != tags.get(f"{details['Config']['Image']}:latest"),
                ports={p["PublicPort"]: p["IP"] for p in listed["Ports"] if "PublicPort" in p},
            )
    return found
