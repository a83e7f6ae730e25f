"""Says why a run went wrong, for `lab run` and for a report alike."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Text
from stoplab_grader.checks.endings import ends_waiting
from stoplab_grader.checks.result_line import result_lines
from stoplab_grader.crashes.javascript_errors import JAVASCRIPT_ERRORS, MISSING_MODULE, NO_TYPING
from stoplab_grader.crashes.known_error import OTHER, RAISED, recognise
from stoplab_grader.crashes.pasted import pasted_text
from stoplab_grader.crashes.python_errors import PYTHON_ERRORS
from stoplab_grader.crashes.shadowing import hiding_file
from stoplab_grader.crashes.source import Source, first_with
from stoplab_grader.crashes.stack import Frame, Stack, read_stack
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import runtime_of
from stoplab_grader.submission.text import document_kind
from stoplab_grader.trace import Ending, Moment, Printed, Trace

_TABLES = {Runtime.PYTHON: PYTHON_ERRORS, Runtime.JAVASCRIPT: JAVASCRIPT_ERRORS}
_MOST_FRAMES, _LONGEST_LINE = 6, 300
_CALLS = (
    (r"fetch failed|parse URL|GET/HEAD|TimeoutError|AbortError", r"\bfetch\("),
    (r"^SyntaxError.*JSON", r"\.json\(\)"),
)
_READS_TYPING = r"process\.stdin|\bstdin(?::| as) \w|\{ *stdin\b"


class Diagnosis(Frozen):
    advice: Text
    traceback: str | None = None
    """The learner's own lines, and then the error."""


class Cause(NamedTuple):
    file: str
    line: int
    sentence: Text


def diagnose(trace: Trace, entry: str, files: Mapping[str, bytes]) -> Diagnosis | None:
    """Explain a run that crashed, or that ended early for a reason that its files show."""
    if trace.ending is not Ending.EXITED:
        return None
    stack, files = final_stack(trace), trace.files or files
    if ends_waiting(trace):
        # A `finally` that waits for typing must not hide the error that led to it.
        earlier = stack.earlier if stack and b"finally" in files.get(entry, b"") else None
        is_error = earlier and not earlier.error.startswith("SystemExit")
        return _explained(earlier, files) if earlier and is_error else None
    if not trace.calls and (kind := document_kind(files.get(entry, b""))):
        advice = _(
            "{file} is {kind} and not a program: copy only the code into a new file, in a code "
            "editor, and save it as plain text.",
            file=entry,
            kind=kind,
        )
        return Diagnosis(advice=advice, traceback=stack and _traceback(stack, ()))
    if stack:
        return _explained(stack, files)
    if trace.crashed:
        return _without_a_line(trace)
    if trace.calls or result_lines(trace.lines):
        return None
    if file := hiding_file(files, None, trace.printed("stdout") + trace.printed("stderr")):
        return Diagnosis(advice=_rename(file))
    if number := _typing_line(entry, files):
        return Diagnosis(advice=_at(entry, number, NO_TYPING))
    return None


def typing_note(traces: Sequence[Trace], entry: str, files: Mapping[str, bytes]) -> Text | None:
    """Return a note for a program that waits for typing without failing for it as a crash."""
    reads = _typing_line(entry, files)  # Node does not crash when nobody types. It just ends.
    if any(map(ends_waiting, traces)) or (reads and all(result_lines(t.lines) for t in traces)):
        return _(
            "Your program waits for typing, and nobody can type here. Its output was complete, "
            "so this costs no points, and you can take the wait out."
        )
    return NO_TYPING if reads and any(trace.calls for trace in traces) else None


def final_stack(trace: Trace) -> Stack | None:
    """Return the error that ended a run: an uncaught one, or one that it printed and gave up on."""
    errors = trace.printed("stderr")
    if trace.crashed:
        return read_stack(errors)
    last = trace.events[-1] if trace.events else None
    is_last = isinstance(last, Printed) and last.stream == "stderr"
    gave_up = is_last and trace.ending is Ending.EXITED and not result_lines(trace.lines)
    stack = read_stack(errors) if gave_up else None
    went_on = stack and stack.runtime is Runtime.PYTHON and not errors.endswith(f"{stack.error}\n")
    return None if went_on else stack


def without_stack(trace: Trace) -> Trace:
    """Return a run without its final stack trace, for which a diagnosis stands in."""
    if not (stack := final_stack(trace)):
        return trace

    def kept(lines_left: int) -> Iterator[Moment]:
        for moment in trace.each_moment():
            if not (isinstance(moment, Printed) and moment.stream == "stderr"):
                yield moment
            elif lines_left > 0:
                lines_left -= moment.text.count("\n")
                yield moment

    return trace.model_copy(update={"events": tuple(kept(stack.start))})


def own_traceback(trace: Trace) -> str:
    """Return a crash without the sandbox's paths or the libraries' frames."""
    diagnosis = diagnose(trace, "", {})
    return (diagnosis and diagnosis.traceback) or ""


def cause_of(stack: Stack, files: Mapping[str, bytes]) -> Cause | None:
    """Return the line at fault and what to do about it, if the error is a known one."""
    if not stack.own_frames:
        return None
    frame = _in_project(stack.own_frames[-1], files)
    source = Source(files.get(frame.path, b""), stack.runtime)
    if finding := pasted_text(source, stack, frame.line):
        return Cause(frame.path, *finding)
    sentence = recognise(_TABLES[stack.runtime], stack, frame.code)
    return Cause(frame.path, frame.line, sentence) if sentence else None


