"""The `https` service: Caddy in front of the lab, started again when its certificate changes."""

import json
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from stoplab.guest.environment import without_proxy
from stoplab.messages import _
from stoplab.services.privileges import give_up_root
from stoplab.settings import PublicUrl, Settings
from stoplab.tls import caddy
from stoplab.tls.certificate import SERVED_FILE, KeyPair, Served
from stoplab.tls.school import read_school_certificate
from stoplab_grader.errors import InputError, LabError

_LOOK_SECONDS = 3
_log = logging.getLogger(__name__)


def serve(address: str, settings: Settings) -> None:
    """`address` is where its health is asked for."""
    if not (url := settings.public_url) or not url.is_https:
        raise InputError(_("Set LAB_PUBLIC_URL to an address such as https://lab.example.org"))
    files = settings.serving.files
    school = read_school_certificate(*files, url.host) if files else None
    give_up_root(settings)  # Only now, because a key is often for root's eyes alone.
    signal.signal(signal.SIGTERM, lambda _number, _frame: sys.exit())
    try:
        while True:
            _serve_until_change(url, school, settings.tls_folder, address)
    finally:
        (settings.tls_folder / SERVED_FILE).unlink(missing_ok=True)


def _serve_until_change(url: PublicUrl, school: KeyPair | None, folder: Path, address: str) -> None:
    served, pair = caddy.choose(url, school, folder, datetime.now(UTC))
    _publish(served, folder)
    _log.info("Serving %s. %s", url.origin, served.in_words.en)
    with _caddy(caddy.configuration(url, served.issuer, pair, folder, address)) as process:
        while True:
            with suppress(subprocess.TimeoutExpired):
                raise LabError(_("Caddy ended with {status}.", status=process.wait(_LOOK_SECONDS)))
            latest, latest_pair = caddy.choose(url, school, folder, datetime.now(UTC))
            if latest != served:
                if pair or latest_pair:
                    return
                _publish(served := latest, folder)  # Caddy has renewed it, and needs no restart.


def _publish(served: Served, folder: Path) -> None:
    (draft := folder / f"{SERVED_FILE}.part").write_text(served.model_dump_json())
    os.replace(draft, folder / SERVED_FILE)


@contextmanager
def _caddy(configuration: object) -> Iterator[subprocess.Popen[bytes]]:
    """The configuration holds a key, so it goes through a pipe and into no file."""
    command, environment = ["caddy", "run", "--config", "-"], os.environ | without_proxy("lab")
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as process:
        try:
            assert process.stdin
            with process.stdin:
                process.stdin.write(json.dumps(configuration).encode())
            yield process
        finally:
            process.terminate()
