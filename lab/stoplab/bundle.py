"""Finds the course and the files that images are built from, in a wheel or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
BUNDLED = "bundled"


def bundle_root() -> Path:
    """Return the folder that holds `exercises`, the Dockerfile and the Compose file."""
    return _PACKAGE / BUNDLED if (_PACKAGE / BUNDLED).is_dir() else _PACKAGE.parents[1]


def course_folder() -> Path:
    return bundle_root() / "exercises"
