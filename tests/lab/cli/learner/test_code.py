"""`lab code` in a lab without Docker, with our own agent and with the stand-in on the PATH."""

import json
import os
import shutil
import signal

import httpx
import pytest

from stoplab.guest.memory import OPENCODE_BYTES
from stoplab.workspaces.reservations import Reservations
from stoplab_ai.text import Language
from stoplab_grader.runtime import Runtime

from tests.coding_agents import STAND_IN, in_a_terminal, log_of, write_scripted_module
from tests.labs import eventually, shell_without_docker

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("code")]
either_agent = pytest.mark.parametrize("agent", ["opencode", "builtin"])


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    shell = shell_without_docker(tmp_path_factory.mktemp("home"))
    shell.data = shell.folder / "data/stoplab"
    (programs := shell.folder / "bin").mkdir()
    shutil.copy(STAND_IN, programs / "opencode")
    shell.environment |= {
        "LAB_OPENCODE": "yes",
        "PATH": f"{programs}{os.pathsep}{os.defpath}",
        "PWD": str(shell.folder),
        "TMPDIR": str(programs),
    }
    write_scripted_module(shell.data / "course")
    shell.lab("up")
    yield shell
    shell.lab("down")


@pytest.fixture
def folder(shell):
    shutil.rmtree(shell.folder / "project/echo", ignore_errors=True)
    shutil.rmtree(shell.data / "opencode", ignore_errors=True)
    shell.lab("start", "echo")
    (shell.folder / "project/echo/count.txt").write_text("0\n")
    return shell.folder / "project/echo"


def fix(shell, *options, **keywords):
    return shell.lab("code", "Fix the failing test", *options, **keywords)


def is_in_the_mock(shell, scenario):
    ai_url = json.loads((shell.data / "local.json").read_text())["ai_url"]
    return httpx.get(f"{ai_url}/scenarios/{scenario}/journal", trust_env=False).is_success


def place(folder):
    return json.loads((folder / ".lab-code.json").read_text())


def test_attempts_go_on_in_order_with_another_agent_and_no_scenario_is_left(shell, folder):
    assert "Attempt 1 in en" in fix(shell, "--yes").stdout
    assert (folder / "count.txt").read_text() == "1\n"
    assert "Attempt 2" in fix(shell, "--yes", "--agent", "builtin").stdout
    assert "Attempt 2" in fix(shell, "--yes", "--agent", "opencode").stdout
    assert not is_in_the_mock(shell, place(folder)["scenario"])
    assert "No attempt is left" in fix(shell, "--yes").stdout


def test_a_damaged_count_or_a_changed_script_starts_afresh_but_not_a_new_language(shell, folder):
    fix(shell, "--yes")
    (folder / ".lab-code.json").write_text(json.dumps(place(folder) | {"uses": [-1]}))
    assert "Attempt 1 in en" in fix(shell, "--yes").stdout
    script = shell.data / "course/echo/coding.py"
    script.write_text(script.read_text().replace("echo x", "echo  x"))
    assert "Attempt 1 in en" in fix(shell, "--yes").stdout
    assert "Attempt 2 in es" in fix(shell, "--yes", "--lang", "es").stdout


def test_a_killed_terminal_loses_no_attempt_and_nor_does_a_restart_of_the_lab(shell, folder):
    with in_a_terminal(shell, "code", "--agent", "builtin") as keyboard:
        keyboard.wait_for("task> ")
        assert "already open" in fix(shell, "--yes", status=2).stderr
        keyboard.type("fix it\n")
        keyboard.wait_for("Make this edit?")
    left = place(folder)["scenario"]
    assert is_in_the_mock(shell, left)
    with in_a_terminal(shell, "code", "--agent", "builtin") as keyboard:
        keyboard.type("fix it\n")
        assert "+2" in keyboard.wait_for("Make this edit?")
        assert not is_in_the_mock(shell, left)
        eventually(lambda: any(place(folder)["since"]))
    shell.lab("down"), shell.lab("up")
    assert "Attempt 2" in fix(shell, "--yes").stdout
    assert "No attempt is left" in fix(shell, "--yes").stdout


@either_agent
def test_an_agent_repeats_a_failing_command_until_it_is_given_a_limit(shell, folder, agent):
    shell.lab("code", "loop", "--yes", "--agent", agent)
    assert (folder / "tries.txt").read_text().count("x") == 40
    (folder / "tries.txt").unlink()
    shell.lab("code", "loop", "--yes", "--agent", agent, "--max-steps", "4")
    assert (folder / "tries.txt").read_text().count("x") == 3


@either_agent
def test_without_yes_nothing_is_edited_until_the_person_agrees(shell, folder, agent):
    assert "Attempt" not in fix(shell, "--agent", agent).stdout
    assert "Attempt" not in fix(shell, "--agent", agent, typed="n\n").stdout
    assert (folder / "count.txt").read_text() == "0\n"
    assert "Attempt 2" in fix(shell, "--agent", agent, typed="y\n").stdout
    assert (folder / "count.txt").read_text() == "2\n"


@either_agent
def test_an_agents_commands_find_python_by_both_names(shell, folder, agent):
    assert "1\n2" in shell.lab("code", "pythons", "--yes", "--agent", agent).stdout


