"""A proof, the faults that it finds, and the harness with which it runs programs."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from stoplab_ai.text import Language, Text
from stoplab_grader.course.error_location import describe_error, locate_error
from stoplab_grader.course.module import Module, Sources, as_submission
from stoplab_grader.errors import LabError
from stoplab_grader.grading.verdict import Verdict, verdicts
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.sandbox.interface import Sandbox
from stoplab_grader.sandbox.program import Program


@dataclass(frozen=True)
class Fault:
    file: Path
    line: int
    text: Text

    @classmethod
    def at(cls, file: Path, marker: str, text: Text) -> "Fault":
        """Return a fault that points at the first line of `file` that holds `marker`."""
        lines = file.read_text(encoding="utf-8-sig").splitlines() if file.exists() else []
        return cls(file, next((n for n, line in enumerate(lines, 1) if marker in line), 1), text)


@dataclass(frozen=True)
class Harness:
    module: Module
    sandbox: Sandbox
    seed: int
    language: Language = Language.EN
    """The language of the cases, which need not be the program's."""

    def verdicts(
        self, sources: Sources, steps: Collection[str], *, naming: bool = False
    ) -> Iterable[Verdict]:
        """Judge a program by the checks of these steps."""
        checks = [check for check in self.module.checks if check.step in steps]
        with Program(as_submission(sources), self.sandbox, Limits()) as program:
            yield from verdicts(checks, self.seed, self.language, program.run, naming=naming)

    def first_failure(self, sources: Sources, steps: Collection[str]) -> Verdict | None:
        return next((v for v in self.verdicts(sources, steps) if v.smallest_failure), None)


@dataclass(frozen=True)
class Proof:
    name: str
    search: Callable[[Harness], Iterable[Fault]]

    def faults(self, harness: Harness) -> list[Fault]:
        """Return the faults, among them any error in the module's code. Raises `LabError`."""
        folder = harness.module.folder
        try:
            return list(self.search(harness))
        except LabError:
            raise
        except Exception as error:
            text = _("A check has a fault: {reason}", reason=describe_error(error))
            return [Fault(*locate_error(error, folder / "checks.py", folder), text)]
