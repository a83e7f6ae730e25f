"""Reads the stack trace that Python or Node printed."""

import re
from dataclasses import dataclass, replace
from urllib.parse import unquote

from stoplab_grader.runtime import Runtime

_LIBRARY = re.compile(
    r"^(?:node:|[<\[]|undefined$)|/lib(?:64)?/python3|/(?:site-packages|dist-packages|node_modules)/"
    r"|^/usr/share/nodejs/"
)
_PYTHON_START = re.compile(
    r"^(?:  \+ Exception Group )?Traceback \(most recent call last\):$", re.MULTILINE
)
_PYTHON_FRAME = re.compile(
    r'^  File "(.*)", line (\d{1,9})(?:, in (.*))?\n((?:    .*\n)*)', re.MULTILINE
)
_CHAINED = re.compile(
    r"\n(?:During handling of the above exception|The above exception was the direct).*\n\n"
)
_GROUP_MEMBER = re.compile(r"^ +\+[-+]{3,}.*\n", re.MULTILINE)
_GROUP_MARGIN = re.compile(r"^ +\| ?", re.MULTILINE)
_AT_EXIT = ("Exception ignored", "future: <Task")

_NODE_START = re.compile(
    r"^((?:file:|node:|/|<|undefined)[^\n]*?):(\d{1,9})\n(.*)\n(?:[ \t]*\^*\n)", re.MULTILINE
)
_NODE_ERROR = re.compile(r"^(?! ).*?\b\w{0,40}(?:Error|Exception|Rejection)\b.*", re.MULTILINE)
_NODE_FRAME = re.compile(
    r"^ +at (?:async )?(?:([^(\n]*) \()?(.+?):(\d{1,9}):\d+\)?(?: \{|,)?$", re.MULTILINE
)
_NODE_CAUSE = re.compile(r"^ +(?:\[?cause\]?: |code: )(.*)", re.MULTILINE)
_NODE_END = re.compile(r"^Node\.js v\d", re.MULTILINE)
_NODE_STACK_END = re.compile(r"^ +at .*\n(?:[ }].*\n)*\Z", re.MULTILINE)
_LONGEST_LINE, _MOST_LINES = 1000, 600


@dataclass(frozen=True)
class Frame:
    path: str
    line: int
    function: str = ""
    code: str = ""

    @property
    def is_own(self) -> bool:
        return not _LIBRARY.search(self.path)


@dataclass(frozen=True)
class Stack:
    runtime: Runtime
    error: str
    """Such as `KeyError: 'price'`."""
    frames: tuple[Frame, ...]
    """The calls that led to the error, with the innermost last."""
    start: int = 0
    """How many lines of standard error came before the stack trace."""
    causes: tuple[str, ...] = ()
    earlier: "Stack | None" = None
    """In Python, the error that was being handled when this one was raised."""

    @property
    def own_frames(self) -> list[Frame]:
        return [frame for frame in self.frames if frame.is_own]

    @property
    def is_syntax_error(self) -> bool:
        """Whether one of the learner's files could not be read as a program."""
        is_in_own_file = self.frames and self.frames[-1].is_own and not self.frames[-1].function
        return bool(is_in_own_file and re.match("(Syntax|Indentation|Tab)Error", self.error))


def read_stack(errors: str) -> Stack | None:
    """Return the last stack trace in a program's standard error, if it has one."""
    # A program can print anything here, so the patterns get a bounded text.
    lines = errors.removesuffix("\n").split("\n")
    text = "".join(f"{line[:_LONGEST_LINE]}\n" for line in lines[-_MOST_LINES:])
    stack = _node_stack(text) or _python_stack(text) or _undecodable_file(text)
    return stack and replace(stack, start=stack.start + max(0, len(lines) - _MOST_LINES))


def stack_start(errors: str) -> int | None:
    """Return where a stack trace may begin in standard error that is still being written."""
    found = re.search(
        rf'{_PYTHON_START.pattern}|^  File "|^(?:file:|node:|/|<|undefined).*:\d+$'
        r"|^\w*(?:Error|Exception)\b.*\n +at ",
        errors,
        re.MULTILINE,
    )
    return found.start() if found else None


