"""Says which part of a lab used the processors. It needs Linux, and an engine on this machine."""

import os
import time
from collections import Counter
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
        with engine() as api:
            for label in ("stoplab.installation", "stoplab.workspace"):
                for found in api.containers(filters={"label": f"{label}={self._lab.name}"}):
                    stats = api.stats(found["Id"], stream=False, one_shot=True)
                    part = found["Labels"].get("com.docker.compose.service", "workspaces")
                    parts[part] += stats["cpu_stats"]["cpu_usage"]["total_usage"]
        seconds = {part: nanoseconds / 1e9 for part, nanoseconds in sorted(parts.items())}
        user, nice, system, _idle, _disk, *interrupts = Path("/proc/stat").read_text().split()[1:8]
        return seconds | {
            "Docker's daemons": _daemon_ticks() / _TICKS,
            "this benchmark": time.process_time(),
            "all": sum(map(int, (user, nice, system, *interrupts))) / _TICKS,
        }


def _daemon_ticks() -> int:
    ticks = 0
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _bracket, fields = file.read_text().partition(" (")[2].rpartition(")")
            if name in ("dockerd", "containerd"):
                ticks += sum(map(int, fields.split()[11:13]))
    return ticks
