"""Gets opencode's archive, from the operator or from npm, and keeps it if its checksum is right."""

import base64
import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from stoplab.guest.coding.opencode import VERSION
from stoplab.hosting.engine import run, succeeds
from stoplab.messages import _
from stoplab.settings import WORKSPACE_IMAGE, Settings
from stoplab_grader.errors import InputError


@dataclass(frozen=True)
class Release:
    package: str
    sha512: str
    """The archive's checksum, in base64."""


RELEASES = {
    "amd64": Release(
        f"@opencode/cli-linux-x64@{VERSION}",
        "BkHAfTqNsg/qphyHNrnH+DGkOxZsGjamNpM5DvwoEvz7ZAPNw8mEbMXGTCDOAH+/+40Eqeie6KNZBZZQwPCjaA==",
    ),
    "arm64": Release(
        f"@opencode/cli-linux-arm64@{VERSION}",
        "O4qOy/WRYQmhClMB/5qBaoYfzaDK1+PJRQOfU80ixyj5ruQbCxraH+VW2UyHb6RWOlUv41fec+isd62LvCuwuA==",
    ),
}
"""By Docker's name for the processor."""
_WITH_DEBIANS_NPM = (
    "apt-get update -qq && apt-get install -qq --no-install-recommends npm >/dev/null"
    ' && mkdir /packed && cd /packed && npm pack "$0"'
)


def ensure_archive(settings: Settings, release: Release, kept: Path, scratch: Path) -> None:
    """Leave the right archive at `kept`. Raises `InputError` for a wrong one, else `LabError`."""
    if kept.is_file() and checksum(kept) == release.sha512:
        return
    (arrivals := scratch / "arrivals").mkdir()
    if given := settings.opencode_archive:
        if not given.is_file():
            text = _("LAB_OPENCODE_ARCHIVE names {path}, which is not a file. Correct it.")
            raise InputError(text.format(path=given))
        shutil.copyfile(given, arrivals / "given.tgz")
    else:
        _download(release, arrivals, f"{settings.name}-npm")
    archive = next(arrivals.glob("*.tgz"), None)
    if archive is None or checksum(archive) != release.sha512:
        text = _(
            "{source} was refused, because it does not have the checksum of {package}. Get the "
            "archive with `npm pack {package}` on a network that you trust, and name it in "
            "LAB_OPENCODE_ARCHIVE."
        )
        raise InputError(text.format(source=given or _("The download"), package=release.package))
    archive.replace(kept)


def checksum(archive: Path) -> str:
    with archive.open("rb") as file:
        return base64.b64encode(hashlib.file_digest(file, "sha512").digest()).decode()


def _download(release: Release, folder: Path, container: str) -> None:
    """Use this machine's npm and its configuration, or else Debian's in a throw-away container."""
    failure = _(
        "opencode could not be downloaded. `lab up` tries again. On a closed network, run "
        "`npm pack {package}` elsewhere and name the file in LAB_OPENCODE_ARCHIVE, or set "
        "LAB_OPENCODE=no.",
        package=release.package,
    )
    if shutil.which("npm"):
        places = ["--pack-destination", str(folder), "--cache", str(folder / "cache")]
        run(["npm", "pack", release.package, "--no-update-notifier", *places], failure)
        return
    passed_on = [
        f"--env={name}"
        for name in os.environ
        if name.lower().startswith("npm_config_") or name.lower().endswith("_proxy")
    ]
    remove = ["docker", "rm", "--force", container]
    succeeds(remove)
    try:
        run(
            [
                *("docker", "run", "--name", container, "--user=root", "--cpu-shares=128"),
                *("--network=host", *passed_on),  # A school's proxy may listen on loopback.
                "--env=NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt",
                *(WORKSPACE_IMAGE, "sh", "-c", _WITH_DEBIANS_NPM, release.package),
            ],
            failure,
        )
        run(["docker", "cp", f"{container}:/packed/.", str(folder)], failure)
    finally:
        succeeds(remove)
