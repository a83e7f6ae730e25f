"""Finds the file and line of a module that an error came from."""

import re
import traceback
from pathlib import Path
from tomllib import TOMLDecodeError

from pydantic import ValidationError

from stoplab_grader.errors import MisuseError


def locate_error(error: BaseException, file: Path, folder: Path) -> tuple[Path, int]:
    """Return the last line of the module's code that ran, or else the line of `file` at fault."""
    if isinstance(error, SyntaxError | MisuseError) and error.filename:
        return Path(error.filename), error.lineno or 1
    frames = traceback.extract_tb(error.__traceback__)
    if own := [frame for frame in frames if Path(frame.filename).is_relative_to(folder)]:
        return Path(own[-1].filename), own[-1].lineno or 1
    if isinstance(error, ValidationError):
        # A misspelt field is reported as unknown and as missing. Only the unknown one has a line.
        first = min(error.errors(), key=lambda found: found["type"] == "missing")
        return file, _line_of_field(file, first["loc"])
    if isinstance(error, UnicodeDecodeError):
        return file, error.object[: error.start].count(b"\n") + 1
    stated = re.search(r"\bline (\d+)", str(error))
    return file, int(stated[1]) if stated else 1


def describe_error(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
    if isinstance(error, UnicodeDecodeError):
        return "it is not saved as UTF-8"
    if isinstance(error, TOMLDecodeError):
        return f"it is not valid TOML, so look at its quotes and brackets: {error}"
    if isinstance(error, OSError | ValueError):
        return getattr(error, "strerror", None) or str(error)
    return f"{type(error).__name__}: {error}"


def _line_of_field(file: Path, path: tuple[int | str, ...]) -> int:
    """Follow a field's path through a TOML file as far as it goes, and return that line."""
    lines, at = file.read_text(encoding="utf-8-sig").splitlines(), 0
    for depth, part in enumerate(path):
        if isinstance(part, int):
            pattern, skip = rf"^\[\[{re.escape(str(path[depth - 1]))}\]\]", part
        else:
            pattern, skip = rf"(?:^|[\[.{{,])\s*\"?{re.escape(part)}\"?\s*[=.\]]", 0
        found = [n for n in range(at, len(lines)) if re.search(pattern, lines[n])]
        at = found[skip] if skip < len(found) else at
    return at + 1
