"""Reads from Linux how much memory is to spare. Elsewhere there seems to be no limit."""

import math
from contextlib import suppress
from pathlib import Path

from stoplab_grader.limits import KIB, MIB

OPENCODE_BYTES = 300 * MIB
# For each version of cgroups: its folder, the file with the limit, and what cannot be reclaimed.
_CGROUPS = (
    (".", "memory.max", ("anon", "shmem")),
    ("memory", "memory.limit_in_bytes", ("total_rss", "total_shmem")),
)


def spare_on_the_machine(meminfo: Path = Path("/proc/meminfo")) -> float:
    """Return the bytes that the machine has available. A container sees its host's."""
    with suppress(OSError, KeyError):
        return _numbers(meminfo)["MemAvailable:"] * KIB
    return math.inf


def spare_in_the_container(cgroups: Path = Path("/sys/fs/cgroup")) -> float:
    """Return the bytes that are left of this container's own limit."""
    for folder, limit, kinds in _CGROUPS:
        with suppress(OSError, KeyError, ValueError):
            used = _numbers(cgroups / folder / "memory.stat")
            return int((cgroups / folder / limit).read_text()) - sum(used[kind] for kind in kinds)
    return math.inf


def _numbers(file: Path) -> dict[str, int]:
    return {words[0]: int(words[1]) for words in map(str.split, file.read_text().splitlines())}