def _undecodable_file(text: str) -> Stack | None:
    """Read the one error whose file and line are in its message."""
    found = re.fullmatch(r"(SyntaxError: Non-UTF-8 .*) in file (.*) on line (\d{1,9}),.*\n", text)
    return found and Stack(Runtime.PYTHON, found[1], (Frame(found[2], int(found[3])),))


def _python_stack(text: str) -> Stack | None:
    reports: list[int] = []
    links = {link.end() for link in _CHAINED.finditer(text)}
    for found in _PYTHON_START.finditer(text):
        if found.start() not in links:
            reports.append(found.start())
    if not reports:  # A syntax error in the main file has no heading.
        reports = [frame.start() for frame in _PYTHON_FRAME.finditer(text)][:1]
    spans = list(zip(reports, [*reports[1:], len(text)], strict=False))
    fatal = [s for s in spans if not text[: s[0] - 1].rpartition("\n")[2].startswith(_AT_EXIT)]
    if not spans:
        return None
    start, end = (fatal or spans)[-1]
    stack = _python_chain(text[start:end])
    return stack and replace(stack, start=text.count("\n", 0, start))


def _python_chain(text: str) -> Stack | None:
    stack = None
    for part in _CHAINED.split(text):
        if later := _python_group(part) if part.startswith("  + ") else _python_error(part):
            causes = (*later.causes, stack.error, *stack.causes) if stack else later.causes
            stack = replace(later, causes=causes, earlier=stack)
    return stack


def _python_group(text: str) -> Stack | None:
    """Return the first error in an exception group, under the group's own frames."""
    frames: tuple[Frame, ...] = ()
    for member in _GROUP_MEMBER.split(text.partition("\n")[2]):
        if stack := _python_chain(_GROUP_MARGIN.sub("", member).replace("  + ", "")):
            frames += stack.frames
            if "sub-exception" not in stack.error:
                return replace(stack, frames=frames)
    return None


def _python_error(text: str) -> Stack | None:
    found = list(_PYTHON_FRAME.finditer(text))
    frames = tuple(Frame(f[1], int(f[2]), f[3] or "", f[4].partition("\n")[0]) for f in found)
    rest = text[found[-1].end() if found else 0 :]
    error = re.search(r"^\w.*", rest, re.MULTILINE)
    return error and Stack(Runtime.PYTHON, _message(rest[error.start() :]), frames)


def _node_stack(text: str) -> Stack | None:
    """Read an uncaught error, or one that the program caught and printed as its last act."""
    heading = None
    if _NODE_END.search(text):
        heading = next(reversed(list(_NODE_START.finditer(text))), None)
    elif not _NODE_STACK_END.search(text):
        return None
    if heading:
        start, rest = heading.start(), text[heading.end() :].lstrip("\n")
    elif errors := list(_NODE_ERROR.finditer(text)):
        start, rest = errors[-1].start(), text[errors[-1].start() :]
    else:
        return None
    calls = _NODE_FRAME.findall(re.split(r"\n +\[?cause\]?: ", rest)[0])
    frames = [Frame(_path(path), int(line), name or "<module>") for name, path, line in calls[::-1]]
    error = _message(rest).removesuffix(" {")
    if error.startswith("[") and error.endswith("]"):  # Node brackets an error that has no stack.
        error = error[1:-1]
    if heading and (place := Frame(_path(heading[1]), int(heading[2]), "", heading[3])).is_own:
        is_known = any(frame.is_own for frame in frames)
        is_unreadable = error.startswith("SyntaxError") and not (frames and frames[-1].is_own)
        if is_unreadable or not is_known:
            frames.append(place)
    causes = tuple(_NODE_CAUSE.findall(rest))
    return Stack(Runtime.JAVASCRIPT, error, tuple(frames), text.count("\n", 0, start), causes)


def _path(address: str) -> str:
    return unquote(address.removeprefix("file://")) if address.startswith("file:") else address


def _message(text: str) -> str:
    """Return an error's first line, along with the next if the first only introduces it."""
    first, second, *_rest = [*text.split("\n", 2), ""]
    return f"{first} {second.strip()}".strip() if first.endswith(":") else first
