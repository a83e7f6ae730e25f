"""Builds the lab's two images. A label with a digest of its sources shows when one is old."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import stoplab
import stoplab_ai
import stoplab_grader
from stoplab.bundle import BUNDLED, bundle_root
from stoplab.hosting.base_image import ensure_base
from stoplab.hosting.engine import Say, build_environment, run
from stoplab.messages import _
from stoplab.settings import SERVICES_IMAGE, WORKSPACE_IMAGE
from stoplab_grader.sandbox.docker.engine import engine, find_image

FINGERPRINT_LABEL = "stoplab.fingerprint"
_PACKAGES = {"mock-ai": stoplab_ai, "grader": stoplab_grader, "lab": stoplab}
_SHARED = ("Dockerfile", "docker", "requirements/lab.txt")
_FOR_THE_WHEEL = (
    *(".dockerignore", "docker-compose.yml", "LICENSE", "pyproject.toml", "README.md"),
    "scripts/vendor.py",
)
_BUILD_STEP = re.compile(r"^(?:Step |#\d+ \[\w+ +|(?:\S+ )?STEP )(\d+/\d+)(?: :|\]|:) RUN")
"""A step as the classic builder, BuildKit and Podman print it."""


@dataclass(frozen=True)
class Image:
    name: str
    target: str
    sources: tuple[str, ...]
    """The files that it is made from, besides the three packages."""


WORKSPACE = Image(WORKSPACE_IMAGE, "workspace", _SHARED)
SERVICES = Image(SERVICES_IMAGE, "services", (*_SHARED, "exercises"))
IMAGES = (WORKSPACE, SERVICES)


class Freshness(Enum):
    CURRENT = auto()
    OLD = auto()
    MISSING = auto()


def freshness(image: Image) -> Freshness:
    with engine() as api:
        found = find_image(api, image.name)
    if not found:
        return Freshness.MISSING
    current = found.labels.get(FINGERPRINT_LABEL) == fingerprint(image)
    return Freshness.CURRENT if current else Freshness.OLD


def ensure_images(images: Iterable[Image], base_image: str, say: Say) -> None:
    """Build the images that are missing or old. With none to build, no network is needed."""
    stale = [image for image in images if freshness(image) is not Freshness.CURRENT]
    if not stale:
        return
    base = ensure_base(base_image, say)
    with tempfile.TemporaryDirectory(prefix="stoplab-build-") as context:
        lay_out_checkout(Path(context))
        for image in stale:
            _build(image, base, context, say)


def fingerprint(image: Image) -> str:
    digest = hashlib.sha256()
    for name, path in sorted(_files(image.sources)):
        digest.update(f"{name}\0".encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def lay_out_checkout(folder: Path) -> None:
    """Copy the sources into the shape of a checkout, which an installed `lab` does not have."""
    for name, path in _files((*SERVICES.sources, *_FOR_THE_WHEEL)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)


def _build(image: Image, base: str, context: str, say: Say) -> None:
    def on_line(line: str) -> None:
        if step := _BUILD_STEP.match(line):
            say(_("Building {name}, step {step}", name=image.name, step=step[1]))

    say(_("Building {name}. The first time, this takes a few minutes", name=image.name))
    run(
        [
            *("docker", "build", "--force-rm", "--target", image.target, "--tag", image.name),
            *("--build-arg", f"LAB_BASE_IMAGE={base}"),
            *("--label", f"{FINGERPRINT_LABEL}={fingerprint(image)}", context),
        ],
        _(
            "{name} could not be built. The usual causes are the network and a full disk. "
            "Try again: the build goes on from its last finished step.",
            name=image.name,
        ),
        build_environment(),
        on_line,
    )


def _files(sources: Iterable[str]) -> Iterator[tuple[str, Path]]:
    """Yield each file's name in a checkout, with the path where it really is."""
    roots = {name: bundle_root() / name for name in sources}
    for room, package in _PACKAGES.items():
        roots[f"{room}/{package.__name__}"] = Path(package.__path__[0])
    for name, root in roots.items():
        if root.is_file():
            yield name, root
        for path in root.rglob("*"):
            inner = path.relative_to(root)
            if path.is_file() and not {"__pycache__", ".env", BUNDLED} & set(inner.parts):
                yield f"{name}/{inner.as_posix()}", path
