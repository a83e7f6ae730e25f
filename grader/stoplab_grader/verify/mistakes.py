"""Proves that each mistake loses marks, whatever the seed, and that a report names it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from stoplab_ai.text import Language, Text
from stoplab_grader.course.loader import SIGNATURES
from stoplab_grader.course.mistake import Edit, Mistake
from stoplab_grader.course.module import Module, Sources
from stoplab_grader.errors import InputError
from stoplab_grader.grading.naming import mistake_in
from stoplab_grader.grading.verdict import Verdict
from stoplab_grader.messages import _
from stoplab_grader.report import Status
from stoplab_grader.verify.proof import Fault, Harness


def write_signatures(harness: Harness) -> None:
    """Record the behaviour of each mistake that does not say which cases it fails."""
    signatures = {}
    for mistake in (each for each in harness.module.mistakes if not each.fails):
        with suppress(Exception):  # The mistake's own proof reports the error, with its line.
            found = [_up_to_failure(edit, harness)[-1].signature for edit in mistake.edits]
            signatures[mistake.id] = list(dict.fromkeys(found))
    file = harness.module.folder / SIGNATURES
    if signatures or file.exists():
        file.write_text(json.dumps(signatures, indent=2) + "\n")


def is_named(mistake: Mistake, harness: Harness) -> Iterator[Fault]:
    module = harness.module
    if not mistake.edits:
        yield _fault(module, mistake, _("This mistake needs `edits`, which make its programs."))
    for edit in mistake.edits:
        try:
            # Authors work in English, so this also shows that the language changes no name.
            found = _up_to_failure(edit, replace(harness, language=Language.ES))
        except InputError as error:
            yield _fault(module, mistake, error.text)
            continue
        if (named := mistake_in(module, found)) is not mistake:
            yield _fault(module, mistake, _why_not_named(module, mistake, named, found[-1]))


def keeps_its_mark(mistake: Mistake, seeds: int, harness: Harness) -> Iterator[Fault]:
    """Prove that a mistake passes the same checks with this many seeds, in either language."""
    module, languages = harness.module, list(Language)
    for edit in mistake.edits:
        sources, passed = wrong_program(module, edit)[0], {}
        for seed in range(harness.seed, harness.seed + seeds):
            other = replace(harness, seed=seed, language=languages[seed % len(languages)])
            found = other.verdicts(sources, module.steps)
            passed[seed] = {each.check.id for each in found if each.status is Status.PASSED}
        if unsteady := set.union(*passed.values()) - set.intersection(*passed.values()):
            check = min(unsteady)
            text = _(
                "The seed changes this mistake's mark: it passes {check} only with {seeds}. "
                "Let the seed change nothing that a rule turns on.",
                check=check,
                seeds=", ".join(str(seed) for seed in passed if check in passed[seed]),
            )
            yield _fault(module, mistake, text)


def wrong_program(module: Module, edit: Edit) -> tuple[Sources, tuple[str, ...]]:
    """Return an edit's program, and the steps that it has reached. Raises `InputError`."""
    if edit.step is not None and edit.step not in module.steps:
        raise InputError(_("{name} is not one of the module's steps.", name=edit.step))
    count = module.steps.index(edit.step or module.steps[-1]) + 1
    sources = module.files(edit.runtime, Language.EN, count)
    own = {name: sources[name] for name in module.solutions[edit.runtime]}
    if sum(text.count(edit.old) for text in own.values()) != 1:
        raise InputError(
            _("`old` must occur exactly once in the solution: {text}", text=repr(edit.old))
        )
    edited = {name: text.replace(edit.old, edit.new) for name, text in own.items()}
    return sources | edited, module.steps[:count]


def _up_to_failure(edit: Edit, harness: Harness) -> list[Verdict]:
    """Run an edit's program as far as its first failing check. Raises `InputError` if none does."""
    found = []
    for verdict in harness.verdicts(*wrong_program(harness.module, edit), naming=True):
        found.append(verdict)
        if verdict.smallest_failure:
            return found
    raise InputError(_("This mistake loses no marks: {text}", text=repr(edit.new)))


def _why_not_named(
    module: Module, mistake: Mistake, named: Mistake | None, verdict: Verdict
) -> Text:
    if not mistake.fails and verdict.signature not in module.signatures.get(mistake.id, ()):
        text = _(
            "This mistake's signature is out of date. Run `lab verify {module} --update`. "
            "If that does not help, the seed or the language changes a sign. It fails: {signs}"
        )
    elif named:
        text = _(
            "This mistake would be named {other}. Put the narrower of the two first, "
            "or add a case that tells them apart. It fails: {signs}"
        )
    else:
        text = _("This mistake does not behave as its `fails` and `passes` say. It fails: {signs}")
    signs = (f'{r.case.id} = "{r.failure.sign}"' for r in verdict.results if r.failure)
    return text.format(module=module.id, other=named and named.id, signs="; ".join(signs))


def _fault(module: Module, mistake: Mistake, text: Text) -> Fault:
    return Fault.at(module.folder / "mistakes.toml", f'"{mistake.id}"', text)
