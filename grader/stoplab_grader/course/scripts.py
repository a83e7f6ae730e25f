"""Imports a module's `checks.py` and `coding.py`."""

import ast
import importlib
import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from stoplab_ai.scenario import Scenario
from stoplab_ai.text import Language
from stoplab_grader.checks.check import Check
from stoplab_grader.course.fault import choose_from, text_of, unknown_step
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _

CHECKS = "checks.py"
_ARGUMENTS = ("step", "points", "rules", "title", *Language)
_IMPORTING = threading.Lock()  # Every module has a `checks`, and Python has one table of imports.


def checks_in(folder: Path, languages: Sequence[Language]) -> list[Check]:
    checks = [value for value in _imported(folder, "checks").values() if isinstance(value, Check)]
    if len(languages) > 1:
        return checks
    (only,) = languages
    return [replace(check, title=check.title.only_in(only), language=only) for check in checks]


def slips_in_title(check: Check, languages: Sequence[Language]) -> Iterator[MisuseError]:
    """Yield the faults in a check's decorator which leave it fit to be run."""
    for name in check.unknown:
        text = _("`{key}` means nothing here. {choice}")
        choice = choose_from(name, _ARGUMENTS)
        yield MisuseError(text.format(key=name, choice=choice), check.function)
    if not (check.title.en or check.title.es or check.unknown):
        text = _("This check has no title. Add this inside @check(…): {example}")
        example = ", ".join(f'{language}="…"' for language in languages)
        yield MisuseError(text.format(example=example), check.function)
    if check.points not in range(10**6) and not check.unknown:
        text = _("This check needs its points, as a whole number. Write, for example: points=2")
        yield MisuseError(text, check.function)


def slips_in_cases(checks: Sequence[Check]) -> Iterator[BaseException]:
    for check in checks:
        try:
            check.size  # noqa: B018  Counting the cases shows that they can be made.
        except (Exception, SystemExit) as error:
            yield error


def slips_in_steps(
    folder: Path, checks: Sequence[Check], steps: Sequence[str]
) -> list[MisuseError]:
    """Return the faults that keep the checks from covering the steps, in order."""
    no_step = _('This check names no step. Add this inside @check(…): step="…"')
    if strays := [check for check in checks if check.step not in steps]:
        return [
            MisuseError(unknown_step(str(c.step), steps) if c.step else no_step, c.function)
            for c in strays
        ]
    if bare := [step for step in steps if all(check.step != step for check in checks)]:
        text = _(
            'The step `{step}` has no check. Write a function that has @check(step="{step}", …) '
            "just above its `def`."
        )
        return repeated_names(folder) or [MisuseError(text.format(step=step)) for step in bare]
    text = _("This check is of an earlier step than the one above it. Order them so: {steps}.")
    return [
        MisuseError(text.format(steps=", ".join(steps)), check.function)
        for above, check in pairwise(checks)
        if steps.index(check.step) < steps.index(above.step)
    ]


def repeated_names(folder: Path) -> list[MisuseError]:
    """Return an error for each check that hides an earlier one of the same name."""
    body = ast.parse(text_of(folder / CHECKS)).body
    found = [node for node in body if isinstance(node, ast.FunctionDef) and node.decorator_list]
    text = _("A check above is also called `{name}`, so only this one counts. Rename one.")
    return [
        MisuseError(text.format(name=node.name), line=node.lineno)
        for index, node in enumerate(found)
        if any(node.name == earlier.name for earlier in found[:index])
    ]


def dropped_cases(folder: Path) -> Iterator[MisuseError]:
    """Yield an error for each case that is made and then lost, of which Python says nothing."""
    text = _("This case is never used. Hand it over with `yield`, as the first word of its line.")
    for function in ast.parse(text_of(folder / CHECKS)).body:
        if any(isinstance(node, ast.Yield) for node in _own_nodes(function)):
            for node in _own_nodes(function):
                if isinstance(node, ast.Expr | ast.Return) and _is_case(node.value):
                    yield MisuseError(text, line=node.lineno)


def _own_nodes(parent: ast.AST) -> Iterator[ast.AST]:
    """Yield what is in a function, but not what is in the functions that it defines."""
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, ast.FunctionDef):
            yield node
            yield from _own_nodes(node)


def _is_case(node: ast.expr | None) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr="marks", value=inner)):
            return _is_case(inner)
        case ast.Call(func=ast.Attribute(attr="case") | ast.Name(id="Case")):
            return True
    return False


def coding_in(folder: Path, language: Language) -> Scenario:
    scenario = _imported(folder, "coding").get("scenario")
    if not callable(scenario) or not isinstance(made := scenario(language), Scenario | dict):
        text = _("This file needs a function `scenario(language)` that returns a Scenario. Add it.")
        raise MisuseError(text)
    return Scenario.model_validate(made)


def _imported(folder: Path, script: str) -> dict[str, Any]:
    """Import an author's file as a script would be, then forget it and the files beside it."""
    with _IMPORTING:
        before = set(sys.modules)
        sys.path.insert(0, str(folder))
        importlib.invalidate_caches()
        # Cached bytecode would hide a quick edit that keeps the file's size.
        was_quiet, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            return vars(importlib.import_module(script))
        finally:
            sys.dont_write_bytecode = was_quiet
            for name in [name for name in set(sys.modules) - before if _is_from(folder, name)]:
                del sys.modules[name]
            sys.path.remove(str(folder))


def _is_from(folder: Path, name: str) -> bool:
    """Return whether an imported module is a file or a subfolder of this folder."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    return any(Path(place).is_relative_to(folder) for place in places)
