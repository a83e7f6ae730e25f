"""Runs the lab without Docker, for one person, as three background processes."""

import json
import os
import secrets
import signal
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import httpx

from stoplab.hosting.locks import is_locked
from stoplab.hosting.ports import free_ports, require_free
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import LabError

_STATE = "local.json"
_START_SECONDS, _STOP_SECONDS = 3600, 5  # The start of a new release includes a backup.


@dataclass(frozen=True)
class LocalLab:
    url: str
    ai_url: str
    project: str
    pids: dict[str, int]
    address: str

    def alive(self, data: Path) -> list[str]:
        return [service for service in self.pids if is_locked(data, service)]


def running(settings: Settings) -> LocalLab | None:
    """Return the local lab that uses this data folder, if any of its services is alive."""
    try:
        lab = LocalLab(**json.loads((settings.data / _STATE).read_text()))
    except (OSError, ValueError):
        return None
    return lab if lab.alive(settings.data) else None


def up(settings: Settings) -> LocalLab:
    if os.name != "posix":
        raise LabError(_("On Windows the lab needs Docker Desktop, or WSL."))
    url = f"http://127.0.0.1:{settings.port}"
    lab, wanted = running(settings), (url, str(settings.project), settings.address)
    whole = lab and lab.alive(settings.data) == list(lab.pids)
    if lab and whole and (lab.url, lab.project, lab.address) == wanted:
        return lab
    down(settings)
    require_free(settings.port)
    settings.data.mkdir(parents=True, exist_ok=True)
    settings.project.mkdir(parents=True, exist_ok=True)
    ports = dict(zip(("ai", "grader", "lab"), (*free_ports(2), settings.port), strict=True))
    environment = {
        **os.environ,
        "LAB_COURSE": str(settings.course),
        "LAB_DATA": str(settings.data),
        "LAB_TOKEN_FILE": str(settings.data / "token"),
        "LAB_PROXY": "own",
        "LAB_SANDBOX": "process",
        "LAB_LANG": settings.language,
        "LAB_PORT": str(settings.port),
        "LAB_PROJECT_DIR": str(settings.project),
        "LAB_PUBLIC_URL": settings.public_url.origin if settings.public_url else "",
        "AI_URL": f"http://127.0.0.1:{ports['ai']}",
        "LAB_GRADER_URL": f"http://127.0.0.1:{ports['grader']}",
        # This grader runs code unconfined, so no other user or web page may send it any.
        "LAB_GRADER_TOKEN": secrets.token_urlsafe(32),
    }
    pids = {}
    try:
        for service, port in ports.items():
            host = settings.bind if service == "lab" else "127.0.0.1"
            pids[service] = _spawn(service, f"{host}:{port}", settings.data, environment)
        lab = LocalLab(url, environment["AI_URL"], str(settings.project), pids, settings.address)
        (settings.data / _STATE).write_text(json.dumps(asdict(lab)))
        for service, port in ports.items():
            _wait_for(service, port, pids[service], settings.data)
    except BaseException:
        for pid in pids.values():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        raise
    return lab


def down(settings: Settings) -> bool:
    """Stop the services, the lab first. Return whether any were running."""
    lab = running(settings)
    if lab is None:
        return False
    for service in reversed(lab.alive(settings.data)):
        for stop in (signal.SIGTERM, signal.SIGKILL):
            if is_locked(settings.data, service):
                with suppress(ProcessLookupError):
                    os.killpg(lab.pids[service], stop)
            deadline = time.monotonic() + _STOP_SECONDS
            while is_locked(settings.data, service) and time.monotonic() < deadline:
                time.sleep(0.05)
    (settings.data / _STATE).unlink()
    return True


def log_of(service: str, data: Path) -> Path:
    return data / f"{service}.log"


def _spawn(service: str, address: str, data: Path, environment: dict[str, str]) -> int:
    log = (os.POSIX_SPAWN_OPEN, 2, log_of(service, data), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    mask = os.umask(0o077)  # The token and the attempts are this user's alone.
    try:
        return os.posix_spawn(
            sys.executable,
            [sys.executable, "-P", "-m", "stoplab.serve", service, address],
            environment,
            file_actions=[
                (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                (*log, 0o600),
                (os.POSIX_SPAWN_DUP2, 2, 1),
            ],
            setsid=True,
        )
    finally:
        os.umask(mask)


def _wait_for(service: str, port: int, pid: int, data: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    with httpx.Client(trust_env=False) as client:
        while time.monotonic() < deadline and os.waitpid(pid, os.WNOHANG) == (0, 0):
            with suppress(httpx.TransportError):
                client.get(f"http://127.0.0.1:{port}/health")
                return
            time.sleep(0.1)
    log = log_of(service, data)
    text = _("{name} did not start. See why in {path}", name=service, path=log)
    last_line = "".join(log.read_text(errors="replace").splitlines()[-1:])
    raise LabError(Text.join(text, Text(last_line, last_line), separator="\n"))
