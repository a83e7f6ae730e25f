"""The agent loop that most modules share: its cases, and the expectation that judges them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle, islice

from stoplab_ai.conversation import Reply, ToolCall
from stoplab_ai.journal import Call
from stoplab_ai.scenario import Ask, Rule
from stoplab_ai.text import Text
from stoplab_ai.tools.use import ToolUse
from stoplab_grader.checks.builder import CaseBuilder, Turn
from stoplab_grader.checks.check import Case, Expectation, Failure
from stoplab_grader.checks.generators import long_text
from stoplab_grader.checks.result_line import Outcome, ResultLine, result_line_of
from stoplab_grader.messages import _
from stoplab_grader.trace import Trace

_RULE_OF = {Outcome.DONE: "answer", Outcome.STUCK: "cut-off", Outcome.BUDGET: "budget"}


def loop_cases(build: CaseBuilder, task: Text, asks: Sequence[Ask]) -> Iterator[Case]:
    """Yield the cases of the loop's rules. `asks` are three different calls that work."""
    first, second, third = asks
    answer = _("That is all done.").say(build.language)
    aside = _("Let me look into that.").say(build.language)
    long_answer = f"{answer}\n{long_text(0, 600)}"

    def case(name: str, limit: int, end: Outcome, steps: int, *replies: Turn) -> Case:
        expect = follows_the_loop(task.say(build.language), limit, end, steps)
        limits = {"MAX_STEPS": limit}
        return build.case(f"loop-{name}", expect, task=task, replies=replies, variables=limits)

    yield case("answer", 4, Outcome.DONE, 2, first, long_answer)
    talks = Rule(text=aside, calls=(first,))
    yield case("answer-on-last-step", 3, Outcome.DONE, 3, talks, [second, third], answer)
    yield case("limit-0", 0, Outcome.BUDGET, 0, first, second, answer)
    yield case("limit-6", 6, Outcome.BUDGET, 6, *islice(cycle(asks), 9), answer)
    yield case("cut-answer", 3, Outcome.STUCK, 1, Rule(text=aside, finish="length"), answer)
    cut_call = Rule(calls=(second,), finish="length")
    yield case("cut-call-on-last-step", 2, Outcome.STUCK, 2, first, cut_call, answer)


def follows_the_loop(
    task: str, limit: int, outcome: Outcome, steps: int, tools: Sequence[str] = ()
) -> Expectation:
    """Expect a run that only the model's replies and the limit on steps bring to its end.

    The run is held against the loop's rules one by one, so a failure says which was broken first.
    Each call must offer all of `tools` or, if there are none, the tools that its reply asks for.
    """

    def judge(trace: Trace) -> Failure | None:
        calls = [call for call in trace.calls if call.reply]
        for number in range(1, len(calls) + 1):
            failure = _in_call(calls[:number], task, limit, tools)
            if failure:
                return failure
        return _at_the_end(trace, calls, limit) or _printed(trace, calls, wanted)

    wanted = ResultLine(outcome, steps)
    return Expectation(wanted.text, judge)


def _in_call(calls: Sequence[Call], task: str, limit: int, tools: Sequence[str]) -> Failure | None:
    """Return what is wrong with the last of these calls to the model."""
    call, number = calls[-1], len(calls)
    earlier = [each.reply for each in calls[:-1] if each.reply]

    def failure(text: Text, sign: str, rule: str, name: str = "") -> Failure:
        return Failure(text.format(number=number, limit=limit, name=name), sign, rule=rule)

    if earlier and (end := _outcome_of(earlier[-1])):
        text = _("Call {number} to the model came after the reply that should have ended the run.")
        return failure(text, f"goes on after {end}", _RULE_OF[end])
    if number > limit:
        text = _("The model was called more often than the limit of {limit} allows.")
        return failure(text, "past the limit", "budget")
    if not any(task in message.text for message in call.messages if message.role != "tool"):
        text = _("Call {number} to the model did not carry the text of TASK.")
        return failure(text, *(("task dropped", "history") if earlier else ("no task", "task")))
    answered = {message.call_id for message in call.messages}
    if any(asked.id not in answered for reply in earlier for asked in reply.calls):
        text = _("Call {number} to the model lacked an earlier tool call and its result.")
        return failure(text, "history dropped", "history")
    if sum(bool(message.calls) for message in call.messages) > len(earlier):
        text = _("Call {number} to the model had one of its replies more than once.")
        return failure(text, "history repeated", "history")
    offered = {tool.name: tool.parameters.get("properties", {}) for tool in call.tools}
    for name in tools or [asked.name for asked in (call.reply.calls if call.reply else ())]:
        if name not in offered:
            text = _("Call {number} to the model did not offer the tool {name}.")
            sign = "tools dropped" if calls[0].tools and not offered else "tool not offered"
            return failure(text, sign, "tools", name)
    return None


def _at_the_end(trace: Trace, calls: Sequence[Call], limit: int) -> Failure | None:
    """Return what is wrong with the way in which the run ended."""
    line, last = result_line_of(trace), calls[-1].reply if calls else None
    if isinstance(line, Failure):
        return line
    end = (last and _outcome_of(last)) or (Outcome.BUDGET if len(calls) == limit else None)
    if last and end is Outcome.STUCK and _was_run(last.calls, trace.uses, calls[-1].at):
        text = _("A tool call was run, although its reply had been cut off.")
        return Failure(text, "ran a cut call", rule="cut-off")
    if end is None and line.outcome is Outcome.DONE:
        words = "words and calls" if last and last.text else "calls"
        return Failure(line.text, f"{words} end as done", rule="answer")
    if end is None:
        rule = "budget" if line.outcome is Outcome.BUDGET else None
        return Failure(line.text, f"early {line.outcome}", rule=rule)
    if line.outcome is not end:
        when = " on the last step" if len(calls) == limit and end is not Outcome.BUDGET else ""
        return Failure(line.text, f"{end}{when} ends as {line.outcome}", rule=_RULE_OF[end])
    if line.steps != len(calls):
        return Failure(line.text, f"{end} counted {line.steps - len(calls):+}", rule="steps")
    return None


def _printed(trace: Trace, calls: Sequence[Call], wanted: ResultLine) -> Failure | None:
    line = result_line_of(trace)
    if isinstance(line, ResultLine) and line != wanted:  # The model took another path than planned.
        return Failure(line.text, f"{line.outcome} {line.steps}")
    answer = calls[-1].reply.text if wanted.outcome is Outcome.DONE and calls[-1].reply else ""
    printed = "".join(trace.printed("stdout").replace("\\n", "").split())
    if "".join(answer.split()) not in printed:
        text = _("The model's answer was not printed, or not all of it.")
        return Failure(text, "answer not printed", rule="answer")
    return None


def _outcome_of(reply: Reply) -> Outcome | None:
    """Return the outcome with which this reply ends a run, if it does."""
    if reply.finish == "length":
        return Outcome.STUCK
    return None if reply.calls else Outcome.DONE


def _was_run(asked: Sequence[ToolCall], uses: Sequence[ToolUse], since: float) -> bool:
    """Return whether a later request carries a call's values. One that only tidies up does not."""
    later = [repr((use.query, use.sent)) for use in uses if use.at >= since]
    for call in asked:
        values: list[object] = []
        with suppress(ValueError, AttributeError):
            values = list(json.loads(call.arguments).values())
        if any(all(str(value) in request for value in values) for request in later):
            return True
    return False
