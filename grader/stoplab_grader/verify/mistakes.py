"""Proofs that each mistake loses marks and is named, and the signatures by which it is."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from stoplab_ai.text import Language
from stoplab_grader.course.module import Edit, Mistake, Module
from stoplab_grader.errors import InputError
from stoplab_grader.messages import _
from stoplab_grader.verify.proof import Fault, Harness, Proof


def proofs(module: Module) -> Iterator[Proof]:
    for mistake in module.mistakes:
        yield Proof(f"mistake-{mistake.id}", partial(_is_named, mistake))


def signatures_of(mistake: Mistake, harness: Harness) -> list[str]:
    """Run a mistake's programs. Raises `InputError` for one that cannot be made or is not wrong."""
    return list(dict.fromkeys(_signature(edit, harness) for edit in mistake.edits))


def wrong_program(module: Module, edit: Edit) -> str:
    source = module.program(edit.runtime, Language.EN, _steps_behind(module, edit))
    if source.count(edit.old) != 1:
        raise InputError(
            _("`old` must occur exactly once in the solution: {text}", text=repr(edit.old))
        )
    return source.replace(edit.old, edit.new)


def _steps_behind(module: Module, edit: Edit) -> int:
    if edit.step is not None and edit.step not in module.steps:
        raise InputError(_("{name} is not one of the module's steps.", name=edit.step))
    return module.steps.index(edit.step or module.steps[-1]) + 1


def _signature(edit: Edit, harness: Harness) -> str:
    steps = harness.module.steps[: _steps_behind(harness.module, edit)]
    verdict = harness.first_failure(edit.runtime, wrong_program(harness.module, edit), steps)
    if verdict is None:
        raise InputError(_("This mistake loses no marks: {text}", text=repr(edit.new)))
    return verdict.signature


def _is_named(mistake: Mistake, harness: Harness) -> Iterator[Fault]:
    module = harness.module
    fault = partial(Fault.at, module.folder / "mistakes.toml", f'"{mistake.id}"')
    try:
        # Signatures are worked out in English, so this also shows that language changes none.
        signatures = signatures_of(mistake, replace(harness, language=Language.ES))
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
