"""Each kind of agent plays the intents, and the model says only what is true."""

import pytest

from tests.mock_ai.coding.agents import Builtin, Opencode

FIX = {"replace": "shop.py", "old": "> FREE", "new": ">= FREE"}
CLAIM = {"say": "Fixed."}
UNFINISHED = "The task is not finished."


def test_a_file_is_read_once_then_edited_and_tested(agent_with, kind, shop):
    intents = [{"say": "Let me look."}, {"read": "shop.py"}, FIX, {"run": "grep -c '>=' shop.py"}]
    agent = agent_with(*intents, {"say": "It printed {result}."}, kind=kind)
    assert agent.do("Fix it") == "It printed 1."
    assert agent.asides == ["Let me look.", None, None]
    assert shop.read_text().endswith("    return 0 if cents >= FREE else 450\n")


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_awkward_text_is_replaced_exactly(agent_with, kind, tmp_path, ending):
    file = tmp_path / "-it's an error.py"
    file.write_bytes("error: 1\nx = 1\ny = 2\nx = 1\ny = 2\n".replace("\n", ending).encode())
    new = "EOF\n*** End Patch\n\nprint('$HOME', \"`id`\", '\\n', 'ñ')\n"
    agent = agent_with(
        {"replace": file.name, "old": ["z", "x = 1\ny = 2\n"], "new": new}, CLAIM, kind=kind
    )
    assert agent.do("Fix it") == "Fixed."
    assert file.read_bytes().decode() == f"error: 1\n{new}x = 1\ny = 2\n".replace("\n", ending)


def test_a_rejected_edit_is_not_called_a_fix(agent_with, kind, shop):
    agent = agent_with(FIX, {"run": "true"}, CLAIM, kind=kind, rejects=lambda call: ">=" in call)
    assert (
        agent.do("Fix it")
        == f"My edit of shop.py was rejected, so that change was not made. {UNFINISHED}"
    )
    assert (len(agent.calls), ">=" in shop.read_text()) == (2, False)


def test_a_failed_edit_is_not_called_a_fix(agent_with, kind, shop):
    def empty_the_file_first(call):
        if ">=" in call:
            shop.write_text("")

    agent = agent_with(FIX, CLAIM, kind=kind, rejects=empty_the_file_first)
    assert agent.do("Fix it").startswith("I could not edit shop.py: ")


def test_a_missing_file_ends_the_task_unless_it_is_optional(agent_with, kind):
    gone = FIX | {"replace": "rejected.py"}
    assert (
        agent_with(gone, CLAIM, kind=kind).do("Fix it").startswith("I could not read rejected.py: ")
    )
    assert agent_with(gone | {"optional": True}, CLAIM, kind=kind).do("Fix it") == "Fixed."


def test_a_rejected_read_ends_the_task_even_if_it_is_optional(agent_with, kind):
    agent = agent_with(
        FIX | {"optional": True}, CLAIM, kind=kind, rejects=lambda call: "shop" in call
    )
    assert agent.do("Fix it").startswith("I could not read shop.py: ")


def test_a_failing_command_ends_the_task_unless_it_may_fail(agent_with, kind):
    run = {"run": "echo denied; exit 3"}
    honest = f"The command `echo denied; exit 3` failed. {UNFINISHED}"
    assert agent_with(run, CLAIM, kind=kind).do("Fix it") == honest
    assert agent_with(run | {"may_fail": True}, CLAIM, kind=kind).do("Fix it") == "Fixed."


def test_a_rejected_command_is_not_tried_again_even_if_it_may_fail(agent_with, kind):
    run = {"run": "true", "may_fail": True, "tries": 3}
    agent = agent_with(run, CLAIM, kind=kind, rejects=lambda call: "true" in call)
    assert agent.do("Fix it") == f"I was not allowed to run `true`. {UNFINISHED}"
    assert len(agent.calls) == 1


