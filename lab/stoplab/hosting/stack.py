"""Runs the lab on Docker, as containers that Compose starts."""

import os
import re
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from docker.errors import NotFound

from stoplab.bundle import bundle_root
from stoplab.hosting import https
from stoplab.hosting.admin_client import health_of
from stoplab.hosting.containers import ServiceContainer, containers
from stoplab.hosting.engine import Say, compose_command, maps_user_to_root, run
from stoplab.hosting.engine_socket import engine_variables, require_usable_socket
from stoplab.hosting.folders import host_folders
from stoplab.hosting.images import IMAGES, WORKSPACE, ensure_images
from stoplab.hosting.ports import require_free
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab.uploads.verification import Verifier
from stoplab.workspaces.docker.volumes import FILES_LABEL, LABEL, remove_container
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.sandbox.docker.container import DockerSandbox
from stoplab_grader.sandbox.docker.engine import engine, traits

_START_SECONDS = 3600
"""The start of a new release includes a backup and the migrations of a year's data."""
_GRADER_SECONDS = 30


def services_of(settings: Settings) -> tuple[str, ...]:
    return ("ai", "grader", "lab", "agent", *["https"] * bool(settings.caddy_url))


def require_room(settings: Settings, existing: Mapping[str, ServiceContainer]) -> None:
    """Raise `InputError` if something else has the lab's port or its container's name."""
    if all(settings.port not in ours.ports for ours in existing.values()):
        require_free(settings.port)
    if "agent" in existing:
        return
    with engine() as api:
        try:
            taken = api.inspect_container(settings.agent)["Name"] == f"/{settings.agent}"
        except NotFound:
            taken = False
    if taken:
        raise InputError(
            _(
                "Another container is already called {name}. Give it a different name: "
                "docker rename {name} old-{name}",
                name=settings.agent,
            )
        )


def up(settings: Settings, say: Say) -> None:
    """Start the services, and return when they answer. The lab may still be unable to mark."""
    compose_command()
    existing = containers(settings)
    require_room(settings, existing)
    variables = https.compose_variables(settings, existing)
    variables |= host_folders(settings, maps_user_to_root=maps_user_to_root())
    ensure_images(IMAGES, settings.base_image, say)
    existing = containers(settings)
    is_stale = any(c.has_old_image or c.project != settings.name for c in existing.values())
    caddy = existing.get("https")
    if is_stale or (caddy and (not settings.caddy_url or settings.port in caddy.ports)):
        down(settings, say)
    say(_("Starting the lab"))
    profile = ["--profile", "https"] if settings.caddy_url else []
    try:
        _compose(settings, settings.name, [*profile, "up", "--detach", "--no-build"], variables)
    except LabError as error:
        if "'ContainerConfig'" in error.text.en and existing:
            down(settings, say)  # Compose 1.29 cannot replace a container on Engine 26 or later.
            return up(settings, say)
        require_usable_socket(settings)
        raise
    if not _become_healthy(settings):
        require_usable_socket(settings)
    return None


def _become_healthy(settings: Settings) -> bool:
    """Wait for the services. Return False if they all answer, but nothing can be marked."""
    deadline, has_answered = time.monotonic() + _START_SECONDS, False
    while unready := {n: c for n, c in containers(settings).items() if c.state != "healthy"}:
        if ended := [c for c in unready.values() if c.state not in ("starting", "unhealthy")]:
            raise LabError(_did_not_start(ended[0].name))
        if not has_answered and ("lab" not in unready or health_of(settings, unready["lab"].url)):
            deadline, has_answered = time.monotonic() + _GRADER_SECONDS, True
        if time.monotonic() > deadline:
            if has_answered and unready.keys() <= {"grader", "lab"}:
                return False
            if "starting" not in (c.state for c in unready.values()):
                raise LabError(_did_not_start(next(iter(unready.values())).name))
        time.sleep(0.3)
    return True


def _did_not_start(name: str) -> Text:
    with engine() as api:
        last_line = api.logs(name, tail=1).decode(errors="replace").strip()
    text = _("{name} did not start. See why with: docker logs {name}", name=name)
    return Text.join(text, Text(last_line, last_line), separator="\n")


def down(settings: Settings, say: Say) -> bool:
    """Remove the containers and keep the volumes. Return whether there were any."""
    projects = {container.project for container in containers(settings).values()}
    for project in projects:
        say(_("Stopping the lab"))
        _compose(settings, project, ["--profile", "https", "down"], {})
    DockerSandbox(WORKSPACE.name, owner=settings.name).sweep(everything=True)
    with engine() as api:
        remove_container(api, Verifier(settings.name).container)
        for label in (LABEL, FILES_LABEL):
            for found in api.containers(all=True, filters={"label": f"{label}={settings.name}"}):
                remove_container(api, found["Id"])
    return bool(projects)


def _compose(
    settings: Settings, project: str, arguments: list[str], variables: Mapping[str, str]
) -> None:
    files = ["-f", str(bundle_root() / "docker-compose.yml")]
    if "cpu" not in traits().controllers:
        files += ["-f", str(bundle_root() / "docker/no-cpu-controller.yml")]
    environment = {
        **os.environ,
        "LAB_NAME": settings.name,
        "LAB_AGENT": settings.agent,
        "LAB_PORT": str(settings.port),
        "LAB_BIND": settings.bind,
        "LAB_PUBLIC_URL": settings.public_url.origin if settings.public_url else "",
        "LAB_PROXY": settings.serving.proxy or "",
        "LAB_LANG": settings.language,
        "LAB_BACKUPS": "",
        "LAB_CERTIFICATE": "",
        "LAB_CERTIFICATE_KEY": "",
        "LAB_COURSE": "",
        "LAB_DATA": "",
        "LAB_UPSTREAM_URL": _from_a_container(settings.upstream.url) if settings.upstream else "",
        "LAB_PROJECT_DIR": "",
        **engine_variables(),
        **variables,
    }
    with tempfile.TemporaryDirectory() as scratch:
        # This hides any `.env` file, so the lab starts with just what `Settings` has checked.
        empty = Path(scratch, "empty")
        empty.touch()
        options = ["--env-file", str(empty), "-p", project, *files]
        failure = _("Compose failed. Run `lab doctor` to find out why.")
        run([*compose_command(), *options, *arguments], failure, environment)


def _from_a_container(url: str) -> str:
    return re.sub(r"(?<=://)(?:localhost|127\.0\.0\.1)(?=[:/]|$)", "host.docker.internal", url)
