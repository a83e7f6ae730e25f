"""Finds the course, the module template and the images' files, in a wheel or in a checkout."""

import re
from collections.abc import Collection
from pathlib import Path

from stoplab_ai.text import Language

_PACKAGE = Path(__file__).parent
BUNDLED = "bundled"
_SPANISH_LINE = re.compile(rb"(?m)^ *(?:\w+\.)?es ?=.*\n")


def bundle_root() -> Path:
    """Return the folder that holds `exercises`, the Dockerfile and the Compose file."""
    return _PACKAGE / BUNDLED if (_PACKAGE / BUNDLED).is_dir() else _PACKAGE.parents[1]


def course_folder() -> Path:
    return bundle_root() / "exercises"


def template_files(languages: Collection[Language]) -> dict[str, bytes]:
    """Return the files of a small working module in these languages, by their paths."""
    folder = course_folder() / ("_template" if Language.EN in languages else "_template-es")
    files = {
        file.relative_to(folder).as_posix(): file.read_bytes()
        for file in sorted(folder.rglob("*.*"))
        if "__pycache__" not in file.parts
    }
    if Language.ES in languages:
        return files
    return {
        name: _SPANISH_LINE.sub(b"", content)
        for name, content in files.items()
        if not name.endswith((".es.md", "/es.toml"))
    }
