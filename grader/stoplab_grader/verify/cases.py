"""Proves that a module's cases are well formed. No program runs."""

from collections.abc import Iterator
from functools import partial

from stoplab_ai.text import Language
from stoplab_grader.course import titles
from stoplab_grader.course.fault import Fault
from stoplab_grader.course.scripts import CHECKS, dropped_cases, repeated_names
from stoplab_grader.messages import _
from stoplab_grader.verify.proof import Harness


def cases_are_well_formed(harness: Harness) -> Iterator[Fault]:
    folder = harness.module.folder
    for error in (*repeated_names(folder), *dropped_cases(folder)):
        yield Fault(folder / CHECKS, error.line, error.text)
    runs: dict[str, object] = {}
    for check in harness.module.checks:
        fault = partial(Fault.in_function, check.function, folder)
        cases = check.cases(harness.seed, Language.EN)
        others = check.cases(harness.seed + 1, Language.ES)
        if not cases:
            yield fault(_("This check has no cases. Make it yield at least one."))
        if [case.id for case in cases] != [case.id for case in others]:
            yield fault(
                _(
                    "Seed and language may change a case's words, but not which cases there are. "
                    "Give each case an id that is always the same."
                )
            )
        for case in cases:
            if not case.expect:
                text = _(
                    "The case `{name}` expects nothing. Put an expectation after its id, such as "
                    "ends_with(Outcome.DONE, 1)."
                )
                yield fault(text.format(name=case.id))
            run = (case.scenario, case.variables, case.commands)
            if runs.setdefault(case.id, run) != run:
                text = _("Two different cases are both called `{name}`. Give one another id.")
                yield fault(text.format(name=case.id))


def cases_have_titles(harness: Harness) -> Iterator[Fault]:
    known = harness.module.case_titles
    if known.by_pattern and (untitled := [name for name in harness.case_ids if not known.of(name)]):
        text = _(
            'These cases have no title: {names}. Add a line for each: "{name}" = {example}',
            names=", ".join(untitled),
            name=untitled[0],
            example="{ " + ", ".join(f'{each} = "…"' for each in harness.module.languages) + " }",
        )
        yield Fault(harness.module.folder / titles.FILE, None, text)
