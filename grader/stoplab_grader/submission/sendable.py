"""Which files may be sent to be marked. Each check raises `InputError`."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from stoplab_grader.errors import InputError
from stoplab_grader.limits import KIB, MAX_FILE_BYTES, MAX_FILES, MAX_SUBMISSION_BYTES
from stoplab_grader.messages import _

_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 800


def is_secret(name: str) -> bool:
    """`.env` and its kin hold keys, so they are never sent or stored."""
    name = name.lower()
    return name.startswith(".env") or name.endswith(".env")


def check_sizes(sizes: Mapping[str, int]) -> None:
    if len(sizes) > MAX_FILES:
        raise InputError(
            _(
                "That folder has more than {limit} files, and all of them would be sent. "
                "Give your program a folder of its own, or move out what it does not need.",
                limit=MAX_FILES,
            )
        )
    for name, size in sizes.items():
        if size > MAX_FILE_BYTES:
            raise InputError(
                _(
                    "{name} is larger than {limit} KiB, the limit for one file. "
                    "Move it out of your program's folder.",
                    name=name,
                    limit=MAX_FILE_BYTES // KIB,
                )
            )
    if sum(sizes.values()) > MAX_SUBMISSION_BYTES:
        raise InputError(
            _(
                "Together the files are larger than {limit} KiB. "
                "Move out what your program does not need. The largest is {name}.",
                limit=MAX_SUBMISSION_BYTES // KIB,
                name=max(sizes, key=lambda name: sizes[name]),
            )
        )


def check_name(name: str, files: Mapping[str, object]) -> None:
    parts = name.split("/")
    if any(is_secret(part) for part in parts):
        raise InputError(_("{name} may hold keys, so it is never sent or stored.", name=name))
    if (
        any(character < " " or "\ud800" <= character <= "\udfff" for character in name)
        or any(part in ("", ".", "..") or len(part.encode()) > _MAX_NAME_BYTES for part in parts)
        or len(name.encode()) > _MAX_PATH_BYTES
        or any(str(folder) in files for folder in PurePosixPath(name).parents)
    ):
        raise InputError(_("{name} cannot be used as a file's name. Rename it.", name=ascii(name)))
