"""Turns an error in reading a module, or in running its Python, into faults."""

import ast
import inspect
import re
import traceback
from pathlib import Path

from pydantic import ValidationError

from stoplab_ai.text import Text
from stoplab_grader import authoring
from stoplab_grader.course.fault import Fault, choose_from, closest, encoding_fault, text_of
from stoplab_grader.course.fields import field_faults
from stoplab_grader.crashes.diagnosis import cause_of
from stoplab_grader.crashes.stack import Frame, Stack
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime

_API = {name: value for name, value in vars(authoring).items() if not name.startswith("_")}


def faults_of(error: BaseException, file: Path, folder: Path) -> list[Fault]:
    """Return the faults, each at the last line of the module's code that ran, or else in `file`."""
    if isinstance(error, BaseExceptionGroup):
        return [fault for each in error.exceptions for fault in faults_of(each, file, folder)]
    places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    own = [(Path(name), line) for name, line in places if Path(name).is_relative_to(folder)]
    file, line = own[-1] if own else (file, None)
    if isinstance(error, MisuseError):
        return [Fault(error.file or file, error.line or line, error.text)]
    if isinstance(error, ValidationError):
        found = field_faults(error, _API.get(error.title))
        return [Fault(file, line, text) for _where, text in found]
    if isinstance(error, OSError) and not own:
        text = _("The lab may not read {path}. Use chmod -R a+rX.", path=folder)
        if not isinstance(error, PermissionError):
            text = _("This cannot be read as a file. Put a plain file in its place.")
        return [Fault(Path(error.filename or file), None, text)]
    if isinstance(error, SyntaxError | ValueError) and (fault := encoding_fault(file)):
        return [fault]
    if sentence := _misused_name(error, file):
        return [Fault(file, line, sentence)]
    said = traceback.format_exception_only(error)[-1].strip()
    if line and places[-1] == (str(file), line):  # It was not raised inside a library.
        frame = Frame(file.name, line, "" if isinstance(error, SyntaxError) else "<module>")
        stack = Stack(Runtime.PYTHON, said, (frame,))
        if cause := cause_of(stack, {file.name: text_of(file).encode()}):
            return [Fault(file, cause.line, cause.sentence)]
    text = _(
        "Python stopped here with the error `{error}`. Compare the values that you give with "
        "the reference, docs/modules.md.",
        error=said[:300],
    )
    return [Fault(file, line, text)]


def _misused_name(error: BaseException, file: Path) -> Text | None:
    """Explain a slip with one of the names that a module imports."""
    said = str(error)
    if isinstance(error, NameError):
        return _undefined(error, file)
    if isinstance(error, ModuleNotFoundError):
        return _(
            "There is no module `{name}`. Import from stoplab_grader.authoring, from the standard "
            "library, or from a file beside this one.",
            name=error.name,
        )
    if isinstance(error, ImportError) and error.name == authoring.__name__:
        return _unknown(said.split("'")[1], list(_API))
    if isinstance(error, AttributeError):
        # Before Python 3.12, an enum does not say that it is the one that lacks the name.
        enums = (f for f, _line in traceback.walk_tb(error.__traceback__) if "cls" in f.f_locals)
        owner = error.obj or next((frame.f_locals["cls"] for frame in enums), None)
        if any(kind is owner or kind is type(owner) for kind in _API.values()):
            names = [name for name in dir(owner) if not name.startswith(("_", "model_"))]
            return _unknown(error.name or said, list(getattr(owner, "__members__", names)))
    if isinstance(error, TypeError) and (call := re.match(r"(\w+)(?:\.(\w+))?\(\) ", said)):
        return _wrong_arguments(call[1], call[2], said)
    return None


def _undefined(error: NameError, file: Path) -> Text | None:
    frame, _line = list(traceback.walk_tb(error.__traceback__))[-1]
    defined = [*frame.f_globals, *frame.f_locals]
    if error.name in _API:  # Name the others too, or each would cost a run.
        used = {
            each.id for each in ast.walk(ast.parse(text_of(file))) if isinstance(each, ast.Name)
        }
        return _(
            "`{name}` is not imported. Add this at the top of the file: "
            "from stoplab_grader.authoring import {names}",
            name=error.name,
            names=", ".join(sorted((used & _API.keys()).difference(defined))),
        )
    if error.name == "Iterator":
        return _("Add this at the top of the file: {line}", line="from typing import Iterator")
    if error.name in ("seed", "language"):
        return _("A check has two parameters. Write: def {name}(seed, language):", name="…")
    if error.name and closest(error.name, known := [*_API, *defined]):
        return _unknown(error.name, known)
    return None


def _unknown(name: str, known: list[str]) -> Text:
    return _("`{key}` means nothing here. {choice}", key=name, choice=choose_from(name, known))


def _wrong_arguments(name: str, method: str | None, said: str) -> Text | None:
    if name == "BaseModel":
        return _("Give each value here with its name, in the form name=value.")
    if name not in _API:
        return None
    is_method = method not in (None, "__init__")
    function = getattr(_API[name], method or "") if is_method else _API[name]
    parameters = [key for key in inspect.signature(function).parameters if key != "self"]
    quoted = re.findall(r"'(\w+)'", said)
    if "unexpected keyword" in said:
        return _unknown(quoted[0], parameters)
    if not parameters:
        return _("`{name}` takes no values. Leave its brackets empty.", name=name)
    if " missing " in said:
        text = _("This call of `{name}` lacks: {missing}. Give it these, in order: {parameters}.")
    else:
        text = _("This call of `{name}` has too many values. Give it only: {parameters}.")
    return text.format(
        name=method if is_method else name,
        missing=", ".join(quoted),
        parameters=", ".join(parameters),
    )
