"""Says which part of a lab used the processors. It needs Linux, and an engine on this machine."""

import os
import time
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from stoplab_grader.sandbox.docker.engine import engine

from bench.throwaway import Throwaway

_TICKS = os.sysconf("SC_CLK_TCK")
REST = "sandboxes, and starting and removing containers"


class ProcessorUse:
    """Counts from when it is made."""

    def __init__(self, lab: Throwaway) -> None:
        self._lab = lab
        self._before, self._began = self._seconds(), time.monotonic()

    def cores(self) -> dict[str, float]:
        """Return the cores that each part kept busy on average. `all` is the whole machine."""
        passed, now = time.monotonic() - self._began, self._seconds()
        used = {
            part: (seconds - self._before.get(part, 0)) / passed for part, seconds in now.items()
        }
        return used | {REST: 2 * used["all"] - sum(used.values())}

    def _seconds(self) -> dict[str, float]:
        parts = Counter[str]()
        labels = [f"stoplab.{kind}={self._lab.name}" for kind in ("installation", "workspace")]
        with engine() as api:
            found = [each for label in labels for each in api.containers(filters={"label": label})]
        with ThreadPoolExecutor(len(found)) as pool:  # The engine answers each after a second.
            for each, used in zip(found, pool.map(_nanoseconds_of, found), strict=True):
                parts[each["Labels"].get("com.docker.compose.service", "workspaces")] += used
        seconds = {part: nanoseconds / 1e9 for part, nanoseconds in sorted(parts.items())}
        user, nice, system, _idle, _disk, *interrupts = Path("/proc/stat").read_text().split()[1:8]
        return seconds | {
            "Docker's daemons": _daemon_ticks() / _TICKS,
            "this benchmark": time.process_time(),
            "all": sum(map(int, (user, nice, system, *interrupts))) / _TICKS,
        }


def _nanoseconds_of(container: Mapping[str, str]) -> int:
    with engine() as api:
        stats = api.stats(container["Id"], stream=False, one_shot=True)
    return int(stats["cpu_stats"]["cpu_usage"]["total_usage"])


def _daemon_ticks() -> int:
    ticks = 0
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _bracket, fields = file.read_text().partition(" (")[2].rpartition(")")
            if name in ("dockerd", "containerd"):
                ticks += sum(map(int, fields.split()[11:13]))
    return ticks
