"""Finds a learner's file that Python imported in place of a library with the same name."""

import re
import sys
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import pairwise

from stoplab_grader.crashes.stack import Stack
from stoplab_grader.runtime import library_modules

_MODULE_AT_FAULT = re.compile(
    r"module '(\w+)'(?: from '[^']*')? has no attribute|'(\w+)' is not a package"
    r"|cannot import name '\w+' from (?:partially initialized module )?'(\w+)'"
    r"|No module named '(\w+)\."
)
_DEFINITION = re.compile(r"^(?:(?:async )?def |class )(\w+)|^(\w+) *[:=]", re.MULTILINE)


def hiding_file(files: Mapping[str, bytes], stack: Stack | None, printed: str) -> str | None:
    """Return the file that hides a library, if that is why the program failed.

    `printed` is the program's error, as Python or the program itself put it.
    """
    own = {
        found[1]: name for name in files if (found := re.fullmatch(r"(\w+)(/__init__)?\.py", name))
    }
    named = [name for match in _MODULE_AT_FAULT.findall(printed) for name in match if name in own]
    frames = stack.frames if stack else ()
    loading = {
        frame: module
        for frame in frames
        for module, name in own.items()
        if frame.is_own and frame.function in ("<module>", "") and frame.path.endswith(f"/{name}")
    }
    # No library means to import a learner's file, so this needs no list of libraries.
    real = [frame for frame in frames if not frame.path.startswith("<")]
    for importer, frame in pairwise(real):
        if not importer.is_own and frame in loading and "importlib" not in importer.path:
            return own[loading[frame]]
    in_library = bool(real) and not real[-1].is_own
    if in_library and named:
        return own[named[0]]
    libraries = [name for name in own if name in {*sys.stdlib_module_names, *library_modules()}]
    imported = [loading[frame] for frame in frames[1:] if frame in loading]
    for module in (*named, *imported):
        if module in libraries and not _is_meant(module, own[module], files):
            return own[module]
    # A library that fails while it loads was given something else than what it imported.
    if in_library and real[-1].function == "<module>":
        return next((own[m] for m in libraries if not _is_meant(m, own[m], files)), None)
    return None


def _is_meant(module: str, file: str, files: Mapping[str, bytes]) -> bool:
    """Return whether the program imports this file for something that the file itself defines."""
    texts = {n: data.decode(errors="replace") for n, data in files.items() if n.endswith(".py")}
    own_text = texts.pop(file)
    if re.search(rf"^(?:from|import) {module}\b", own_text, re.MULTILINE):
        return False
    defined = ["".join(names) for names in _DEFINITION.findall(own_text)][:100]
    uses = re.findall(rf"\b{module}\.(\w+)|from {module} import (.*)", "\n".join(texts.values()))
    used = {name for use in uses[:100] for name in re.findall(r"\w{1,80}|\*", "".join(use))[:20]}
    return "*" in used or any(get_close_matches(name, defined, cutoff=0.85) for name in used)
