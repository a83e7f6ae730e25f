"""The ready-made expectations. A new one goes here, and gets a line in `authoring.py`."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from stoplab_ai.text import Text
from stoplab_grader.checks.check import Expectation, Failure
from stoplab_grader.checks.endings import bad_ending, refusal
from stoplab_grader.checks.result_line import result_line_of
from stoplab_grader.messages import _
from stoplab_grader.trace import Trace

_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})|\\+([nt]|(?=['\"]))")
_START_CHARACTERS = 30
_WHITE_SPACE = {"n": "\n", "t": "\t"}
_UNAWAITED = re.compile(r"\bPromise \{|\[object Promise\]|<coroutine object ")
_NEVER_AWAITED = re.compile(r"RuntimeWarning: coroutine '[^']*' was never awaited")


def holds(text: str, value: object) -> bool:
    """Return whether a text has a value as a whole word, ignoring letter case and JSON escapes."""
    plain = _unescaped(re.sub(r"\\[nt]", " ", text))
    wanted = str(value) if isinstance(value, str) else json.dumps(value)
    before = r"(?<!\w)" if re.match(r"\w", wanted) else ""
    after = r"(?!\w)" if re.search(r"\w$", wanted) else ""
    return bool(re.search(before + re.escape(wanted) + after, plain, re.I))


def _unescaped(text: str) -> str:
    """Undo the escapes of JSON or of Python's `repr`, however often a text was encoded."""
    return _ESCAPE.sub(
        lambda found: chr(int(found[1], 16)) if found[1] else _WHITE_SPACE.get(found[2], ""), text
    )


def is_error(result: str) -> bool:
    """Return whether a tool's result has the word "error", which is the same in Spanish."""
    return "error" in re.sub(r"""(?i)error["']?\s*:\s*(?:null|none|false)\b""", "", result).lower()


def calls_the_model() -> Expectation:
    """Expect a call that the model accepts, and no forgotten `await`. This is every gate."""

    def judge(trace: Trace) -> Failure | None:
        if any(call.messages for call in trace.calls):
            # A program that gets as far as its result line may print what else it likes.
            return _printed_unawaited(trace) if isinstance(result_line_of(trace), Failure) else None
        actual = _("Your program ended without calling the model.")
        advice = _(
            "Make sure that the call is reached, that the file is saved, "
            "and that the address comes from OPENAI_BASE_URL."
        )
        failure = bad_ending(trace) or Failure(actual, "no call", advice)
        if cause := _printed_unawaited(trace) or _never_awaited(trace):
            failure = replace(cause, sign=failure.sign)  # Modules have recorded these signs.
        return refusal(trace) or failure

    return Expectation(_("At least one call to the model, and a wait for its reply."), judge)


def _printed_unawaited(trace: Trace) -> Failure | None:
    """Return a failure if the program printed a promise or a coroutine, and not as a quotation."""
    said = "".join(call.reply.text for call in trace.calls if call.reply)
    for line in (*trace.lines, *trace.printed("stderr").splitlines()):
        if (found := _UNAWAITED.search(line)) and found[0] not in said:
            actual = _("Your program printed a value that was not ready yet.")
            return _unawaited(actual, line)
    return None


def _never_awaited(trace: Trace) -> Failure | None:
    """Explain a missing call. A right program, or a crash, may also leave a coroutine unused."""
    if bad_ending(trace) or not _NEVER_AWAITED.search(trace.printed("stderr")):
        return None
    actual = _("Your program called an async function without await, so that function never ran.")
    return _unawaited(actual)


def _unawaited(actual: Text, line: str | None = None) -> Failure:
    advice = _(
        "An async function gives its value only when you wait for it. Put await before the call, "
        "as in: reply = await ask(...). In Python, start the outermost one with asyncio.run(...)."
    )
    heading = _("Your program waits for its async functions")
    return Failure(actual, "unawaited", advice, line, heading=heading)


