"""The loop's cases pass a right loop, and each common mistake gets its own name from them."""

import pytest

from stoplab_grader.authoring import (
    Ask,
    CaseBuilder,
    Language,
    Outcome,
    Text,
    ToolFault,
    World,
    check,
    follows_the_loop,
    long_text,
    loop_cases,
    oddly_spaced,
    sends_back_whole,
)
from stoplab_grader.course.mistake import COMMON
from stoplab_grader.grading.naming import mistake_in
from stoplab_grader.grading.verdict import verdicts
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission

AGENT = """
import json, os, urllib.error, urllib.request
def send(url, body=None):
    headers = {"Authorization": "Bearer lab", "Content-Type": "application/json"}
    request = urllib.request.Request(url, body and json.dumps(body).encode(), headers)
    try:
        return json.load(urllib.request.urlopen(request))
    except urllib.error.HTTPError as error:
        return json.load(error)
tools = [{"type": "function", "function": {"name": "get_weather"}}]
messages = [{"role": "user", "content": os.environ["TASK"]}]
limit, step, outcome = int(os.environ["MAX_STEPS"]), 0, "budget"
while step < limit:
    step += 1
    body = {"model": "lab", "messages": messages, "tools": tools}
    choice = send(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)["choices"][0]
    said = choice["message"]
    if choice["finish_reason"] == "length":
        outcome = "stuck"; break
    messages.append(said)
    if not said.get("tool_calls"):
        print(said["content"])
        outcome = "done"; break
    for call in said["tool_calls"]:
        city = json.loads(call["function"]["arguments"])["city"]
        result = send(os.environ["TOOLS_URL"] + "/weather?city=" + city)
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
print(f"Result: {outcome} after {step} steps")
"""
CUT, SENT = '== "length":', "json.dumps(result)"
SLIPS = {
    "result-without-its-call": ("messages.append(said)", "pass"),
    "some-calls-unanswered": ('in said["tool_calls"]:', 'in said["tool_calls"][:1]:'),
    "result-has-the-wrong-id": ('call["id"]', 'said["tool_calls"][0]["id"]'),
    "content-is-not-text": (SENT, "result"),
    "task-is-not-sent": ('os.environ["TASK"]', '"Hello"'),
    "conversation-is-not-kept": ("messages.append(said)", "messages[1:] = [said]"),
    "reply-is-added-again": ("    step += 1", "    step += 1; messages += messages[1:]"),
    "tools-only-at-first": ('"tools": tools}', '**({"tools": tools} if step == 1 else {})}'),
    "tool-is-not-offered": ('"get_weather"', '"weather"'),
    "words-mean-an-answer": ('not said.get("tool_calls")', 'said["content"]'),
    "done-without-an-answer": ("if not said.get", "if step == 2 or not said.get"),
    "goes-on-after-the-answer": ('"done"; break', '"done"; continue'),
    "answer-is-not-printed": ('print(said["content"])', 'print(said["content"][:200])'),
    "limit-beats-the-answer": ("{outcome}", "{'budget' if step == limit else outcome}"),
    "answer-is-not-done": ('outcome = "done"; ', ""),
    "cut-reply-is-an-answer": (CUT, '== "cut":'),
    "cut-reply-is-budget": ('outcome = "stuck"; ', ""),
    "runs-a-cut-reply": (CUT, '== "length" and said["content"]:'),
    "goes-on-after-a-cut-reply": ('"stuck"; break', '"stuck"; continue'),
    "passes-the-limit": ("step < limit", "step <= limit"),
    "stops-before-the-limit": ("step < limit", "step < limit - 1"),
    "limit-is-not-budget": ('0, "budget"', '0, "stuck"'),
    "counts-too-many-steps": ("{step}", "{len(messages)}"),
    "counts-too-few-steps": ("{step}", "{step - 1}"),
    "several-result-lines": ('print(said["content"])', 'print("Result: done after 1 step")'),
    "result-is-cut-short": (SENT, f"{SENT}[:500]"),
    "result-is-tidied": (SENT, f'{SENT}.replace("  ", " ")'),
    "error-is-reworded": (SENT, f'"error" if "error" in result else {SENT}'),
    "error-is-not-marked": (SENT, f'result.get("error") or {SENT}'),
    "good-result-says-error": (SENT, f'"No error: " + {SENT}'),
}


@check(step="loop", points=1, en="The loop", es="El bucle")
def loop(seed, language):
    asks = [Ask(name="get_weather", arguments={"city": c}) for c in ("Lima", "Quito", "Madrid")]
    task, sky = Text("Is it warm?", "¿Hace calor?"), oddly_spaced(f"Añil {long_text(seed, 900)}")
    yield from loop_cases(CaseBuilder(language), task, asks)
    build = CaseBuilder(language, World(weather={"Lima": {"sky": sky}}), {"MAX_STEPS": 3})
    down = ToolFault(path="/weather", after=1, status=503, message='The "sky" fell.')
    expect = (sends_back_whole(1, sky), sends_back_whole(2, down.message, error=True))
    yield build.case("whole", *expect, task=task, replies=[asks[:2], "Yes."], faults=[down])


def verdict_on(source):
    submission = Submission.of_source(Runtime.PYTHON, source)
    with Program(submission, ProcessSandbox(), Limits()) as program:
        return next(verdicts([loop], 3, Language.ES, program.run))


@pytest.mark.parametrize(
    "written",
    [SENT, "str(result)", f"json.dumps({SENT})", "json.dumps(result, ensure_ascii=False)"],
)
def test_a_right_loop_passes_however_it_writes_its_results(written):
    assert verdict_on(AGENT.replace(SENT, written)).smallest_failure is None


@pytest.mark.parametrize(
    ("tools", "sign"), [(["get_weather"], None), (["get_weather", "pay"], "tool not offered")]
)
def test_the_tools_that_are_named_must_be_offered_and_not_those_that_the_model_invents(tools, sign):
    replies = [Ask(name="get_forecast", arguments={"city": "Lima"}), "Yes."]
    case = CaseBuilder(Language.EN, variables={"MAX_STEPS": 3}).case(
        "a", task="Hi", replies=replies
    )
    with Program(
        Submission.of_source(Runtime.PYTHON, AGENT), ProcessSandbox(), Limits()
    ) as program:
        trace = program.run(case.scenario, case.variables)
    failure = follows_the_loop("Hi", 3, Outcome.DONE, 2, tools).failure_in(trace)
    assert (failure and failure.sign) == sign


@pytest.mark.slow
@pytest.mark.parametrize("name", [mistake.id for mistake in COMMON if mistake.fails])
def test_a_common_mistake_gets_its_name(name, tiny):
    old, new = SLIPS[name]
    assert AGENT.count(old) == 1
    assert mistake_in(tiny, [verdict_on(AGENT.replace(old, new))]).id == name