def _explained(stack: Stack, files: Mapping[str, bytes]) -> Diagnosis:
    frames = [_in_project(frame, files) for frame in stack.own_frames] or _searched(stack, files)
    code = frames[-1].code if frames else ""
    if stack.earlier and stack.error.startswith("EOFError") and code.strip().startswith("input("):
        return _explained(stack.earlier, files)  # It only kept the window open after an error.
    if file := hiding_file(files, stack, "\n".join((stack.error, *stack.causes))):
        return Diagnosis(advice=_rename(file), traceback=_traceback(stack, frames))
    if not frames:
        return Diagnosis(advice=_sentence(stack, ""), traceback=_traceback(stack, ()))
    name, number = frames[-1].path, frames[-1].line
    source = Source(files.get(name, b""), stack.runtime)
    if finding := pasted_text(source, stack, number):
        number, sentence = finding
        frames = [Frame(name, number, code=source.line(number))]
    else:
        sentence = _sentence(stack, code)
    return Diagnosis(advice=_at(name, number, sentence), traceback=_traceback(stack, frames))


def _without_a_line(trace: Trace) -> Diagnosis:
    error = trace.printed("stderr").strip().rpartition("\n")[2][:_LONGEST_LINE]
    if (trace.exit_code or 0) > 0:
        return Diagnosis(advice=OTHER.format(error=error), traceback=error)
    advice = _("Look for code that ends a process, or that uses a great deal of memory.")
    return Diagnosis(advice=advice, traceback=error or None)


def _sentence(stack: Stack, code: str) -> Text:
    is_innermost = stack.frames and stack.frames[-1].is_own and not stack.is_syntax_error
    is_own_kind = stack.runtime is Runtime.PYTHON or not re.match(
        "Type|Reference|Syntax", stack.error
    )
    raises = re.search(r"(?:^|[:;{)])\s*(?:raise|throw) |reject\(", code)
    if is_innermost and is_own_kind and raises and not re.search(r"\bif\b.*: *raise", code):
        return RAISED
    known = recognise(_TABLES[stack.runtime], stack, code)
    return known or OTHER.format(error=_error(stack)[: _LONGEST_LINE // 2])


def _in_project(frame: Frame, files: Mapping[str, bytes]) -> Frame:
    """Return a frame with the name that the learner knows its file by, and with its code."""
    names = [name for name in files if f"/{frame.path}".endswith(f"/{name}")]
    name = max(names, key=len, default=PurePosixPath(frame.path).name)
    code = Source(files.get(name, b""), Runtime.PYTHON).line(frame.line)
    return replace(frame, path=name, code=(code or frame.code)[:_LONGEST_LINE])


def _searched(stack: Stack, files: Mapping[str, bytes]) -> list[Frame]:
    """Find the line of an error for which Node names none, if only one line can be meant."""
    if missing := re.match(rf"{MISSING_MODULE}(.*)' imported from", stack.error):
        wanted = re.escape(PurePosixPath(missing[1]).name)
        pattern = rf"""(?:import|from)\W+(?:[^"']*/)?{wanted}["'/]"""
    else:
        pattern = next((call for words, call in _CALLS if re.search(words, stack.error)), "")
    found = [
        Frame(name, number, code=line[:_LONGEST_LINE])
        for name, data in files.items()
        if pattern and Runtime.of(name) is stack.runtime is Runtime.JAVASCRIPT
        for number, line in enumerate(Source(data, stack.runtime).lines, 1)
        if re.search(pattern, line[:_LONGEST_LINE]) and not line.lstrip().startswith("//")
    ]
    return found[:1] if missing or len(found) == 1 else []


def _traceback(stack: Stack, frames: Sequence[Frame]) -> str:
    lines = []
    for frame in [frame for frame, _repeats in groupby(frames)][-_MOST_FRAMES:]:
        inside = f", in {frame.function}" if re.fullmatch(r"\w+", frame.function) else ""
        lines.append(f'File "{frame.path}", line {frame.line}{inside}')
        lines += [f"    {frame.code.strip()}"] if frame.code.strip() else []
    return "\n".join(line[:_LONGEST_LINE] for line in (*lines, _error(stack)))


def _error(stack: Stack) -> str:
    """Return the error without the folder in which the program ran, or a library's path."""
    folders = [frame.path.rpartition("/")[0] for frame in stack.own_frames]
    folders += re.findall(r"imported from (/.*)/", stack.error)
    folder = min(filter(None, folders), key=len, default=None)
    error = re.sub(r" \(/[^()]*/lib(?:64)?/python3[^()]*\)$", "", stack.error)
    return error.replace(f"{folder}/", "").replace("file://", "") if folder else error


def _typing_line(entry: str, files: Mapping[str, bytes]) -> int | None:
    data = files.get(entry, b"")
    if b"stdin" not in data or runtime_of(entry, data) is not Runtime.JAVASCRIPT:
        return None
    return first_with(_READS_TYPING, Source(data, Runtime.JAVASCRIPT).code)


def _at(file: str, line: int, sentence: Text) -> Text:
    return _("{file}, line {line}: {sentence}", file=file, line=line, sentence=sentence)


def _rename(file: str) -> Text:
    name = re.split(r"[./]", file)[0]
    return _(
        "Your {file} hides the library `{name}`, because Python imports it instead: give it "
        "another name, or delete it.",
        file=file.removesuffix("__init__.py"),
        name=name,
    )