def model_calls(times: int) -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        if (count := len(trace.calls)) == times:
            return None
        return Failure(_("Calls to the model: {count}.", count=count), f"{count} model calls")

    return Expectation(_("Calls to the model: {count}.", count=times), judge)


def tool_uses(request: str, times: int) -> Expectation:
    """Expect this many requests such as `GET /weather`, whether or not they worked."""

    def counted(count: int) -> Text:
        return _("Requests to {request}: {count}.", request=request, count=count)

    def judge(trace: Trace) -> Failure | None:
        count = len(trace.uses_of(request))
        return None if count == times else Failure(counted(count), f"{count} x {request}")

    return Expectation(counted(times), judge)


def sends_back(number: int, *values: object) -> Expectation:
    """Expect the model's nth tool call, from 1, to get a result with these values and no error."""
    if values:
        expected = _("Tool call {number} gets a result with: {values}")
    else:
        expected = _("Tool call {number} gets a result that is no error.")
    return _with_values(expected, number, values, error=False)


def sends_back_error(number: int, *values: object) -> Expectation:
    """Expect the model's nth tool call, from 1, to get an error with these values in it."""
    if values:
        expected = _("Tool call {number} gets an error with: {values}")
    else:
        expected = _("Tool call {number} gets an error.")
    return _with_values(expected, number, values, error=True)


def sends_back_whole(number: int, *texts: str, error: bool = False) -> Expectation:
    """Expect the nth tool call's result to have each of the service's texts, letter for letter."""

    def sign_of(result: str) -> str | None:
        plain = _unescaped(result)
        lost = next((text for text in texts if text not in plain), None)
        if lost is None:
            if is_error(result) == error:
                return None
            return "its error unmarked" if error else "its values as an error"
        if is_error(result) != error:
            return "no error" if error else "an error"
        if "".join(lost.lower().split()) in "".join(plain.lower().split()):
            return "a text changed"
        if len(lost) > _START_CHARACTERS and lost[:_START_CHARACTERS] in plain:
            return "a text cut short"
        return "its error reworded" if error else "other values"

    if error:
        expected = _("Tool call {number} gets an error with this, whole and unchanged: {values}")
    else:
        expected = _("Tool call {number} gets a result with this, whole and unchanged: {values}")
    return _tool_result(expected, number, [_abridged(text) for text in texts], sign_of)


def _with_values(expected: Text, number: int, values: Sequence[object], error: bool) -> Expectation:
    def sign_of(result: str) -> str | None:
        if is_error(result) != error:
            return "no error" if error else "an error"
        if all(holds(result, value) for value in values):
            return None
        return "another error" if error else "other values"

    return _tool_result(expected, number, values, sign_of)


def _tool_result(
    expected: Text, number: int, values: Sequence[object], sign_of: Callable[[str], str | None]
) -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        results = trace.sent_back
        if len(results) < number:
            actual = _("The run ended before the model made tool call {number}.", number=number)
            return Failure(actual, f"call {number} not reached")
        if (result := results[number - 1]) is None:
            actual = _("The model never got a result for tool call {number}.", number=number)
            return Failure(actual, f"call {number} unanswered")
        if (sign := sign_of(result)) is None:
            return None
        actual = _("Tool call {number} got: {result}", number=number, result=_abridged(result))
        return Failure(actual, f"call {number} got {sign}")

    return Expectation(expected.format(number=number, values=", ".join(map(str, values))), judge)


def _abridged(text: str) -> str:
    """Shorten a long text in the middle, so that a reader sees whether its end is there."""
    return text if len(text) <= 200 else f"{text[:140]} … {text[-57:]}"


def prints(text: str | int) -> Expectation:
    """Expect this text somewhere in standard output."""

    def judge(trace: Trace) -> Failure | None:
        if holds(" ".join(trace.printed("stdout").split()), " ".join(str(text).split())):
            return None
        return Failure(_("That text was not printed."), "not printed")

    return Expectation(_("The output has: {text}", text=text), judge)
