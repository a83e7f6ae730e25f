"""The limits on a workspace's files, how they are measured, and how to get back within them."""

import shlex
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.limits import MIB

MAX_ENTRIES, MAX_DEPTH = 10_000, 32
_MEASURING_SECONDS = 10
_SHOWN_LENGTH = 80


class Usage(NamedTuple):
    size: int
    """Each name of a file counts for its length, or for its room on the disk if that is more."""
    entries: int
    depth: int
    largest: str
    """The name in the top folder that has over half of the size, if one has."""
    fullest: str
    """The same for the entries."""


class Quota(NamedTuple):
    size: int
    entries: int = MAX_ENTRIES
    depth: int = MAX_DEPTH

    def excess(self, usage: Usage) -> Text | None:
        """Return which limits are passed and how to get back within them, or `None`."""
        causes = []
        if usage.depth > self.depth:
            text = _(
                "Your folders are inside one another more than {limit} deep. "
                "This deletes only what is deeper: {command}"
            )
            command = f"find ~/project -mindepth {self.depth + 1} -delete"
            causes.append(text.format(limit=self.depth, command=command))
        if usage.entries > self.entries:
            text = _(
                "You have {count} files and folders, and a lab holds {limit}. Most are in "
                "{folder}. This deletes the empty ones there: {command}\n"
                "To delete a whole folder, use rm -r. To delete by name, put something like "
                "-name 'test*' in place of -empty."
            )
            folder = _in_the_shell(usage.fullest)
            command = f"find {folder} -mindepth 1 -empty ! -name __init__.py -delete"
            causes.append(
                text.format(count=usage.entries, limit=self.entries, folder=folder, command=command)
            )
        elif usage.size > self.size:
            text = _(
                "Your files take more room than a lab has: {size} MiB of {limit}. Delete some with "
                "rm, or a folder with rm -r. This lists the largest: {command}"
            )
            command = f"du -ahl --apparent-size {_in_the_shell(usage.largest)} | sort -h | tail"
            size = -(-usage.size // MIB)
            causes.append(text.format(size=size, limit=self.size // MIB, command=command))
        end = _("Nothing more can be written until you delete them in the terminal and type exit.")
        return Text.join(*causes, end, separator="\n") if causes else None


def _in_the_shell(name: str) -> str:
    """Return a path that can be typed. For a name that cannot, that is the project's own."""
    can_be_typed = name and name.isprintable() and len(name) <= _SHOWN_LENGTH
    return f"~/project/{shlex.quote(name)}" if can_be_typed else "~/project"


def measure(top: Path) -> Usage:
    """Count with GNU find, which goes to any depth. If time runs out, the counts are too low."""
    size = entries = deepest = size_before = entries_before = 0
    largest, fullest, name = (0, b""), (0, b""), b""
    command = ["find", str(top), "-mindepth", "1", "-printf", r"%d %s %b %f\0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as find:
        assert find.stdout
        for line in _lines(find.stdout):
            depth, length, blocks, own_name = line.split(b" ", 3)
            if depth == b"1":  # All that is inside it comes next.
                name, size_before, entries_before = own_name, size, entries
            size, entries = size + max(int(length), int(blocks) * 512), entries + 1
            deepest = max(deepest, int(depth))
            largest = max(largest, (size - size_before, name))
            fullest = max(fullest, (entries - entries_before, name))
        find.kill()
    names = [
        name.decode(errors="surrogateescape") if 2 * share > whole else ""
        for (share, name), whole in ((largest, size), (fullest, entries))
    ]
    return Usage(size, entries, deepest, *names)


def _lines(output: IO[bytes]) -> Iterator[bytes]:
    deadline, rest = time.monotonic() + _MEASURING_SECONDS, b""
    while time.monotonic() < deadline and (piece := output.read(65536)):
        *lines, rest = (rest + piece).split(b"\0")
        yield from lines
