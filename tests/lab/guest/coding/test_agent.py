"""Our own coding agent, against the real mock."""

import json
import os
import threading
from dataclasses import replace

import httpx
import pytest
from werkzeug.serving import make_server

from stoplab.guest.coding.agent import Agent
from stoplab_ai.service import create_app
from stoplab_ai.text import Language, Text
from stoplab_grader.errors import LabError


@pytest.fixture(scope="module")
def ai_url():
    server = make_server("127.0.0.1", 0, create_app())
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()
    thread.join()


@pytest.fixture
def agent_with(ai_url, tmp_path):
    (folder := tmp_path / "shop").mkdir()
    (folder / "a.py").write_text("one\ntwo\ntwo\n")

    def make(*rules, **fields):
        posted = httpx.post(f"{ai_url}/scenarios", json={"rules": rules}, trust_env=False)
        shown = []

        def show(text, style):
            shown.append(text.en if isinstance(text, Text) else text)

        url = posted.raise_for_status().json()["base_url"]
        agent = Agent(url, folder, dict(os.environ), Language.EN, show, lambda question: True)
        return replace(agent, **fields), shown

    return make


def calling(*calls):
    asks = [{"name": name, "arguments": arguments} for name, arguments in calls]
    return {"times": 1, "calls": asks}, {"text": "Done."}


def results(agent):
    return [message["content"] for message in agent.messages if message["role"] == "tool"]


EDIT = ("edit", {"path": "a.py", "old": "one", "new": "uno"})


@pytest.mark.parametrize(
    ("name", "arguments", "result"),
    [
        ("read", {"path": "a.py"}, "one\ntwo\ntwo\n"),
        ("read", {"path": "b.py"}, "error: file not found: b.py"),
        ("read", {"path": "../secret"}, "error: ../secret is outside the folder"),
        ("read", {"path": "link"}, "error: link is outside the folder"),
        ("read", {"path": "large"}, "error: large has more than 50000 bytes"),
        ("read", {"path": 1}, "error: read needs a text for each of: path"),
        ("read", "[]", "error: read needs a text for each of: path"),
        ("read", "", "error: Expecting value: line 1 column 1 (char 0)"),
        (*EDIT, "Edited a.py"),
        ("edit", EDIT[1] | {"path": "link"}, "error: link is outside the folder"),
        ("edit", EDIT[1] | {"old": "two"}, "error: the old text must be in a.py once, not 2 times"),
        ("shell", {"command": "echo a; echo b >&2"}, "a\nb\n"),
        ("shell", {"command": "cat; echo a; exit 3"}, "a\n\nExited with code 3"),
        ("shell", {"command": "true"}, "(no output)"),
        (
            "shell",
            {"command": "yes"},
            "error: the command printed more than 50000 bytes and was stopped",
        ),
        ("inside", {"path": "."}, "error: there is no tool called inside"),
    ],
)
def test_the_model_is_told_what_each_call_came_to(agent_with, tmp_path, name, arguments, result):
    agent, _shown = agent_with(*calling((name, arguments)))
    (tmp_path / "secret").write_text("one")
    (agent.folder / "link").symlink_to(tmp_path / "secret")
    (agent.folder / "large").write_text("x" * 50_001)
    agent.do("Go")
    assert results(agent) == [result]
    assert agent.messages[-1]["content"] == "Done."


def test_a_command_that_goes_on_is_stopped_with_all_that_it_started(agent_with):
    agent, _shown = agent_with(seconds=0.2)
    with pytest.raises(Exception, match=r"timed out after 0\.2 seconds"):
        agent.shell("sleep 600 & sleep 600")


def test_an_edit_is_shown_first_and_a_refusal_ends_the_task_and_is_told_with_the_next(agent_with):
    seen = []
    rules = calling(EDIT, ("shell", {"command": "touch ran"}))
    agent, shown = agent_with(*rules, allows=lambda question: seen.extend(shown))
    agent.do("Go")
    assert {"-one", "+uno"} < set(seen)
    assert "Done." not in shown
    assert [path.read_text() for path in agent.folder.iterdir()] == ["one\ntwo\ntwo\n"]
    agent.do("Then explain")
    journal = httpx.get(agent.base_url.replace("/v1", "/journal"), trust_env=False).json()
    assert "error: the person refused" in json.dumps(journal["calls"][-1])
    assert [m["role"] for m in agent.messages[-4:]] == ["tool", "tool", "user", "assistant"]


def test_what_is_saved_while_the_agent_asks_is_not_overwritten(agent_with):
    def save_and_agree(question):
        return (agent.folder / "a.py").write_text("one, and mine")

    agent, _shown = agent_with(*calling(EDIT), allows=save_and_agree)
    agent.do("Go")
    assert (agent.folder / "a.py").read_text() == "one, and mine"


def test_each_task_has_the_whole_budget_and_its_last_step_may_use_no_tool(agent_with):
    loop = {"intents": [{"run": "false", "tries": 40}]}
    agent, shown = agent_with(loop, max_steps=3)
    for used in (2, 4):
        agent.do("Go")
        assert results(agent) == ["Exited with code 1"] * used
        assert shown[-1] == "Stopped: the budget of steps is spent (3)."


def test_a_models_error_is_named(agent_with):
    agent, _shown = agent_with({"error": {"status": 500, "message": "Out to lunch."}})
    with pytest.raises(LabError, match="Out to lunch"):
        agent.do("Go")
