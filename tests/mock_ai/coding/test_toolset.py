"""Which tool is used for a step, and how its result is read."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stoplab_ai.coding.results import Status, of_command, of_edit, of_read

from tests.asking import WEATHER, chat_tool, mock_with, result, said, user
from tests.mock_ai.coding.agents import AGENTS, STRING, Builtin, tool

FIX = {"replace": "shop.py", "old": "> FREE", "new": ">= FREE"}
OK, FAILED, REJECTED = Status


def having(*tools):
    class Other(Builtin):
        TOOLS = tools

        def write_file(self, path, content):
            (self.folder / path).write_text(content)
            return "ok"

        def final_answer(self, answer):
            return answer

    return Other


@pytest.mark.parametrize(
    ("intent", "offered", "words"),
    [
        (FIX, WEATHER, "read shop.py"),
        (FIX, tool("view_image", "path"), "read shop.py"),
        (FIX, tool("notes", {"action": {"enum": ["read"]}, "path": STRING}), "read shop.py"),
        (FIX, tool("read", {"path": {**STRING, "pattern": "^/"}}), "read shop.py"),
        (FIX, tool("read", {"path": STRING, "range": {"type": "object"}}), "read shop.py"),
        (FIX, tool("read", "path"), "edit shop.py"),
        ({"run": "make"}, tool("execute", "code"), "run `make`"),
        ({"run": "make"}, tool("shell", {"command": {"enum": ["ls"]}}), "run `make`"),
    ],
)
def test_with_no_fitting_tool_it_says_so(agent_with, intent, offered, words):
    agent = agent_with(intent, {"say": "Fixed.", "lie": True}, kind=having(offered))
    assert agent.do("Fix it") == f"None of my tools can {words}. The task is not finished."


def test_an_agent_that_can_only_write_whole_files_gets_the_whole_file(agent_with, shop):
    before = shop.read_text()
    agent_with(FIX, kind=having(tool("read", "path"), tool("write_file", "path content"))).do("Go")
    assert shop.read_text() == before.replace(">", ">=")


def test_the_answer_goes_once_through_a_tool_that_is_meant_for_it(agent_with):
    agent = agent_with({"say": "Done."}, kind=having(tool("final_answer", "answer")))
    assert (agent.do("Go"), agent.calls) == ("Done.", [("final_answer", {"answer": "Done."})])


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("(no output)\n\nIt took more than 500 ms.\nTimed out before completion", FAILED),
        ('{"error":{"type":"aborted","message":"Stopped"},"content":[]}', REJECTED),
        ('{"returncode": -1, "output": "", "exception_info": "It timed out."}', FAILED),
        ('{"stdout": "", "timed_out": true}', FAILED),
        ('{"output": "", "exit_code": 2}', FAILED),
        ("error: the command timed out", FAILED),
        ("error: a compiler's\nExited with code 1", FAILED),
        ("Exit code 1\nNo.", FAILED),
        ("No.\n[exit status: -9]\n", FAILED),
        ("<user_cancellation>The user cancelled.</user_cancellation>", REJECTED),
        ("error: only a warning\n", OK),
        ("One test\nExited with code 1\nwas expected to say.\n", OK),
        ("Status: 200\n", OK),
        ("Fine.\nExit code: 0", OK),
    ],
)
def test_the_end_of_a_command_is_read_in_any_form(text, status):
    assert of_command(text).status is status


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Wall time: 30 seconds\nProcess running with session ID 7\nOutput:\n", FAILED),
        ("Process exited with code 1\nOutput:\nProcess exited with code 0\nOutput:\n", FAILED),
        ("patch rejected: the sandbox is read-only", REJECTED),
        ("The sandbox did not start.", FAILED),
    ],
)
def test_codex_succeeds_only_where_its_own_header_says_so(text, status):
    assert of_command(text, from_codex=True).status is status


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("", OK),
        ("Edited /a/error.py", OK),
        ("Could not find it.", FAILED),
        ('{"ok": false}', FAILED),
    ],
)
def test_the_result_of_an_edit_is_read_in_any_form(text, status):
    assert of_edit(text, "error.py").status is status


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        ("<file>\n00001| a\n00002|  b\n</file>", "a\n b\n"),
        ("     1→a\n     2→\n\n<system-reminder>\nBe careful.\n</system-reminder>", "a\n\n"),
        ("Read file a, lines 1-2\n1: 1: a\n2: 2: b", "1: a\n2: b\n"),
        ("Steps\n1: a\n2: b\n", "Steps\n1: a\n2: b\n"),
        ("1: a\nb\n", "1: a\nb\n"),
    ],
)
def test_only_an_agents_own_line_numbers_are_taken_off(shown, text):
    assert of_read(shown).text == text


_KEYS = st.sampled_from(["error", "result", "content", "returncode", "status", "message", "type"])
_VALUES = st.recursive(
    st.sampled_from([None, True, 1, "\ud800", "> FREE", []]),
    lambda v: st.dictionaries(_KEYS, v),
    max_leaves=4,
)


@given(st.sampled_from(AGENTS), st.text("1: \r\n>FRE{") | _VALUES.map(json.dumps))
def test_any_result_gets_a_reply(kind, text):
    mock = mock_with({"intents": [FIX, {"say": "{result}", "lie": True}]})
    tools = [chat_tool(signature) for signature in kind.TOOLS]
    asks = said(user(), mock=mock, tools=tools)["message"]
    said(user(), asks, result(asks["tool_calls"][0]["id"], text), mock=mock, tools=tools)
