"""A program and the files beside it, as they travel from a learner to a sandbox."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Self

from pydantic import ConfigDict, model_validator

from stoplab_ai.frozen import Frozen
from stoplab_grader.errors import InputError
from stoplab_grader.limits import KIB, MAX_FILE_BYTES, MAX_FILES, MAX_SUBMISSION_BYTES
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime

_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 800


class Submission(Frozen):
    """Raises `InputError` for files that are too many, too large or unsafely named."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    entry: str
    files: dict[str, bytes]

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        check_sizes({name: len(content) for name, content in self.files.items()})
        for name in self.files:
            _check_name(name, self.files)
        if self.entry not in self.files:
            raise InputError(_("The main file {name} is not among the files.", name=self.entry))
        return self

    @property
    def runtime(self) -> Runtime:
        return runtime_of(self.entry, self.files[self.entry])

    @classmethod
    def of_source(cls, runtime: Runtime, source: str) -> "Submission":
        return cls(entry=runtime.entry, files={runtime.entry: source.encode()})


def runtime_of(name: str, source: bytes) -> Runtime:
    """By the file's ending. A file without a known one is told by its words."""
    signs = (b"console.log", b"require(", b"process.env", b"env node")
    looks_like = Runtime.JAVASCRIPT if any(s in source for s in signs) else Runtime.PYTHON
    return Runtime.of(name) or looks_like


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


def _check_name(name: str, files: Mapping[str, bytes]) -> None:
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