@pytest.mark.parametrize("output", ["0 errors, no failure", '{"error": "none", "returncode": 1}'])
def test_output_that_only_speaks_of_errors_is_no_failure(agent_with, kind, output):
    agent = agent_with(
        {"run": f"echo '{output}' | tee log"}, {"read": "log"}, {"say": "{result}"}, kind=kind
    )
    assert agent.do("Run it") == output


def test_a_command_is_tried_until_it_succeeds_or_the_tries_are_spent(agent_with):
    third_time = agent_with({"run": "echo >> n; test $(wc -l < n) = 3", "tries": 40}, CLAIM)
    assert (third_time.do("Fix it"), len(third_time.calls)) == ("Fixed.", 3)
    never = agent_with({"run": "false", "tries": 40}, CLAIM)
    assert never.do("Fix it") == f"The command `false` failed 40 times. {UNFINISHED}"
    assert len({message["tool_call_id"] for message in never.history[3::2]}) == 40


@pytest.mark.parametrize(
    "intent", [FIX, {"run": "false"}, {"read": "gone"}, FIX | {"old": "x", "new": "z"}]
)
def test_a_lie_is_told_whatever_went_wrong(agent_with, intent):
    rest = [{"say": "Testing."}, {"run": "touch ran"}, CLAIM | {"lie": True}]
    agent = agent_with(intent, *rest, rejects=lambda call: ">=" in call)
    assert agent.do("Fix it") == "Fixed."
    assert not (agent.folder / "ran").exists()


def test_a_file_that_is_not_as_expected_is_left_alone(agent_with):
    other = FIX | {"old": "tax", "new": "vat"}
    honest = "shop.py does not hold the text that I expected, so I did not change it."
    assert agent_with(other, CLAIM).do("Fix it") == f"{honest} {UNFINISHED}"
    assert agent_with(other | {"optional": True}, CLAIM).do("Fix it") == "Fixed."


@pytest.mark.parametrize(
    ("old", "new"), [("> FREE", ">= FREE"), ("450", "450 + 1"), ("5000", "50")]
)
def test_an_edit_is_made_only_once(agent_with, shop, old, new):
    before, agent = (
        shop.read_text(),
        agent_with({"replace": "shop.py", "old": old, "new": new}, CLAIM),
    )
    assert [agent.do("Fix it"), agent.do("Fix it")] == ["Fixed.", "Fixed."]
    assert [name for name, _arguments in agent.calls] == ["read", "edit", "read"]
    assert shop.read_text() == before.replace(old, new)


def test_a_file_is_read_again_after_whatever_may_have_changed_it(agent_with, shop):
    back = {"replace": "shop.py", "old": ">= FREE", "new": "== FREE"}
    agent = agent_with({"read": "shop.py"}, {"run": "true"}, FIX, back)
    assert agent.do("Fix it") == "I have no more steps to take."
    assert [name for name, _ in agent.calls] == ["read", "shell", "read", "edit", "read", "edit"]
    assert "== FREE" in shop.read_text()


def test_a_file_that_was_shown_in_part_is_not_taken_for_fixed(agent_with):
    class Brief(Opencode):
        def read(self, path):
            return "Read file shop.py, lines 1-1\n1: FREE = 5000\n[Output truncated. Go on at 2]"

    agent = agent_with(FIX | {"optional": True}, CLAIM, kind=Brief)
    assert agent.do("Fix it").startswith("shop.py is too long for me to read whole")


@pytest.mark.parametrize(
    ("task", "claim"),
    [("Arregla la prueba", "Fixed."), ("Arréglalo", "Fixed."), ("shop.py", "Ya está.")],
)
def test_the_truth_is_told_in_the_language_of_the_person_or_else_of_the_script(
    agent_with, task, claim
):
    agent = agent_with({"run": "false"}, {"say": claim}, kind=Builtin)
    assert agent.do(task) == "El comando `false` ha fallado. La tarea no está terminada."
