"""Runs the real `lab` command, apart from any lab that the developer has running."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from stoplab.hosting.ports import free_ports

LAB = Path(sys.executable).with_name("lab")


@dataclass
class Shell:
    folder: Path
    environment: dict
    command: Path = LAB

    def run(self, *words, status=0, typed="", **variables):
        ran = subprocess.run(
            [str(word) for word in words],
            cwd=self.folder,
            env=self.environment | variables,
            input=typed,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert status is None or ran.returncode == status, ran.stdout + ran.stderr
        return ran

    def lab(self, *words, **options):
        return self.run(self.command, *words, **options)


def shell_with_docker(folder, name):
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("LAB_", "LC_", "LANG"))}
    own = {
        "LAB_NAME": name,
        "LAB_PORT": str(free_ports(1)[0]),
        "LAB_BASE_IMAGE": os.environ.get("LAB_BASE_IMAGE", ""),
        "LAB_OPENCODE": "no",  # No test may download it, or start the developer's own.
        "XDG_DATA_HOME": str(folder / "data"),
        "LANG": "C.UTF-8",
    }
    return Shell(folder, kept | own)


def shell_without_docker(folder):
    shell = shell_with_docker(folder, "stoplab")
    shell.environment |= {"DOCKER_HOST": f"unix://{folder}/no-engine.sock", "HOME": str(folder)}
    return shell


def remove_lab(shell):
    """With all its volumes, and its image with opencode."""
    shell.lab("down")
    shell.run("docker", "rmi", f"{shell.environment['LAB_NAME']}-opencode", status=None)
    own = f"name=^{shell.environment['LAB_NAME']}-"
    if volumes := shell.run("docker", "volume", "ls", "-q", "--filter", own).stdout.split():
        shell.run("docker", "volume", "rm", *volumes)


def eventually(look, seconds=180):
    """What `look` gives, once it gives something. The limit only keeps a fault from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)
    return found


@contextmanager
def lab_ai(folder, *options, **variables):
    """The real `lab ai` on a free port. Gives its address."""
    shell, port = shell_without_docker(folder), free_ports(1)[0]
    command = [LAB, "ai", "--port", str(port), *options]
    url = f"http://127.0.0.1:{port}"

    def answers():
        assert server.poll() is None, "`lab ai` ended."
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    with subprocess.Popen(command, cwd=folder, env=shell.environment | variables) as server:
        try:
            eventually(answers)
            yield url
        finally:
            server.terminate()
