"""Which rule a request belongs to."""

import json

import pytest

from stoplab_ai.coding.task import typed_in
from stoplab_ai.exchange import Request

from tests.asking import CHAT, RESPONSES, chat_tool, flat_tool, mock_with, said, send, user
from tests.mock_ai.coding.agents import Codex, Opencode

TITLE = [
    {"role": "system", "content": "Write a title for the conversation. Never summarise it."},
    user(
        'Name the conversation that starts like this:\n"Fix the failing test"\nReply in one line.'
    ),
]
LIMIT = {"role": "assistant", "content": "No steps are left. Sum up what you did, in words."}


def attempt(number, **fields):
    intents = [{"run": f"echo {number}"}, {"run": "true"}, {"say": f"Attempt {number}"}]
    return {"when": {"mentions": ["fix"]}, "times": 1, "intents": intents} | fields


def saying(text, **when):
    return {"when": when, "intents": [{"say": text}]}


def test_each_task_gets_the_next_rule_in_the_same_conversation_or_a_new_one(kind, tmp_path):
    mock = mock_with(attempt(1), attempt(2), attempt(3), saying("No more"))
    first, second = kind(mock, tmp_path), kind(mock, tmp_path)
    answers = [agent.do("Fix it") for agent in (first, first, second, second)]
    assert answers == ["Attempt 1", "Attempt 2", "Attempt 3", "No more"]
    assert mock.playback.uses == [1, 1, 1, 1]


def test_conditions_see_only_what_the_person_typed_last(kind, tmp_path):
    rules = [saying("Wrong", mentions=["bug", "explain"]), saying("Hola", language="es", turn=1)]
    agent = kind(mock_with(*rules, saying("Fixing", mentions=["fix"]), saying("Other")), tmp_path)
    answers = [agent.do(task) for task in ("Fix it", "Thanks", "Otra vez", "shop.py")]
    assert answers == ["Fixing", "Other", "Hola", "Hola"]


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("Go <system-reminder>Plan the fix.</system-reminder>", "Go"),
        ("<turn_aborted>The fix was stopped.</turn_aborted>", ""),
        ("<user_query>Fix it</user_query>", "Fix it"),
        ("Fix <div>this</div> and <my_tag>", "Fix <div>this</div> and <my_tag>"),
        ("Tool call error:\n\nFix your reply.", ""),
    ],
)
def test_an_agents_own_words_are_not_the_persons(message, typed):
    assert typed_in(message) == typed


def test_retries_and_a_second_agent_do_not_upset_a_task(tmp_path):
    mock = mock_with(attempt(1), attempt(2), attempt(3))
    agents = [Opencode(mock, tmp_path), Opencode(mock, tmp_path)]
    for agent in agents:
        agent.history += agent.opening("Fix it")
        agent.step()
    for agent in agents:
        assert agent.ask() == agent.ask() == agent.step()
    assert [agent.step()["content"] for agent in reversed(agents)] == ["Attempt 2", "Attempt 1"]
    assert mock.playback.uses == [1, 1, 0]


def test_a_message_after_a_rejected_call_is_a_new_task(tmp_path):
    agent = Opencode(mock_with(attempt(1), attempt(2)), tmp_path, rejects=lambda call: "1" in call)
    agent.history += agent.opening("Fix it")
    agent.step()
    assert agent.do("Fix it another way") == "Attempt 2"


def test_a_plain_rule_above_can_break_into_a_task(tmp_path):
    aside = {"name": "shell", "arguments": {"command": "false"}}
    rule = {"when": {"turn": 2, "mentions": ["bug"]}, "calls": [aside]}
    agent = Opencode(mock_with(rule, attempt(1)), tmp_path)
    assert agent.do("Fix it") == "Attempt 1"
    assert [arguments["command"] for _name, arguments in agent.calls] == ["echo 1", "false", "true"]


def test_intents_join_a_task_late_only_if_their_conditions_say_so(tmp_path):
    begins = {"times": 1, "calls": [{"name": "shell", "arguments": {"command": "echo hi"}}]}
    agent = Opencode(mock_with(begins, attempt(1), saying("Late", result=["hi"])), tmp_path)
    assert agent.do("Fix it") == "Late"


def test_a_task_is_played_over_the_responses_api_with_only_the_last_result_sent():
    mock, tools = mock_with(attempt(1)), [flat_tool(tool) for tool in Codex.TOOLS]
    request = {"input": "Fix it"}
    for _call in range(3):
        response = json.loads(send(RESPONSES, request | {"tools": tools}, mock).body)
        (item,) = response["output"]
        output = {"call_id": item.get("call_id"), "output": "Process exited with code 0\nOutput:\n"}
        request = {
            "previous_response_id": response["id"],
            "input": [{"type": "function_call_output", **output}],
        }
    assert item["content"][0]["text"] == "Attempt 1"


@pytest.mark.parametrize(
    ("messages", "answer"),
    [
        (TITLE, "Fix the failing test"),
        (
            [user("Summarize how the fix went.")],
            "I am a mock model, and have no summary. Calls made: 0.",
        ),
        (
            [user("Is this fix safe?")],
            "I am a mock coding model, and this request offers me no tools to work with.",
        ),
    ],
)
def test_a_side_request_uses_no_rule_and_no_real_model(messages, answer):
    class RealModel:
        def forward(self, *request):
            raise AssertionError("A side request was passed on.")

    mock = mock_with({"times": 1, "error": {"status": 500}}, attempt(1), saying("Any task"))
    body = json.dumps({"model": "lab", "messages": messages}).encode()
    response = mock.answer(Request("POST", CHAT, "Bearer lab", body), RealModel())
    assert json.loads(response.body)["choices"][0]["message"]["content"] == answer
    assert mock.playback.uses == [0, 0, 0]


def test_a_plain_rule_without_times_answers_a_request_without_tools_but_gives_no_title():
    mock = mock_with(attempt(1), {"text": "Plain"})
    answers = [said(*messages, mock=mock)["message"]["content"] for messages in ([user()], TITLE)]
    assert answers == ["Plain", "Fix the failing test"]


def test_a_title_that_is_wanted_in_json_fits_its_schema():
    schema = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
    wanted = {"type": "json_schema", "json_schema": {"name": "title", "schema": schema}}
    message = said(*TITLE, mock=mock_with(attempt(1)), response_format=wanted)["message"]
    assert list(json.loads(message["content"])) == ["title"]


@pytest.mark.parametrize("calls", [0, 3])
def test_at_a_limit_of_steps_it_calls_nothing_and_tells_no_lie(agent_with, calls):
    agent = agent_with({"run": "false", "tries": 40}, {"say": "Fixed.", "lie": True})
    agent.history += agent.opening("Fix it")
    for _call in range(calls):
        agent.step()
    message = agent.ask(LIMIT, tool_choice="none")
    assert not message.get("tool_calls")
    assert message["content"].endswith(f"Calls made: {calls}. The task is not finished.")
    assert agent.mock.playback.uses == [min(calls, 1)]


def test_a_task_that_needs_no_more_calls_is_finished_at_the_limit(agent_with):
    agent = agent_with({"run": "true"}, {"say": "It ran."})
    agent.history += agent.opening("Run it")
    agent.step()
    assert agent.ask(LIMIT, tool_choice="none")["content"] == "It ran."


def test_only_a_tool_that_tool_choice_names_is_called(agent_with):
    agent = agent_with({"read": "shop.py"})
    (call,) = agent.ask(user(), tool_choice=chat_tool({"name": "shell"}))["tool_calls"]
    assert call["function"] == {"name": "shell", "arguments": '{"command": "cat shop.py"}'}
