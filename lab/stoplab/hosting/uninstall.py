"""Finds all that belongs to one lab on this machine, and removes it.

Things are found by their labels and whole names, since another lab's name may begin alike.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

import docker
from docker.errors import NotFound

from stoplab.hosting import local, opencode_layer
from stoplab.hosting.base_image import OWN_BASE
from stoplab.hosting.images import FINGERPRINT_LABEL, IMAGES
from stoplab.messages import _
from stoplab.settings import DEFAULT_NAME, Settings
from stoplab.workspaces.docker.volumes import (
    FILES_LABEL,
    INSTALLATION_LABEL,
    LABEL,
    remove_container,
)
from stoplab_ai.text import Text
from stoplab_grader.errors import LabError
from stoplab_grader.sandbox.docker.container import OWNER_LABEL
from stoplab_grader.sandbox.docker.engine import docker_errors, engine, find_image

_PROJECT, _VOLUME, _NETWORK = (f"com.docker.compose.{k}" for k in ("project", "volume", "network"))
_DATABASE = _("the database: people, classes, attempts and marks")
_WORKING = _("the lab's own working files")
_CERTIFICATES = _("the certificates for HTTPS, and the lab's own authority")
_VOLUMES = {
    "data": _DATABASE,
    "project": _("the owner's files"),
    "certificates": _CERTIFICATES,
    **dict.fromkeys(("approved", "course", "opencode", "sockets", "token"), _WORKING),
}
_ADDRESS = _("the address that the lab remembers")
_ON_ANY_HOST = {"url": _ADDRESS, "serving.json": _ADDRESS, "opencode-layer": _WORKING}
_WITHOUT_DOCKER = {
    "lab.sqlite*": _DATABASE,
    "tls": _CERTIFICATES,
    **dict.fromkeys(("queue.sqlite*", "queue.lock", "local.json", "errors.log*"), _WORKING),
    "approved": _WORKING,
    **dict.fromkeys(("backup-scratch-*", "key", "release", "secret", "token"), _WORKING),
    **{
        f"{s}.{end}": _WORKING for s in ("ai", "grader", "https", "lab") for end in ("lock", "log*")
    },
}
_REASON = Text("{reason}", "{reason}")
_BACKUPS, _MODULES = _("the backups"), _("your own modules")
_HOST_FOLDERS = {
    "/backups": _BACKUPS,
    "/course": _MODULES,
    "/data": _DATABASE,
    "/home/node/project": _VOLUMES["project"],
}


class Kind(Enum):
    """These are in the order in which they can be removed."""

    CONTAINER = auto()
    NETWORK = auto()
    VOLUME = auto()
    IMAGE = auto()
    FILE = auto()


@dataclass(frozen=True)
class Part:
    kind: Kind
    name: str
    about: Text | None = None
    is_kept: bool = False


def parts_of(settings: Settings, *, has_engine: bool, keeps_images: bool) -> list[Part]:
    """Return what uninstalling would remove, and what it would keep."""
    parts = list(_on_the_disk(settings))
    if has_engine:
        with engine() as api:
            parts += _on_docker(api, settings, keeps_images=keeps_images)
    by_name = {(part.kind, part.name): part for part in parts}
    return sorted(by_name.values(), key=lambda part: part.kind.value)


def uninstall(settings: Settings, parts: list[Part]) -> list[Text]:
    """Remove the parts that are not kept. Return why any of them could not be removed."""
    opencode_layer.stop(settings)
    local.down(settings)
    failures = []
    for part in sorted(dict.fromkeys(parts), key=lambda part: part.kind.value):
        try:
            if not part.is_kept:
                _remove(part)
        except LabError as error:
            text = _("{name} could not be removed: {reason}", name=part.name, reason=error.text)
            failures.append(text)
    if not settings.chosen_data:
        with suppress(OSError):
            settings.data.rmdir()  # It goes only if it is empty.
    return failures


def _remove(part: Part) -> None:
    if part.kind is Kind.FILE:
        path = Path(part.name)
        with docker_errors(_REASON):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        return
    with engine(_REASON) as api, suppress(NotFound):
        if part.kind is Kind.CONTAINER:
            remove_container(api, part.name)
        elif part.kind is Kind.NETWORK:
            api.remove_network(part.name)
        elif part.kind is Kind.VOLUME:
            api.remove_volume(part.name)
        else:
            api.remove_image(part.name)


def _on_the_disk(settings: Settings) -> Iterator[Part]:
    """Only the names that the lab writes are removed, since the folder may hold anything else."""
    data = settings.data
    ran_here = (data / "lab.log").exists()  # A lab on Docker logs elsewhere.
    patterns = _ON_ANY_HOST | (_WITHOUT_DOCKER if ran_here else {})
    kept = {settings.backups: _BACKUPS, settings.course: _MODULES}
    if ran_here or settings.chosen_project:
        kept[settings.project] = _VOLUMES["project"]
    if settings.chosen_data and not ran_here:
        patterns, kept[data] = {}, _DATABASE
    elif ran_here and not settings.chosen_data:
        patterns |= dict.fromkeys(("bin", "opencode"), _WORKING)
    for pattern, about in patterns.items():
        for path in sorted(data.glob(pattern)):
            if not any(folder.is_relative_to(path) for folder in kept):
                yield Part(Kind.FILE, str(path), about)
    for folder, about in kept.items():
        if folder.exists():
            yield Part(Kind.FILE, str(folder), about, is_kept=True)
    if settings.database_url:
        yield Part(Kind.FILE, "PostgreSQL", _DATABASE, is_kept=True)


def _on_docker(api: docker.APIClient, settings: Settings, *, keeps_images: bool) -> Iterator[Part]:
    name = settings.name
    containers, volumes = api.containers(all=True), api.volumes()["Volumes"] or []
    labs = {lab for one in (*containers, *volumes) if (lab := _lab_of(one))}
    # `lab grade` labels its sandboxes so, unless that is the name of a lab of its own.
    owners = {name, *({f"{name}-command"} - labs)}
    ours = [c for c in containers if _lab_of(c) == name or _labels(c).get(OWNER_LABEL) in owners]
    others = [container for container in containers if container not in ours]
    projects = {name, *(_labels(container).get(_PROJECT) for container in ours)}
    # The services go first, so that they start nothing more.
    for container in sorted(ours, key=lambda one: INSTALLATION_LABEL not in _labels(one)):
        yield Part(Kind.CONTAINER, container["Names"][0].lstrip("/"))
        for mount in container["Mounts"] or ():
            if mount["Type"] == "bind" and (about := _HOST_FOLDERS.get(mount["Destination"])):
                yield Part(Kind.FILE, mount["Source"], about, is_kept=True)
    by_name = {volume["Name"]: volume for volume in volumes}
    for volume in sorted(by_name):
        if _labels(by_name[volume]).get(LABEL) == name:
            yield Part(Kind.VOLUME, volume, _("a learner's files"))
    for key, about in _VOLUMES.items():
        found = by_name.get(f"{name}-{key}")
        if found and (name in labs or _labels(found).get(_VOLUME) in (key, found["Name"])):
            projects.add(_labels(found).get(_PROJECT))
            yield Part(Kind.VOLUME, found["Name"], about)
    in_use = {n for c in others for n in (c.get("NetworkSettings") or {}).get("Networks") or ()}
    for network in api.networks():
        labels = _labels(network)
        is_a_labs = labels.get(_NETWORK) in ("workspace", "marking")
        if is_a_labs and labels.get(_PROJECT, "") in projects and network["Name"] not in in_use:
            yield Part(Kind.NETWORK, network["Name"])
    if name in labs or name == DEFAULT_NAME:  # A mistyped name must remove nothing.
        yield from _images(api, settings, labs - {name}, others, are_kept=keeps_images)


def _images(
    api: docker.APIClient,
    settings: Settings,
    other_labs: set[str],
    other_containers: list[Any],
    *,
    are_kept: bool,
) -> Iterator[Part]:
    """Each image comes before the one that it was built on."""
    reason = _("as you asked") if are_kept else None
    if find_image(api, settings.opencode_image):
        yield Part(Kind.IMAGE, settings.opencode_image, reason, are_kept)
    dangling = api.images(filters={"dangling": True, "label": FINGERPRINT_LABEL})
    older = [image["Id"].removeprefix("sha256:")[:12] for image in dangling]
    names = [*older, *(image.name for image in IMAGES), OWN_BASE]
    ids = {name: found.id for name in names if (found := find_image(api, name))}
    users = {c["Names"][0].lstrip("/") for c in other_containers if c["ImageID"] in ids.values()}
    if needed_by := other_labs or users:
        reason = _("also used by {names}", names=", ".join(sorted(needed_by)))
    for name in ids:
        if name not in older:
            yield Part(Kind.IMAGE, name, reason, is_kept=bool(reason))
        elif not reason:
            yield Part(Kind.IMAGE, name, _("an earlier build"))


def _lab_of(found: Mapping[str, Any]) -> str | None:
    """Return the name of the lab that a container or a volume shows to exist, if any."""
    labels = _labels(found)
    # Compose 1.29 labels a volume with its whole name, and later ones with its key.
    if labels.get(_VOLUME) in ("token", found.get("Name", "")) and found["Name"].endswith("-token"):
        return str(found["Name"].removesuffix("-token"))
    return labels.get(INSTALLATION_LABEL) or labels.get(LABEL) or labels.get(FILES_LABEL)


def _labels(found: Mapping[str, Any]) -> Mapping[str, str]:
    return found.get("Labels") or {}
