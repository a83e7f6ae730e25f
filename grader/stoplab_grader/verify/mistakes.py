"""Proves that each mistake loses marks, whatever the seed, and that a report names it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from stoplab_ai.text import Language, Text
from stoplab_grader.course.fault import Fault, choose_from, unknown_step
from stoplab_grader.course.mistake import Edit, Mistake
from stoplab_grader.course.module import Module, Sources
from stoplab_grader.course.reading import SIGNATURES
from stoplab_grader.errors import InputError
from stoplab_grader.grading.naming import mistake_in
from stoplab_grader.grading.verdict import Verdict
from stoplab_grader.messages import _
from stoplab_grader.report import Status
from stoplab_grader.verify.proof import Harness, fault_in_mistake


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


def are_well_formed(harness: Harness) -> Iterator[Fault]:
    """Prove what can be known of the mistakes without running them."""
    for mistake in harness.module.mistakes:
        yield from (fault_in_mistake(harness.module, mistake, t) for t in _slips(mistake, harness))


def _slips(mistake: Mistake, harness: Harness) -> Iterator[Text]:
    module = harness.module
    if sum(other.id == mistake.id for other in module.mistakes) > 1:
        yield _("`{name}` is there twice. Rename or delete one.", name=mistake.id)
    if not mistake.edits:
        yield _(
            "This mistake needs `edits`, which make its programs from the solution. Add: {example}",
            example='edits = [{ old = "…", new = "…" }]',
        )
    for edit in mistake.edits:
        try:
            wrong_program(module, edit)
        except InputError as error:
            yield error.text
    known = harness.case_ids
    for pattern in (*mistake.fails, *mistake.passes):
        if not any(map(pattern.fullmatch, known)):
            choice = choose_from(pattern.pattern, known)
            yield _("No case has the id `{name}`. {choice}", name=pattern.pattern, choice=choice)


def is_named(mistake: Mistake, harness: Harness) -> Iterator[Fault]:
    module = harness.module
    if slips := list(_slips(mistake, harness)):
        yield from (fault_in_mistake(module, mistake, text) for text in slips)
        return
    for edit in mistake.edits:
        try:
            # Signatures are recorded in English, so this also shows that a language changes none.
            found = _up_to_failure(edit, replace(harness, language=Language.ES))
        except InputError as error:
            yield fault_in_mistake(module, mistake, error.text)
            continue
        if (named := mistake_in(module, found)) is not mistake:
            yield fault_in_mistake(module, mistake, _why_not_named(module, mistake, named, found))


def keeps_its_mark(mistake: Mistake, seeds: int, harness: Harness) -> Iterator[Fault]:
    """Prove that a mistake passes the same checks with this many seeds, in either language."""
    module, languages = harness.module, harness.module.languages
    if slips := list(_slips(mistake, harness)):
        yield from (fault_in_mistake(module, mistake, text) for text in slips)
        return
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
            yield fault_in_mistake(module, mistake, text)


def wrong_program(module: Module, edit: Edit) -> tuple[Sources, tuple[str, ...]]:
    """Return an edit's program, and the steps that it has reached. Raises `InputError`."""
    if edit.step is not None and edit.step not in module.steps:
        raise InputError(unknown_step(edit.step, module.steps))
    if edit.runtime not in module.solutions:
        text = _('The solution is not in {other}. Add this to the edit: runtime = "{runtime}"')
        raise InputError(text.format(other=edit.runtime.label, runtime=min(module.solutions)))
    count = module.steps.index(edit.step or module.steps[-1]) + 1
    sources = module.files(edit.runtime, None, count)
    own = {name: sources[name] for name in module.solutions[edit.runtime]}
    if (times := sum(text.count(edit.old) for text in own.values())) != 1:
        absent = _(
            "The solution as far as `{step}` does not have this `old`: {old}. Copy it from there "
            "letter for letter, with no marker in it, or delete the mistake."
        )
        repeated = _(
            "The solution has this `old` {times} times: {old}. Make it longer, until it has one."
        )
        text = repeated if times else absent
        raise InputError(text.format(step=module.steps[count - 1], old=repr(edit.old), times=times))
    edited = {name: text.replace(edit.old, edit.new) for name, text in own.items()}
    return sources | edited, module.steps[:count]


def _up_to_failure(edit: Edit, harness: Harness) -> list[Verdict]:
    """Run an edit's program as far as its first failing check. Raises `InputError` if none does."""
    found = []
    for verdict in harness.verdicts(*wrong_program(harness.module, edit), naming=True):
        found.append(verdict)
        if verdict.smallest_failure:
            return found
    raise InputError(
        _(
            "This mistake loses no marks: with {new} in place of {old}, every case as far as "
            "`{step}` passes. Add a case that such a program fails, or change the edit.",
            step=edit.step or harness.module.steps[-1],
            new=repr(edit.new),
            old=repr(edit.old),
        )
    )


def _why_not_named(
    module: Module, mistake: Mistake, named: Mistake | None, found: list[Verdict]
) -> Text:
    failures = {r.case.id: r.failure.sign for r in found[-1].results if r.failure}
    signs = ", ".join(f"{_literal(case)} = {_literal(sign)}" for case, sign in failures.items())
    passed = (r.case.id for verdict in found for r in verdict.results if not r.failure)
    if named and mistake_in(replace(module, mistakes=(mistake,)), found) is mistake:
        text = _(
            "This mistake would be named `{other}`. Put the narrower of the two first, or add a "
            "case that tells them apart. Its program does this:"
        )
    elif not mistake.fails:
        text = _(
            "This mistake has no `fails`, and signatures.json has no record of how it behaves "
            "now. Run `lab verify {module} --update`, or add what its program does:"
        )
    elif any(result.trace.crashed for result in found[-1].results):
        text = _(
            "This mistake's program crashes, which its `fails` does not foresee. Mend the edit, "
            "or if the crash is meant, write what the program does:"
        )
    else:
        text = _(
            "This mistake does not behave as its `fails` and `passes` say. Mend the edit, or "
            "write what its program does:"
        )
    passes = ", ".join(_literal(case) for case in dict.fromkeys(passed) if case not in failures)
    lines = (Text(f"fails = {{ {signs} }}"), Text(f"passes = [{passes}]"))
    said = text.format(module=module.id, other=named and named.id)
    return Text.join(said, *lines, separator="\n    ")


def _literal(text: str) -> str:
    """Return the TOML of a regular expression that matches only this text."""
    return json.dumps(re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", text), ensure_ascii=False)
