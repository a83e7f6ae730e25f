"""The limits on a workspace's files, how they are measured, and how to get back within them."""

import re
import shlex
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.limits import MIB

MAX_ENTRIES, MAX_DEPTH = 10_000, 32
_MEASURING_SECONDS = 10
_SHOWN_LENGTH = 80
_NUMBERED = re.compile(rb"(?=.*\d)[\w .-]{1,80}")


class Usage(NamedTuple):
    size: int
    """Each name of a file counts for its length, or for its room on the disk if that is more."""
    entries: int
    depth: int
    largest: str
    """The name in the top folder that has over half of the size, if one has."""
    fullest: str
    """The same for the entries."""
    numbered: str = ""
    """A pattern such as `out[0-9]+`, if files with such names are over half of the entries."""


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
            causes.append(self._too_many(usage))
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

    def _too_many(self, usage: Usage) -> Text:
        folder = _in_the_shell(usage.fullest)
        text = _(
            "You have {count} files and folders, and a lab holds {limit}. Most are in {folder}."
        )
        if usage.numbered:
            advice = _("This deletes all that are named like most of them: {command}")
            command = f"find {folder} -type f -regex '.*/{usage.numbered}' -delete"
        else:
            advice = _("This deletes the empty ones there: {command}")
            command = f"find {folder} -mindepth 1 -empty ! -name __init__.py -delete"
        cause = text.format(count=usage.entries, limit=self.entries, folder=folder)
        folders = _("To delete a whole folder, use rm -r.")
        return Text.join(cause, advice.format(command=command), folders, separator="\n")


def _in_the_shell(name: str) -> str:
    """Return a path that can be typed. For a name that cannot, that is the project's own."""
    can_be_typed = name and name.isprintable() and len(name) <= _SHOWN_LENGTH
    return f"~/project/{shlex.quote(name)}" if can_be_typed else "~/project"


def measure(top: Path) -> Usage:
    """Count with GNU find, which goes to any depth. If time runs out, the counts are too low."""
    size = entries = deepest = size_before = entries_before = 0
    largest, fullest, name = (0, b""), (0, b""), b""
    patterns = Counter[str]()
    command = ["find", str(top), "-mindepth", "1", "-printf", r"%d %s %b %y %f\0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as find:
        assert find.stdout
        for line in _lines(find.stdout):
            depth, length, blocks, kind, own_name = line.split(b" ", 4)
            if depth == b"1":  # All that is inside it comes next.
                name, size_before, entries_before = own_name, size, entries
            size, entries = size + max(int(length), int(blocks) * 512), entries + 1
            if kind == b"f" and length != b"0" and _NUMBERED.fullmatch(own_name):
                patterns[re.sub(r"\d+", "[0-9]+", own_name.decode().replace(".", r"\."))] += 1
            deepest = max(deepest, int(depth))
            largest = max(largest, (size - size_before, name))
            fullest = max(fullest, (entries - entries_before, name))
        find.kill()
    names = [
        name.decode(errors="surrogateescape") if 2 * share > whole else ""
        for (share, name), whole in ((largest, size), (fullest, entries))
    ]
    common = [pattern for pattern, count in patterns.most_common(1) if 2 * count > entries]
    return Usage(size, entries, deepest, *names, *common)


def _lines(output: IO[bytes]) -> Iterator[bytes]:
    deadline, rest = time.monotonic() + _MEASURING_SECONDS, b""
    while time.monotonic() < deadline and (piece := output.read(65536)):
        *lines, rest = (rest + piece).split(b"\0")
        yield from lines
