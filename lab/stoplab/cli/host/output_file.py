"""Writes a command's output to a file, whole or not at all, and never over another file."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from stoplab.messages import _
from stoplab_grader.errors import InputError


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """Open a new file that only its owner may read, since it will hold people's data."""
    if os.path.lexists(path):
        raise InputError(
            _("{path} is already there. Choose another name, or delete it.", path=path)
        )
    if not path.parent.is_dir():
        raise InputError(_("There is no folder {path}. Make it first.", path=path.parent))
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".stoplab-")
    try:
        with open(descriptor, "w+b") as file:
            yield file
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
