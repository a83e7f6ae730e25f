"""What a proof is, and the bench on which proofs try programs."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from stoplab_ai.text import Language, Text
from stoplab_grader.course.error_location import place_of, reason_of
from stoplab_grader.course.module import Module
from stoplab_grader.errors import LabError
from stoplab_grader.grading.verdict import Verdict, verdicts
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.report import Status
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.interface import Sandbox
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission


@dataclass(frozen=True)
class Fault:
    file: Path
    line: int
    text: Text

    @classmethod
    def at(cls, file: Path, marker: str, text: Text) -> "Fault":
        """A fault on the first line of a file that holds `marker`."""
        lines = file.read_text(encoding="utf-8-sig").splitlines() if file.exists() else []
        return cls(file, next((n for n, line in enumerate(lines, 1) if marker in line), 1), text)


@dataclass(frozen=True)
class Harness:
    module: Module
    sandbox: Sandbox
    seed: int
    language: Language = Language.EN
    """Of the cases."""

    def first_failure(
        self, runtime: Runtime, source: str, steps: Collection[str]
    ) -> Verdict | None:
        """The first check of these steps that a program fails."""
        return next((v for v in self._judge(runtime, source, steps) if v.smallest_failure), None)

    def passed(self, runtime: Runtime, source: str) -> list[str]:
        """The ids of all the checks that a program passes."""
        found = self._judge(runtime, source, self.module.steps)
        return [verdict.check.id for verdict in found if verdict.status is Status.PASSED]

    def _judge(self, runtime: Runtime, source: str, steps: Collection[str]) -> Iterable[Verdict]:
        checks = [check for check in self.module.checks if check.step in steps]
        with Program(Submission.of_source(runtime, source), self.sandbox, Limits()) as program:
            gated = self.module.steps[0] in steps
            yield from verdicts(checks, self.seed, self.language, program.run, gated=gated)


@dataclass(frozen=True)
class Proof:
    name: str
    search: Callable[[Harness], Iterable[Fault]]

    def faults(self, harness: Harness) -> list[Fault]:
        """An error in the module's own code is a fault too. Raises `LabError`."""
        folder = harness.module.folder
        try:
            return list(self.search(harness))
        except LabError:
            raise
        except Exception as error:
            text = _("A check has a fault: {reason}", reason=reason_of(error))
            return [Fault(*place_of(error, folder / "checks.py", folder), text)]
