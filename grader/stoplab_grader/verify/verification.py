"""Runs a module's proofs, and gives the result as data in both languages."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Language, Text
from stoplab_grader.course.fault import Fault
from stoplab_grader.course.reading import Reading
from stoplab_grader.grading.verdict import Progress
from stoplab_grader.messages import _
from stoplab_grader.sandbox.interface import Sandbox
from stoplab_grader.verify.proof import Harness, Proof


class Verification(Frozen):
    module: str
    seed: int
    version: str | None = None
    """It and the title are None for a module that the lab cannot load."""
    title: Text | None = None
    languages: tuple[Language, ...] = ()
    proofs: int = 0
    untried: int = 0
    """How many of the proofs wait for a fault to be mended."""
    faults: tuple[Fault, ...] = ()

    @property
    def is_sound(self) -> bool:
        return not self.faults

    @property
    def summary(self) -> Text:
        if self.is_sound:
            text = _("✓ {module}: all {count} proofs hold (seed {seed}).")
        elif self.untried:
            text = _(
                "✗ {module} has faults: {faults} (seed {seed}). Mend them and verify again, "
                "because some proofs cannot be tried until then."
            )
        else:
            text = _("✗ {module} has faults: {faults} (seed {seed}). Every proof was tried.")
        faults = len(self.faults)
        return text.format(module=self.module, count=self.proofs, faults=faults, seed=self.seed)

    def relative_to(self, folder: Path) -> "Verification":
        """Return it with the paths that files have inside the module's folder."""
        faults = tuple(
            replace(fault, file=fault.file.relative_to(folder))
            if fault.file.is_relative_to(folder)
            else fault
            for fault in self.faults
        )
        return self.model_copy(update={"faults": faults})


def verify(
    reading: Reading,
    stages: Sequence[Sequence[Proof]],
    sandbox: Sandbox,
    seed: int,
    workers: int | None = None,
    progress: Progress = lambda done, total: None,
) -> Verification:
    """Run each proof that no earlier fault stands in the way of. Raises `LabError`."""
    module, spoilt, faults = reading.module, reading.spoilt, list(reading.faults)
    harness, count, done = Harness(module, sandbox, seed), sum(map(len, stages)), 0
    pool = ThreadPoolExecutor(workers)
    try:
        for stage in stages:
            ready = [proof for proof in stage if not proof.needs & spoilt]
            results = pool.map(lambda proof: proof.faults(harness), ready)
            for proof, found in zip(ready, results, strict=True):
                progress(done := done + 1, count)
                faults += found
                if found:
                    spoilt |= proof.spoils
    finally:
        pool.shutdown(cancel_futures=True)
    return Verification(
        module=module.id,
        seed=seed,
        version=None if reading.faults else module.version,
        title=None if reading.faults else module.manifest.title,
        languages=module.languages,
        proofs=count,
        untried=count - done,
        faults=tuple(sorted(dict.fromkeys(faults), key=lambda each: (each.file, each.line or 0))),
    )
