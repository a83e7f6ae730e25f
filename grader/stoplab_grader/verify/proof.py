"""A proof, and the harness with which it runs programs."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from stoplab_ai.text import Language, Text
from stoplab_grader.course.exception_faults import faults_of
from stoplab_grader.course.fault import Fault
from stoplab_grader.course.mistake import MISTAKES, Mistake
from stoplab_grader.course.module import Module, Sources, as_submission
from stoplab_grader.course.reading import Part
from stoplab_grader.course.scripts import CHECKS
from stoplab_grader.errors import LabError
from stoplab_grader.grading.verdict import Verdict, verdicts
from stoplab_grader.limits import Limits
from stoplab_grader.sandbox.interface import Sandbox
from stoplab_grader.sandbox.program import Program


@dataclass(frozen=True)
class Harness:
    module: Module
    sandbox: Sandbox
    seed: int
    language: Language = Language.EN
    """The language of the cases, which need not be the program's."""

    @property
    def case_ids(self) -> list[str]:
        made = (check.cases(self.seed, self.language) for check in self.module.checks)
        return list(dict.fromkeys(case.id for cases in made for case in cases))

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
    needs: Part = Part.PROGRAMS
    """It is not tried while one of these parts is spoilt."""
    spoils: Part = Part.NONE
    """What later proofs cannot rely on if this one fails."""

    def faults(self, harness: Harness) -> list[Fault]:
        """Return the faults, among them any error in the module's code. Raises `LabError`."""
        folder = harness.module.folder
        try:
            return list(self.search(harness))
        except LabError:
            raise
        except Exception as error:
            return faults_of(error, folder / CHECKS, folder)


def fault_in_mistake(module: Module, mistake: Mistake, text: Text) -> Fault:
    marker = re.compile(rf"""\bid\s*=\s*["']{re.escape(mistake.id)}["']""")
    return Fault.at(module.folder / MISTAKES, marker, text)
