"""Reads a sandbox's processes and limits from the kernel."""

import contextlib
import functools
import os

KERNEL_COUNTERS = {  # Each limit's file under cgroup v2 and v1, and the line that counts its hits.
    "memory": (("memory.events", "memory/memory.oom_control"), "oom_kill"),
    "processes": (("pids.events", "pids/pids.events"), "max"),
}


def words_in(path: str) -> list[str]:
    """Return the words of a kernel file, or none where this system lacks it."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(4096).decode(errors="replace").rpartition(")")[2].split()
    except OSError:
        return []


def descendants() -> dict[int, list[str]]:
    """Return every process that the program started, with the fields of its `stat` file."""
    names = os.listdir("/proc") if os.path.isdir("/proc") else []
    stats = {int(name): words_in(f"/proc/{name}/stat") for name in names if name.isdigit()}
    found: dict[int, list[str]] = {}
    parents = {os.getpid()}
    while parents:
        parents = {p for p, stat in stats.items() if stat and int(stat[1]) in parents} - set(found)
        found.update({pid: stats[pid] for pid in parents})
    return found


@functools.cache
def counter_files() -> list[tuple[str, int, bytes]]:
    """Return each limit that this kernel counts, with its open file and its line."""
    found = []
    for limit, (names, line) in KERNEL_COUNTERS.items():
        for name in names:
            with contextlib.suppress(OSError):
                found.append((limit, os.open(f"/sys/fs/cgroup/{name}", os.O_RDONLY), line.encode()))
    return found


def kernel_hits() -> dict[str, list[bytes]]:
    """Return how often the kernel has enforced each of the container's limits."""
    hits = {}
    for limit, file, line in counter_files():
        words = os.pread(file, 4096, 0).split()
        hits[limit] = words[words.index(line) + 1 :][:1] if line in words else []
    return hits
