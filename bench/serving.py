"""Starts a server on loopback for one measurement."""

import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from stoplab.hosting.ports import free_ports


@contextmanager
def serving(*command: str | Path, environment: Mapping[str, str] | None = None) -> Iterator[str]:
    """Start a server and yield its address. `PORT` in the command stands for a free port."""
    port = free_ports(1)[0]
    url, words = f"http://127.0.0.1:{port}", [str(w).replace("PORT", str(port)) for w in command]
    with subprocess.Popen(words, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    httpx.get(f"{url}/health", trust_env=False)
                    break
                time.sleep(0.1)
            yield url
        finally:
            server.terminate()
