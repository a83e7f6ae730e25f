"""Gets the base image, or makes one from Debian's packages where none can be pulled."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from stoplab.hosting.engine import Say, run, succeeds
from stoplab.messages import _
from stoplab_grader.errors import LabError

OWN_BASE = "stoplab-base"
_LOCAL_CERTIFICATES = Path("/usr/local/share/ca-certificates")


def ensure_base(wanted: str, say: Say) -> str:
    """Make sure that there is an image to build on, and return its name."""
    for name in (wanted, OWN_BASE):
        if succeeds(["docker", "image", "inspect", name]):
            return name
    say(_("Downloading the base image {name}", name=wanted))
    if succeeds(["docker", "pull", wanted]):
        return wanted
    if sys.platform != "linux" or os.geteuid() != 0 or not shutil.which("apt-get"):
        raise LabError(
            _(
                "The image {name} is not here and cannot be pulled. On a machine with a good "
                "network, run `docker pull {name}` and `docker save -o base.tar {name}`. Bring the "
                "file here, run `docker load -i base.tar`, and try again. On Debian or Ubuntu you "
                "can instead run this command once as root, and the lab makes its own base.",
                name=wanted,
            )
        )
    say(_("{name} cannot be pulled. Making a base from Debian's packages, once", name=wanted))
    _bootstrap(say)
    return OWN_BASE


def _bootstrap(say: Say) -> None:
    failure = _("The base image could not be made. Check the network, and try again.")
    if not shutil.which("debootstrap"):
        packages = ["debootstrap", "debian-archive-keyring"]
        say(_("Installing {names} with apt, to make that base", names=", ".join(packages)))
        run(["apt-get", "update"], failure)
        options = ["-y", "--no-install-recommends", "--no-remove"]
        run(["apt-get", "install", *options, *packages], failure)
    # /tmp is often mounted without devices or programs, and debootstrap needs both.
    with tempfile.TemporaryDirectory(prefix="stoplab-base-", dir="/var/tmp") as scratch:
        root, archive = Path(scratch, "root"), Path(scratch, "base.tar")
        options = ["--variant=minbase", "--include=ca-certificates"]
        run(["debootstrap", *options, "trixie", str(root)], failure)
        for leftovers in ("var/lib/apt/lists/*_*", "var/cache/apt/archives/*.deb"):
            for path in root.glob(leftovers):
                path.unlink()
        # A network that inspects TLS is trusted inside the image just as far as on this host.
        if _LOCAL_CERTIFICATES.is_dir():
            inside = root / _LOCAL_CERTIFICATES.relative_to("/")
            shutil.copytree(_LOCAL_CERTIFICATES, inside, dirs_exist_ok=True)
            run(["chroot", str(root), "env", "-u", "TMPDIR", "update-ca-certificates"], failure)
        run(["tar", "-C", str(root), "-cf", str(archive), "."], failure)
        run(["docker", "import", str(archive), OWN_BASE], failure)
