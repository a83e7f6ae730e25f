"""`mutants.toml`, in which an author records the mutants that may keep full marks, and why."""

import json
from collections.abc import Iterable, Iterator
from typing import Annotated

from pydantic import Field, StringConstraints

from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Text
from stoplab_grader.course.exception_faults import faults_of
from stoplab_grader.course.fault import Fault, text_of
from stoplab_grader.course.module import Module
from stoplab_grader.course.toml_file import read_toml
from stoplab_grader.messages import _
from stoplab_grader.verify.mutants import Change, mutants_of
from stoplab_grader.verify.proof import Harness

RECORDS = "mutants.toml"


class _Record(Frozen):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    changes: tuple[Change, ...] = Field(min_length=1)


class _Records(Frozen):
    harmless: tuple[_Record, ...] = ()


def harmless_changes(module: Module) -> list[Change]:
    """Return the changes on record. Raises `OSError` or `ExceptionGroup` for an unusable file."""
    file = module.folder / RECORDS
    records = read_toml(text_of(file) if file.exists() else "", _Records)
    return [change for record in records.harmless for change in record.changes]


def records_match_mutants(harness: Harness) -> Iterator[Fault]:
    """Prove that the records can be read, and that each is of a mutant that is still made."""
    module = harness.module
    try:
        recorded = harmless_changes(module)
    except (OSError, ExceptionGroup) as error:
        yield from faults_of(error, module.folder / RECORDS, module.folder)
        return
    made = {mutant.change for mutant in mutants_of(module)} if recorded else set()
    for change in recorded:
        if change not in made:
            text = _(
                "No mutant makes this change, so the solution may have been edited. Delete the "
                "record, or this whole file, which is optional: {change}",
                change=as_toml(change),
            )
            yield fault_at_record(module, change, text)


def fault_at_record(module: Module, change: Change, text: Text) -> Fault:
    file = module.folder / RECORDS
    whole = as_toml(change)
    is_as_pasted = whole in text_of(file)
    return Fault.at(file, whole if is_as_pasted else change.old, text)


def record_to_paste(changes: Iterable[Change]) -> str:
    """Return an entry for these changes, which is refused until it has been given a reason."""
    lines = [f"  {as_toml(change)}," for change in changes]
    return "\n".join(["[[harmless]]", 'reason = ""', "changes = [", *lines, "]"])


def as_toml(change: Change) -> str:
    which = f", occurrence = {change.occurrence}" if change.occurrence > 1 else ""
    return f"{{ old = {_quoted(change.old)}, new = {_quoted(change.new)}{which} }}"


def _quoted(text: str) -> str:
    is_literal = "'" not in text and text.isprintable()
    return f"'{text}'" if is_literal else json.dumps(text, ensure_ascii=False)
