"""A module's version: a digest of all that affects its marks."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from stoplab_grader import __version__

_AFFECT_NO_MARK = (
    *("lesson.*.md", "hints.*.md", "teacher.*.md", "solution/*"),
    *(
        "mistakes.toml",
        "mutants.toml",
        "signatures.json",
        "titles.toml",
        "module.toml",
        "coding.py",
    ),
)
_LEFT_BY_TOOLS = (".*", "__pycache__", "*~", "#*#", "*.bak", "Thumbs.db", "desktop.ini")


def version_of(folder: Path, steps: Sequence[str]) -> str:
    """Return a digest of the release, the steps, and every file that the checks might read."""
    digest = hashlib.sha256(repr((__version__, list(steps))).encode())
    for name in sorted(path.relative_to(folder).as_posix() for path in files_in(folder)):
        if not any(fnmatch(name, pattern) for pattern in _AFFECT_NO_MARK):
            content = (folder / name).read_bytes().replace(b"\r\n", b"\n")
            digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(content).digest())
    return digest.hexdigest()[:12]


def files_in(folder: Path) -> Iterator[Path]:
    """Yield an author's files, without those that editors and Python leave beside them."""

    def kept(names: list[str]) -> list[str]:
        return sorted(n for n in names if not any(fnmatch(n, p) for p in _LEFT_BY_TOOLS))

    for parent, folders, files in os.walk(folder):
        folders[:] = kept(folders)
        yield from filter(Path.is_file, (Path(parent, name) for name in kept(files)))
