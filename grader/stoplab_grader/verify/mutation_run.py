"""Runs mutants against a module's cases, and finds those that keep full marks."""

import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from random import Random

from stoplab_grader.checks.check import Case
from stoplab_grader.course.fault import Fault
from stoplab_grader.course.module import as_submission
from stoplab_grader.grading.verdict import Progress, judge
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.program import Program
from stoplab_grader.verify import solutions
from stoplab_grader.verify.harmless import (
    as_toml,
    fault_at_record,
    harmless_changes,
    records_match_mutants,
)
from stoplab_grader.verify.mutants import Change, Mutant, mutants_of
from stoplab_grader.verify.proof import Harness, Proof


@dataclass(frozen=True)
class Selection:
    """Which mutants to run. By default, all of them."""

    lines: Sequence[range] = ()
    sample: int | None = None
    """How many to draw from each solution, among those that are not recorded as harmless."""

    def of(
        self, mutants: Sequence[Mutant], harmless: Collection[Change], seed: int
    ) -> list[Mutant]:
        chosen = [m for m in mutants if not self.lines or any(m.line in r for r in self.lines)]
        if self.sample is None:
            return chosen
        drawn: set[Mutant] = set()
        for runtime in Runtime:
            others = [m for m in chosen if m.runtime is runtime and m.change not in harmless]
            drawn.update(Random(seed).sample(others, min(self.sample, len(others))))
        return [mutant for mutant in chosen if mutant in drawn]


@dataclass
class MutationResult:
    made: int = 0
    killed: list[Mutant] = field(default_factory=list)
    harmless: list[Mutant] = field(default_factory=list)
    surviving: list[Mutant] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    """One for each survivor, each wrong record, and each error in a check or a solution."""


def run_mutants(
    harness: Harness,
    selection: Selection,
    workers: int | None = None,
    progress: Progress = lambda settled, total: None,
) -> MutationResult:
    """Run the chosen mutants, unless the solution itself fails. Raises `LabError`."""
    module = harness.module
    mutants = mutants_of(module)
    result = MutationResult(len(mutants), faults=list(records_match_mutants(harness)))
    try:
        harmless = set(harmless_changes(module))
    except (OSError, ExceptionGroup):  # It is among the faults already.
        return result
    chosen = selection.of(mutants, harmless, harness.seed)
    for runtime in dict.fromkeys(mutant.runtime for mutant in chosen):
        passes = partial(solutions.passes, runtime, len(module.steps))
        if faults := Proof("solution", passes).faults(harness):
            result.faults += faults
            return result
    cases = _Cases(harness)

    def settle(mutant: Mutant, _harness: Harness) -> Iterator[Fault]:
        killer, is_recorded = cases.killer_of(mutant), mutant.change in harmless
        survivors = result.harmless if is_recorded else result.surviving
        (survivors if killer is None else result.killed).append(mutant)
        if killer is None and not is_recorded:
            yield _survival(mutant)
        elif killer is not None and is_recorded:
            text = _(
                "This mutant is recorded as harmless, but it fails the case {case}. "
                "Delete the record, or mend the case if it asks for more than the rules: {change}",
                case=killer,
                change=as_toml(mutant.change),
            )
            yield fault_at_record(module, mutant.change, text)

    proofs = [Proof("mutant", partial(settle, mutant)) for mutant in chosen]
    pool = ThreadPoolExecutor(workers)
    try:
        for done, faults in enumerate(pool.map(lambda proof: proof.faults(harness), proofs), 1):
            result.faults += faults
            progress(done, len(chosen))
    finally:
        pool.shutdown(cancel_futures=True)
    result.surviving.sort(key=chosen.index)
    return result


def _survival(mutant: Mutant) -> Fault:
    old, new = mutant.change.old, mutant.change.new
    text = _("This change keeps full marks:\n    - {old}\n    + {new}", old=old, new=new)
    return Fault(mutant.file, mutant.line, text)


class _Cases:
    """A module's cases, which learn from each kill which of them to try first."""

    def __init__(self, harness: Harness) -> None:
        self._sandbox, self._module = harness.sandbox, harness.module
        numbered = [
            (number, case, check.is_gate)
            for check in harness.module.checks
            for number, case in enumerate(check.cases(harness.seed, harness.language))
        ]
        # Cases with one id share a run. The checks take turns, as one check's cases are alike.
        self._runs: dict[str, list[tuple[Case, bool]]] = defaultdict(list)
        for _number, case, is_gate in sorted(numbered, key=lambda each: each[0]):
            self._runs[case.id].append((case, is_gate))
        self._kills: Counter[tuple[object, str]] = Counter()
        self._lock = threading.Lock()

    def killer_of(self, mutant: Mutant) -> str | None:
        """Return the id of a case that the mutant fails, or None if it passes them all."""
        places = [
            ("line", mutant.file, mutant.line),
            ("function", mutant.file, mutant.function),
            (),
        ]
        with self._lock:
            order = sorted(self._runs, key=lambda id: [-self._kills[at, id] for at in places])
        sources = self._module.files(mutant.runtime, None) | {mutant.name: mutant.source}
        with Program(as_submission(sources), self._sandbox, Limits()) as program:
            killer = self._first_failed(program, order)
        if killer is not None:
            with self._lock:
                self._kills.update((place, killer) for place in places)
        return killer

    def _first_failed(self, program: Program, order: Iterable[str]) -> str | None:
        for name in order:
            first, _is_gate = self._runs[name][0]
            trace = program.run(first.scenario, first.variables, first.commands)
            if any(judge(case, trace, is_gate=is_gate) for case, is_gate in self._runs[name]):
                return name
        return None
