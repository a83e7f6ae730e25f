"""Runs the lab on Docker, as four containers that Compose starts."""

import os
import re
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from docker.errors import NotFound

from stoplab.bundle import bundle_root
from stoplab.hosting.containers import ServiceContainer, containers
from stoplab.hosting.engine import Say, compose_command, run
from stoplab.hosting.folders import host_folders
from stoplab.hosting.images import IMAGES, WORKSPACE, ensure_images
from stoplab.hosting.ports import require_free
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab.workspaces.docker.containers import LABEL
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.sandbox.docker.container import DockerSandbox
from stoplab_grader.sandbox.docker.engine import engine

SERVICES = ("ai", "grader", "lab", "agent")
_HEALTH_SECONDS = 180


def require_room(settings: Settings, existing: Mapping[str, ServiceContainer]) -> None:
    """Raise `InputError` if something else has the lab's port or its container's name."""
    if "lab" not in existing or settings.port not in existing["lab"].ports:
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
    compose_command()
    require_room(settings, containers(settings))
    folders = host_folders(settings)
    ensure_images(IMAGES, settings.base_image, say)
    existing = containers(settings)
    if any(c.has_old_image or c.project != settings.name for c in existing.values()):
        down(settings, say)
    say(_("Starting the lab"))
    try:
        _compose(settings, settings.name, ["up", "--detach", "--no-build"], folders)
    except LabError as error:  # Compose does not say why a service failed to start.
        lab = containers(settings).get("lab")
        if lab and lab.state not in ("created", "healthy"):
            raise LabError(_did_not_start(lab.name)) from error
        raise
    deadline = time.monotonic() + _HEALTH_SECONDS
    while unready := [c for c in containers(settings).values() if c.state != "healthy"]:
        failed = [container for container in unready if container.state != "starting"]
        if failed or time.monotonic() > deadline:
            name = (failed or unready)[0].name
            raise LabError(_did_not_start(name))
        time.sleep(0.3)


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
        _compose(settings, project, ["down"], {})
    DockerSandbox(WORKSPACE.name, owner=settings.name).sweep(everything=True)
    with engine() as api:
        for learners in api.containers(all=True, filters={"label": f"{LABEL}={settings.name}"}):
            with suppress(NotFound):
                api.remove_container(learners["Id"], force=True)
    return bool(projects)


def _compose(
    settings: Settings, project: str, arguments: list[str], folders: Mapping[str, str]
) -> None:
    file = bundle_root() / "docker-compose.yml"
    environment = {
        **os.environ,
        "LAB_NAME": settings.name,
        "LAB_AGENT": settings.agent,
        "LAB_PORT": str(settings.port),
        "LAB_BIND": settings.bind,
        "LAB_PUBLIC_URL": settings.public_url.origin if settings.public_url else "",
        "LAB_LANG": settings.language,
        "LAB_BACKUPS": "",
        "LAB_COURSE": "",
        "LAB_DATA": "",
        "LAB_UPSTREAM_URL": _from_a_container(settings.upstream.url) if settings.upstream else "",
        "LAB_PROJECT_DIR": "",
        **folders,
    }
    with tempfile.TemporaryDirectory() as scratch:
        # This hides any `.env` file, so the lab starts with just what `Settings` has checked.
        empty = Path(scratch, "empty")
        empty.touch()
        options = ["--env-file", str(empty), "-p", project, "-f", str(file)]
        failure = _("Compose failed. Run `lab doctor` to find out why.")
        run([*compose_command(), *options, *arguments], failure, environment)


def _from_a_container(url: str) -> str:
    return re.sub(r"(?<=://)(?:localhost|127\.0\.0\.1)(?=[:/]|$)", "host.docker.internal", url)