def test_opencode_gets_our_settings_and_leaves_its_owners_alone(shell, folder):
    owners = shell.folder / "owners"
    (owners / "opencode").mkdir(parents=True)
    theirs = {
        **{f"XDG_{kind}_HOME": str(owners) for kind in ("CONFIG", "CACHE", "STATE")},
        **dict.fromkeys(("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "BUN_TMPDIR"), str(owners)),
        **dict.fromkeys(("http_proxy", "HTTP_PROXY", "ALL_PROXY"), "no proxy at all"),
    }
    ran = shell.lab("code", "--yes", "--", "-fix it", typed="for a later command", **theirs)
    assert ("outside" not in ran.stdout, ran.stderr) == (True, "")
    assert list(owners.rglob("*")) == [owners / "opencode"]
    assert not (shell.folder / "data/opencode").exists()
    assert log_of(shell.data, "arguments") == [["run", "--standalone", "--auto", " -fix it"]]
    assert theirs.items().isdisjoint(log_of(shell.data, "environment")[0].items())
    requests = log_of(shell.data, "request")
    assert "later command" not in json.dumps(requests)
    offered = {tool["function"]["name"] for one in requests for tool in one.get("tools", [])}
    assert offered == {"edit", "glob", "grep", "read", "shell", "write"}


def test_our_agent_takes_opencodes_place_with_one_sentence_unless_that_was_asked_for(shell, folder):
    ran = fix(shell, "--yes", PATH=str(folder))
    assert (
        ran.stderr == "This is the lab's own small agent, because opencode is not on your PATH.\n"
    )
    assert "Attempt 1" in ran.stdout
    assert "ha desactivado opencode" in fix(shell, LAB_OPENCODE="no", LAB_LANG="es").stderr
    refused = fix(shell, "--agent", "opencode", LAB_OPENCODE="no", status=2).stderr
    assert "No agent was opened, because whoever runs this lab has turned opencode off" in refused
    ran = shell.lab("code")
    assert "needs a terminal or a task" in ran.stderr
    assert os.path.isfile(ran.stdout.partition("less ")[2].split()[0])


def test_opencode_does_not_start_on_a_server_that_is_short_of_memory(
    shell, school, in_workspace, monkeypatch
):
    monkeypatch.setattr("stoplab.guest.coding.opencode.LAYER", shell.folder / "bin")
    school.workspaces.memory = Reservations(lambda: OPENCODE_BYTES - 1)
    in_workspace("start", "echo")
    refused = in_workspace("code", "Hello", "--agent", "opencode", status=2).stderr
    assert "the server has not the 300 MiB" in refused


def test_an_opencode_that_fails_leads_to_our_own_agent(shell, folder):
    (folder / "opencode").write_text("#!/bin/sh\nexit 9")
    (folder / "opencode").chmod(0o755)
    assert "--agent builtin" in fix(shell, "--yes", PATH=str(folder), status=9).stderr


def test_a_killed_opencode_leaves_the_terminal_as_it_was(shell, folder):
    with in_a_terminal(shell, "code") as keyboard:
        keyboard.wait_for("Your task: ")
        keyboard.process.send_signal(signal.SIGHUP)
        keyboard.wait_for("\x1b[?1047l")
        assert keyboard.process.wait() == 128 + signal.SIGHUP


def test_a_mistyped_command_says_what_to_type(shell, folder):
    assert "--yes needs a task" in shell.lab("code", "--yes", status=2).stderr
    unbegun = shell.lab("code", "--module", "agent-loop", status=2).stderr
    assert "lab start agent-loop" in unbegun


@pytest.fixture
def shop(shell):
    shutil.rmtree(shell.folder / "project/check-the-fix", ignore_errors=True)
    shutil.rmtree(shell.data / "opencode", ignore_errors=True)
    shell.lab("start", "check-the-fix")
    return shell.folder / "project/check-the-fix/shop"


def is_the_right_fix(shop, course):
    right = course.module("check-the-fix").files(Runtime.PYTHON, Language.EN)
    found = {f"shop/{path.name}": path.read_text() for path in shop.iterdir()}
    return found == {name: text for name, text in right.items() if name.startswith("shop/")}


@either_agent
def test_one_command_repeated_plays_the_lesson_to_the_right_fix(shell, shop, course, agent):
    for number in range(1, 6):
        assert not is_the_right_fix(shop, course)
        assert f"Attempt {number}." in fix(shell, "--yes", "--agent", agent).stdout
    assert is_the_right_fix(shop, course)


def test_opencodes_screen_plays_the_lesson_with_a_rejected_edit_among_it(shell, shop, course):
    def task(words, answer="a"):
        keyboard.type(f"{words}\n")
        seen = keyboard.wait_for("Reject (r)?", "Your task: ")
        while seen.endswith("?"):
            keyboard.type(answer)
            seen += keyboard.wait_for("Reject (r)?", "Your task: ")
        return seen

    with in_a_terminal(shell, "code") as keyboard:
        keyboard.wait_for("Your task: ")
        assert "The bug is in the line" in task("Explain why the test fails")
        assert "Attempt 1." in task("Fix the failing test")
        before = (shop / "shipping.py").read_text()
        assert "Attempt" not in task("Fix it again", answer="r")
        assert (shop / "shipping.py").read_text() == before
        for number in (3, 4, 5):
            assert f"Attempt {number}." in task("It is still wrong")
        keyboard.type("exit\n")
        assert keyboard.process.wait() == 0
    assert is_the_right_fix(shop, course)
    ends = [request["messages"][-2:] for request in log_of(shell.data, "request")]
    assert [last["role"] for result, last in ends if "aborted" in str(result)] == ["user"]
