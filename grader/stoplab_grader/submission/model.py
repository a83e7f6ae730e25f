"""The submission, in the form in which it is sent, stored and marked."""

from collections.abc import Collection
from pathlib import Path
from typing import Self

from pydantic import ConfigDict, model_validator

from stoplab_ai.frozen import Frozen
from stoplab_grader.errors import InputError
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.files import check_names, check_sizes, read_files


class Submission(Frozen):
    """A program's files. Raises `InputError` if they are too many, too large or unsafely named."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    entry: str
    files: dict[str, bytes]

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        check_sizes({name: len(content) for name, content in self.files.items()})
        check_names(self.files)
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
    """Return a file's language from its ending, or from its words if the ending is unknown."""
    signs = (b"console.log", b"require(", b"process.env", b"env node")
    looks_like = Runtime.JAVASCRIPT if any(s in source for s in signs) else Runtime.PYTHON
    return Runtime.of(name) or looks_like


def read_submission(path: Path, leave_out: Collection[str] = ()) -> Submission:
    entry, files = read_files(path, leave_out)
    return Submission(entry=entry, files=files)
