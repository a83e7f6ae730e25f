"""Ready expectations about an agent that uses tools."""

import json
import re

from stoplab_ai.text import Text
from stoplab_grader.checks.check import Expectation, Failure
from stoplab_grader.checks.endings import bad_ending, refusal
from stoplab_grader.messages import _
from stoplab_grader.trace import Trace

_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})|\\+(?=['\"])")


def holds(text: str, value: object) -> bool:
    """Whether a value stands whole in a text, in any letter case and however JSON escaped it."""
    plain = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "", text)
    wanted = str(value) if isinstance(value, str) else json.dumps(value)
    before = r"(?<!\w)" if re.match(r"\w", wanted) else ""
    after = r"(?!\w)" if re.search(r"\w$", wanted) else ""
    return bool(re.search(before + re.escape(wanted) + after, re.sub(r"\\[nt]", " ", plain), re.I))


def is_error(result: str) -> bool:
    """Whether a tool's result reports a failure: it has the word error, the same in Spanish."""
    return "error" in re.sub(r"""(?i)error["']?\s*:\s*(?:null|none|false)\b""", "", result).lower()


def model_calls(times: int) -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        if (count := len(trace.calls)) == times:
            return None
        return Failure(_("Calls to the model: {count}.", count=count), f"{count} model calls")

    return Expectation(_("Calls to the model: {count}.", count=times), judge)


def tool_uses(request: str, times: int) -> Expectation:
    """So many requests such as `GET /weather`, whatever came of them."""

    def counted(count: int) -> Text:
        return _("Requests to {request}: {count}.", request=request, count=count)

    def judge(trace: Trace) -> Failure | None:
        count = len(trace.uses_of(request))
        return None if count == times else Failure(counted(count), f"{count} x {request}")

    return Expectation(counted(times), judge)


def sends_back(number: int, *values: object) -> Expectation:
    """The model's tool call of this number, from 1, got a result with these values and no error."""
    listed = ", ".join(map(str, values))

    def judge(trace: Trace) -> Failure | None:
        result = _result(trace, number)
        if isinstance(result, Failure):
            return result
        if is_error(result):
            return _other_result(number, result, "an error")
        whole = all(holds(result, value) for value in values)
        return None if whole else _other_result(number, result, "other values")

    if values:
        expected = _(
            "Tool call {number} gets a result with: {values}", number=number, values=listed
        )
    else:
        expected = _("Tool call {number} gets a result that is no error.", number=number)
    return Expectation(expected, judge)


def sends_back_error(number: int, *values: object) -> Expectation:
    """The model's tool call of this number, from 1, got an error, with these values in it."""
    listed = ", ".join(map(str, values))

    def judge(trace: Trace) -> Failure | None:
        result = _result(trace, number)
        if isinstance(result, Failure):
            return result
        if not is_error(result):
            return _other_result(number, result, "no error")
        whole = all(holds(result, value) for value in values)
        return None if whole else _other_result(number, result, "another error")

    if values:
        expected = _(
            "Tool call {number} gets an error with: {values}", number=number, values=listed
        )
    else:
        expected = _("Tool call {number} gets an error.", number=number)
    return Expectation(expected, judge)


def prints(text: str) -> Expectation:
    """This text stands somewhere in standard output."""

    def judge(trace: Trace) -> Failure | None:
        if holds(" ".join(trace.printed("stdout").split()), " ".join(text.split())):
            return None
        return Failure(_("That text was not printed."), "not printed")

    return Expectation(_("The output has: {text}", text=text), judge)


def _result(trace: Trace, number: int) -> str | Failure:
    results = trace.sent_back
    if len(results) < number:
        text = _("The run ended before the model made tool call {number}.", number=number)
        return Failure(text, f"call {number} not reached")
    if (result := results[number - 1]) is None:
        text = _("The model never got a result for tool call {number}.", number=number)
        return Failure(text, f"call {number} unanswered")
    return result


def _other_result(number: int, result: str, sign: str) -> Failure:
    text = _("Tool call {number} got: {result}", number=number, result=result[:200])
    return Failure(text, f"call {number} got {sign}")


def calls_the_model() -> Expectation:
    """One call that the model accepted. How the run went on afterwards does not matter."""
    return Expectation(_("At least one call to the model."), _judge)


def _judge(trace: Trace) -> Failure | None:
    if any(call.messages for call in trace.calls):
        return None
    return (
        refusal(trace)
        or bad_ending(trace)
        or Failure(
            _("Your program ended without calling the model."),
            "no call",
            _(
                "Make sure that the call is reached, that the file is saved, "
                "and that the address comes from OPENAI_BASE_URL."
            ),
        )
    )
