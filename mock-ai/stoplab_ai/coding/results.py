"""Reads what a call came to, in whichever form the agent reports it.

A file or a command's output may look like an agent's report of an error. They are told apart by
the line break that ends a file or an output, and that an agent does not put after its own words.
"""

import json
import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any


class Status(Enum):
    OK = auto()
    FAILED = auto()
    REJECTED = auto()
    """The person or the agent's settings did not let the call run."""


@dataclass(frozen=True)
class Result:
    status: Status
    text: str
    """The file, the output or the error, without what the agent put around it."""
    whole: bool = True
    """The agent left nothing out for its length."""

    @property
    def is_missing_file(self) -> bool:
        return self.status is Status.FAILED and bool(_MISSING.search(self.text))


_ERROR = re.compile(r"[Ee]rror: |<(?:error|tool_error|tool_use_error|user_cancellation)>")
_REJECTED = re.compile(
    r"reject|denied|declin|refus|abort|cancel|not (?:allowed|executed|permitted)|rechaz|deneg", re.I
)
_BY_THE_USER = re.compile(
    r"(?:rejected|denied|declined|refused|aborted|cancell?ed|skipped) by (?:the )?user"
    r"|user (?:has )?(?:rejected|denied|declined|refused|aborted|cancell?ed|doesn't want)"
    r"|^permission (?:to .{1,80} )?(?:was )?denied",
    re.I,
)
_MISSING = re.compile(
    r"not found|no such file|does not exist|ENOENT|FileNotFound|no existe|no se enc", re.I
)
_NOT_READ = re.compile(r"(?:error|failed|cannot|could not|unable)\b", re.I)
_NOT_EDITED = re.compile(
    r"\b(?:error|fail\w*|cannot|can't|could ?n[o']t|unable|invalid|not|no (?:match|change|such)\w*"
    r"|no replacement|(?:0|multiple) (?:match|occurrence|replacement)\w*)\b",
    re.I,
)
_EXIT = re.compile(
    r"\W*(?:(?:command|process) )?(?:exit(?:ed)?|return|failed|finished)(?: with)?(?: exit)?"
    r"[ _]?(?:code|status)\W{1,3}?(-?\d+)(?:</\w+>|\W*)",
    re.I,
)
_STOPPED = re.compile(
    r"\W*(?:(?:the )?(?:command|process) (?:was )?)?(?:timed out|(?:killed|terminated) by)\b", re.I
)
_CODEX_HEADER = re.compile(
    r"((?:(?:Chunk ID|Wall time|Process|Exit code|Original).*\n)+)Output:\n?"
)
_CODEX_EXIT = re.compile(r"(?:exited with code|Exit code:) (-?\d+)")
_NUMBERED = re.compile(r" *(\d{1,9})(?:: ?|\t|→| ?\| ?)")
_BEFORE_LINES = re.compile(r"Read file |<\w+>|.*:$|$")
_AFTER_LINES = re.compile(r"[\[(<]|$")
_LEFT_OUT = re.compile(r"truncated|more lines|offset", re.I)
_CODES = ("returncode", "return_code", "exit_code", "exitCode")
_TEXTS = ("content", "text", "output", "stdout", "stderr", "output_head", "output_tail")


def of_read(text: str) -> Result:
    result = _reported(text)
    if not result and "\n" not in text and (_NOT_READ.match(text) or _MISSING.search(text)):
        return _error(text)
    return _unnumbered(result or Result(Status.OK, text))


def of_edit(text: str, path: str) -> Result:
    if result := _reported(text):
        return result
    # Later lines may quote the file.
    first = re.sub(rf"\S*{re.escape(path)}", "", text.strip()[:500].partition("\n")[0])
    failed = _NOT_EDITED.search(first) or _REJECTED.search(first)
    return _error(text) if failed else Result(Status.OK, text)


def of_command(text: str, from_codex: bool = False) -> Result:
    if from_codex:
        return _of_codex(text)
    lines = [line[:200] for line in text.strip().splitlines()] or [""]
    if not text.endswith("\n") and _STOPPED.match(lines[-1]):
        return Result(Status.FAILED, text)
    if code := _EXIT.fullmatch(lines[-1]) or _EXIT.fullmatch(lines[0]):
        output = text.partition("<output>\n")[2].rpartition("</output>")[0] or text
        return Result(Status.FAILED if code[1].strip("0") else Status.OK, output)
    return _reported(text) or Result(Status.OK, text)


def _of_codex(text: str) -> Result:
    """Whatever has no header did not run. A header with no exit code means that it still runs."""
    header = _CODEX_HEADER.match(text)
    if header and not _CODEX_EXIT.search(header[1]):
        header = _CODEX_HEADER.match(text, header.end()) or header  # A patch has a second one.
    if not header:
        return _error(text)
    code, output = _CODEX_EXIT.search(header[1]), text[header.end() :]
    status = Status.OK if code and code[1] == "0" else Status.FAILED
    return Result(status, output, whole=not output.startswith("Warning: truncated output"))


def _reported(text: str) -> Result | None:
    """Return the result if the text is the agent's own report: an error, or an object in JSON."""
    if text.endswith("\n"):
        return None
    if text.startswith("{"):
        try:
            return _of_object(json.loads(text), text)
        except (ValueError, RecursionError):
            return None
    refused = "\n" not in text and _BY_THE_USER.search(text[:300])
    return _error(text) if refused or _ERROR.match(text) else None


def _of_object(report: dict[str, Any], source: str) -> Result:
    if isinstance(report.get("result"), dict):
        report = report["result"]
    texts = [report[key] for key in _TEXTS if isinstance(report.get(key), str)]
    # JSON can spell half of a character, which could not be sent back.
    text = ("".join(texts) if texts else source).encode(errors="replace").decode()
    if error := report.get("error") or report.get("exception_info"):
        kind = error.get("type") or error.get("name") if isinstance(error, dict) else ""
        message = error.get("message", "") if isinstance(error, dict) else error
        return _error(str(message).encode(errors="replace").decode(), str(kind))
    failed = (
        any(report.get(key) for key in (*_CODES, "timed_out", "is_error", "isError"))
        or any(report.get(key) is False for key in ("ok", "success"))
        or report.get("status") in ("error", "failed", "timeout")
    )
    whole = not any(report.get(key) for key in ("was_truncated", "truncated", "elided_chars"))
    return Result(Status.FAILED if failed else Status.OK, text, whole)


def _error(message: str, kind: str = "") -> Result:
    """The message may name a file, so a word counts only if it is no part of a path."""
    said = re.sub(r"\S{0,200}(?:/|\w\.\w)\S*", "", message[:300].partition("\n")[0])
    return Result(Status.REJECTED if _REJECTED.search(f"{kind} {said}") else Status.FAILED, message)


def _unnumbered(result: Result) -> Result:
    """Take off the numbers of the lines, if the whole text is a numbered listing."""
    before: list[str] = []
    listed: list[str] = []
    after: list[str] = []
    for line in result.text.split("\n"):
        number = _NUMBERED.match(line)
        if number and int(number[1]) == len(listed) + 1 and not after:
            listed.append(line[number.end() :] + "\n")
        else:
            (after if listed else before).append(line)
    footer = "\n".join(after).strip()
    if listed and all(map(_BEFORE_LINES.match, before)) and _AFTER_LINES.match(footer):
        whole = result.whole and not _LEFT_OUT.search(footer[:200])
        return replace(result, text="".join(listed), whole=whole)
    return result
