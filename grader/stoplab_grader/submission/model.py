"""The submission, in the form in which it is sent, stored and marked."""

from collections.abc import Collection
from pathlib import Path
from typing import Self

from pydantic import ConfigDict, model_validator

from stoplab_ai.frozen import Frozen
from stoplab_grader.errors import InputError
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.disk import read_program
from stoplab_grader.submission.files import check_names, check_sizes
from stoplab_grader.submission.formats import is_notebook, notebook_code, plain_name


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

    def runnable(self) -> "Submission":
        """Return it with a notebook as Python, and with `tools.py.txt` called `tools.py`.

        Raises `InputError` if the main file is a damaged notebook.
        """
        files = dict(self.files)
        for name, content in self.files.items():
            if (plain := plain_name(name)) and not is_notebook(name):
                files.setdefault(plain, content)
        entry, source = plain_name(self.entry) or self.entry, self.files[self.entry]
        if is_notebook(self.entry):
            # The cells may write a file that has the notebook's own name, or import one.
            entry, source = f"{self.entry}.py", notebook_code(self.entry, source).encode()
        # A copy skips validation, so a second name does not count towards the limits.
        return self.model_copy(update={"entry": entry, "files": files | {entry: source}})

    @classmethod
    def of_source(cls, runtime: Runtime, source: str) -> "Submission":
        return cls(entry=runtime.entry, files={runtime.entry: source.encode()})


def runtime_of(name: str, source: bytes) -> Runtime:
    """Return a file's language from its ending, or from its words if the ending is unknown."""
    signs = (b"console.log", b"require(", b"process.env", b"env node")
    looks_like = Runtime.JAVASCRIPT if any(s in source for s in signs) else Runtime.PYTHON
    return Runtime.of(plain_name(name) or name) or looks_like


def read_submission(path: Path, leave_out: Collection[str] = ()) -> Submission:
    sent = read_program(path, leave_out)[1]
    return Submission(entry=sent.entry, files=sent.files)
