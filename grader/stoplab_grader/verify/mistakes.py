"""Works out the signature of each mistake, and proves that a report can name it by that."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from stoplab_ai.text import Language
from stoplab_grader.course.loader import SIGNATURES
from stoplab_grader.course.module import Edit, Mistake
from stoplab_grader.errors import InputError
from stoplab_grader.messages import _
from stoplab_grader.verify.proof import Fault, Harness


def write_signatures(harness: Harness) -> None:
    signatures = {}
    for mistake in harness.module.mistakes:
        with suppress(Exception):  # The mistake's own proof reports the error, with its line.
            signatures[mistake.id] = _signatures(mistake, harness)
    (harness.module.folder / SIGNATURES).write_text(json.dumps(signatures, indent=2) + "\n")


def is_named(mistake: Mistake, harness: Harness) -> Iterator[Fault]:
    module = harness.module
    fault = partial(Fault.at, module.folder / "mistakes.toml", f'"{mistake.id}"')
    try:
        # Signatures are worked out in English, so this also shows that language changes none.
        signatures = _signatures(mistake, replace(harness, language=Language.ES))
    except InputError as error:
        yield fault(error.text)
        return
    if signatures != module.signatures.get(mistake.id):
        yield fault(
            _(
                "This mistake's signature is out of date. Run `lab verify {module} --update`. "
                "If that does not help, the seed or the language changes a sign. "
                "It is now: {signatures}",
                module=module.id,
                signatures="; ".join(signatures),
            )
        )
    for other, known in module.signatures.items():
        if other != mistake.id and set(known) & set(signatures):
            yield fault(
                _(
                    "This mistake behaves exactly like {other}, so neither can be named. "
                    "Merge them, or add a case that tells them apart.",
                    other=other,
                )
            )


def _signatures(mistake: Mistake, harness: Harness) -> list[str]:
    return list(dict.fromkeys(_signature(edit, harness) for edit in mistake.edits))


def _signature(edit: Edit, harness: Harness) -> str:
    """Run an edit's program. Raises `InputError` if it cannot be made, or is not wrong."""
    module = harness.module
    if edit.step is not None and edit.step not in module.steps:
        raise InputError(_("{name} is not one of the module's steps.", name=edit.step))
    count = module.steps.index(edit.step or module.steps[-1]) + 1
    source = module.program(edit.runtime, Language.EN, count)
    if source.count(edit.old) != 1:
        raise InputError(
            _("`old` must occur exactly once in the solution: {text}", text=repr(edit.old))
        )
    wrong = source.replace(edit.old, edit.new)
    verdict = harness.first_failure(edit.runtime, wrong, module.steps[:count])
    if verdict is None:
        raise InputError(_("This mistake loses no marks: {text}", text=repr(edit.new)))
    return verdict.signature
