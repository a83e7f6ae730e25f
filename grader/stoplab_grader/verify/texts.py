"""Proofs that need no program to run: both languages are whole, and cases are well formed."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import permutations

from stoplab_ai.text import Language
from stoplab_grader.course import titles
from stoplab_grader.messages import _
from stoplab_grader.verify.proof import Fault, Harness


def both_languages_have_every_text(harness: Harness) -> Iterator[Fault]:
    module, folder = harness.module, harness.module.folder
    missing = _("This text is empty, or is not there in both languages.")
    texts = [
        ("module.toml", "title", module.manifest.title),
        ("module.toml", "goal", module.manifest.goal),
        *(("checks.py", f"def {c.function.__name__}", c.title) for c in module.checks),
        *(("mistakes.toml", f'"{m.id}"', m.message) for m in module.mistakes),
    ]
    for file, marker, text in texts:
        if not text.en.strip() or not text.es.strip() or text.en == text.es:
            yield Fault.at(folder / file, marker, missing)
    for language, other in permutations(Language):
        if not module.guides[language].strip():
            yield Fault(folder / f"teacher.{language}.md", 1, missing)
        lesson = folder / f"lesson.{language}.md"
        for section in module.lessons[language].sections:
            if not section.body.strip() or section.id not in module.lessons[other].ids:
                yield Fault(lesson, section.line, missing)
        for step in module.steps:
            ours, others = module.hints[language].section(step), module.hints[other].section(step)
            if any(len(ours.hints(r)) < max(1, len(others.hints(r))) for r in module.solutions):
                yield Fault(folder / f"hints.{language}.md", ours.line, missing)


def cells_agree(harness: Harness) -> Iterator[Fault]:
    folder, lessons = harness.module.folder, harness.module.lessons
    for language, other in permutations(Language):
        cells = [cell for section in lessons[language].sections for cell in section.cells]
        names = [cell.id for cell in cells]
        for cell in cells:
            twin = lessons[other].cells.get(cell.id)
            if names.count(cell.id) > 1 or twin is None or twin.shape != cell.shape:
                text = _(
                    "Each language needs the cell {name} once, with its choices in one order.",
                    name=cell.id,
                )
                yield Fault.at(folder / f"lesson.{language}.md", "{{" + cell.id, text)


def code_is_translated(harness: Harness) -> Iterator[Fault]:
    module, folder = harness.module, harness.module.folder / "solution"
    everything = ""
    for runtime in module.solutions:
        untranslated: set[tuple[str, str]] = set()
        for steps in range(len(module.steps) + 1):
            english, spanish = (module.files(runtime, lang, steps) for lang in Language)
            for name in module.solutions[runtime]:
                everything += english[name]
                comments = re.findall(rf"(?:^|\s){runtime.comment} (.+)", english[name], re.M)
                untranslated |= {(name, each) for each in comments if each in spanish[name]}
        for name, comment in sorted(untranslated):
            text = _("This comment has no Spanish in es.toml.")
            yield Fault.at(folder / name, comment, text)
    for phrase in module.spanish_phrases:
        if phrase not in everything:
            yield Fault.at(folder / "es.toml", phrase, _("No solution has this phrase."))


def cases_are_well_formed(harness: Harness) -> Iterator[Fault]:
    runs: dict[str, object] = {}
    for check in harness.module.checks:
        fault = partial(
            Fault.at, harness.module.folder / "checks.py", f"def {check.function.__name__}"
        )
        cases = check.cases(harness.seed, Language.EN)
        others = check.cases(harness.seed + 1, Language.ES)
        if not cases or not all(case.expect for case in cases):
            yield fault(_("This check has no cases, or a case that expects nothing."))
        if [case.id for case in cases] != [case.id for case in others]:
            yield fault(
                _("Seed and language may change a case's words, but not which cases there are.")
            )
        for case in cases:
            run = (case.scenario, case.variables, case.commands)
            if runs.setdefault(case.id, run) != run:
                yield fault(_("Two different scenarios are both called {name}.", name=case.id))
    known = harness.module.case_titles
    if known.by_pattern and (untitled := [name for name in runs if not known.of(name)]):
        text = _("These cases have no title: {names}.", names=", ".join(untitled))
        yield Fault(harness.module.folder / titles.FILE, 1, text)
