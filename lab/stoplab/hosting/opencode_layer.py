"""Builds opencode into a last layer over the workspace image, in a process that `lab up` leaves.

The lab works all the while, with its own small agent. Run as a program, this is that process.
"""

import json
import os
import shutil
import signal
import sys
import tarfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from stoplab.bundle import bundle_root
from stoplab.guest.coding.opencode import LAYER, VERSION, configuration
from stoplab.hosting.engine import build_environment, run, succeeds
from stoplab.hosting.locks import hold_lock, is_locked
from stoplab.hosting.opencode_archive import RELEASES, Release, ensure_archive
from stoplab.messages import _
from stoplab.settings import WORKSPACE_IMAGE, WORKSPACE_LABEL, Settings, read_settings
from stoplab.workspaces.docker.containers import opencode_layer
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError, StoplabError
from stoplab_grader.sandbox.docker.engine import engine, find_image

_LOCK, _PID, _FAILURE = "build", "pid", "failure.json"
_STOP_SECONDS = 15
# Docker cannot change the image under a running container, so the owner's sees the layer's files
# in a volume. They appear there at once, by a rename.
_SHARE = (
    f"cd /shared && if [ ! -d {VERSION} ]; then "
    f"rm -rf ./* && cp -a {LAYER} partial && mv partial {VERSION}; fi"
)


def is_built(settings: Settings) -> bool:
    with engine() as api:
        return opencode_layer(api, settings) is not None


def is_under_way(settings: Settings) -> bool:
    return os.name == "posix" and is_locked(_folder(settings), _LOCK)


def last_failure(settings: Settings) -> StoplabError | None:
    """Return why the last try failed. An `InputError` is one that trying again cannot mend."""
    with suppress(OSError, ValueError):
        noted = json.loads((_folder(settings) / _FAILURE).read_text())
        return (InputError if noted["is_input"] else LabError)(Text(noted["en"], noted["es"]))
    return None


def start(settings: Settings) -> bool:
    """Start the process, unless it runs. Return whether it has a layer to make. Never raises."""
    if not settings.allows_opencode or os.name != "posix":
        return False
    with suppress(OSError, LabError):
        is_missing, folder = not is_built(settings), _folder(settings)
        folder.mkdir(parents=True, exist_ok=True)
        if not is_under_way(settings):
            lock = hold_lock(folder, _LOCK)  # The process inherits it, and this one soon ends.
            os.set_inheritable(lock, True)
            pid = os.posix_spawn(
                sys.executable,
                [sys.executable, "-P", "-m", "stoplab.hosting.opencode_layer"],
                os.environ,
                file_actions=[(os.POSIX_SPAWN_OPEN, n, os.devnull, os.O_RDWR, 0) for n in range(3)],
                setsid=True,
            )
            os.close(lock)
            (folder / _PID).write_text(str(pid))
        return is_missing
    return False


def stop(settings: Settings) -> None:
    with suppress(OSError, ValueError):
        if is_under_way(settings):
            os.killpg(int((_folder(settings) / _PID).read_text()), signal.SIGTERM)
        deadline = time.monotonic() + _STOP_SECONDS
        while is_under_way(settings) and time.monotonic() < deadline:
            time.sleep(0.1)


def install(settings: Settings, releases: Mapping[str, Release] = RELEASES) -> None:
    """Make the layer if it is missing or old, and show it to the owner's workspace."""
    folder = _folder(settings)
    scratch, archive = folder / "scratch", folder / "opencode.tgz"
    while not is_built(settings):  # Another `lab up` may build the workspace image meanwhile.
        with engine() as api:
            under = api.inspect_image(WORKSPACE_IMAGE)  # type: ignore[no-untyped-call]
        if under["Architecture"] not in releases:
            text = _("opencode is not made for {name} processors. Set LAB_OPENCODE=no.")
            raise InputError(text.format(name=under["Architecture"]))
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        try:
            ensure_archive(settings, releases[under["Architecture"]], archive, scratch)
            _build(settings, archive, scratch / "context", under["Id"])
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    run(
        [
            *("docker", "run", "--rm", "--user=root", "--network=none"),
            *(f"--volume={settings.name}-opencode:/shared", settings.opencode_image),
            *("sh", "-c", _SHARE),
        ],
        _("opencode could not be copied to the owner's workspace. Free some disk, then `lab up`."),
    )


def _build(settings: Settings, archive: Path, context: Path, under: str) -> None:
    layer = context / "layer" / VERSION
    (layer / "libraries").mkdir(parents=True)
    with tarfile.open(archive) as packed, (layer / "opencode").open("wb") as program:
        source = packed.extractfile("package/bin/opencode")
        assert source, "The checksum says that it is there."
        shutil.copyfileobj(source, program)
    for path in (layer, *layer.iterdir()):
        path.chmod(0o755)
    shutil.copyfile(bundle_root() / "docker/opencode.Dockerfile", context / "Dockerfile")
    with engine() as api:
        older = find_image(api, settings.opencode_image)
    run(
        [
            *("docker", "build", "--force-rm", "--network=none", "--tag", settings.opencode_image),
            *("--label", f"{WORKSPACE_LABEL}={under}"),
            *("--build-arg", f"OPENCODE_CONFIG_CONTENT={configuration('http://ai:4000/v1')}"),
            str(context),
        ],
        _("opencode's layer could not be built. Is the disk full? `lab up` tries again."),
        build_environment(),
    )
    if older:  # Docker keeps one that a workspace still uses.
        succeeds(["docker", "rmi", older.id])


def _folder(settings: Settings) -> Path:
    return settings.data / "opencode-layer"


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    settings = read_settings(os.environ)
    (note := _folder(settings) / _FAILURE).unlink(missing_ok=True)
    try:
        install(settings)
    except StoplabError as error:
        note.write_text(json.dumps({**vars(error.text), "is_input": isinstance(error, InputError)}))
    except OSError as error:
        text = _("opencode could not be stored ({reason}). `lab up` tries again.", reason=error)
        note.write_text(json.dumps({**vars(text), "is_input": False}))


if __name__ == "__main__":
    main()
