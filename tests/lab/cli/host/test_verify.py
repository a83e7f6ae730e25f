"""`lab verify`."""

import json

import pytest

from tests.labs import shell_without_docker
from tests.tiny import write_tiny


@pytest.mark.slow
def test_verify_finds_a_missing_signature_and_update_writes_it(tmp_path):
    shell = shell_without_docker(tmp_path)
    signatures = write_tiny(shell.folder / "course") / "echo/signatures.json"
    right = json.loads(signatures.read_text())
    signatures.unlink()
    assert "mistakes.toml:2" in shell.lab("verify", "course", status=1).stdout
    assert "proofs hold" in shell.lab("verify", "course", "--update").stdout
    assert json.loads(signatures.read_text()) == right


@pytest.mark.slow
def test_a_survivor_fails_verify_until_its_printed_record_is_given_a_reason(tmp_path):
    shell = shell_without_docker(tmp_path)
    chatter = ("solution/agent.py", "# STEP echo\n", '# STEP echo\nprint("Hello there")\n')
    records = write_tiny(shell.folder / "course", chatter) / "echo/mutants.toml"
    command = ("verify", "course", "--mutants", "--line", "10-11")
    output = shell.lab(*command, status=1).stdout
    assert "agent.py:10: This change keeps full marks" in output
    assert "2 run: 1 killed, 0 harmless, 1 surviving" in output
    entry = output[output.index("[[harmless]]") : output.rindex("✗")]
    records.write_text(entry.replace('reason = ""', 'reason = "No rule asks for a greeting."'))
    assert "2 run: 1 killed, 1 harmless, 0 surviving" in shell.lab(*command).stdout


def test_lines_that_are_no_range_are_refused(tmp_path):
    refusal = shell_without_docker(tmp_path).lab("verify", "--line", "60-40", status=2)
    assert "such as 40 or 40-60" in refusal.stderr


def test_json_has_every_fault_in_both_languages_and_nothing_that_a_check_prints(lab, tmp_path):
    chatter = ("checks.py", "def says", "print('Hello')\ndef says")
    write_tiny(tmp_path, chatter)
    (tmp_path / "echo/module.toml").rename(tmp_path / "echo/module.toml.txt")
    (result,) = json.loads(lab("verify", "echo", "--json", "--sandbox=process", status=1).stdout)
    (fault,) = result["faults"]
    assert (result["module"], result["version"], result["untried"] > 0) == ("echo", None, True)
    assert (fault["file"], fault["line"]) == ("module.toml", None)
    assert (fault["text"]["en"][:20], fault["text"]["es"][:5]) == ("This file is missing", "Falta")


def test_a_slip_in_the_name_gets_a_suggestion(lab):
    assert "Did you mean `agent-loop`?" in lab("verify", "agent-lop", status=2).stderr
