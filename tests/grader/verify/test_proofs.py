"""Each proof can fail: a fault is planted in a sound module, and must be found."""

from itertools import chain

import pytest

from stoplab_grader.course.loader import load_course
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.verify.proof import Harness
from stoplab_grader.verify.stages import stages

from tests.tiny import write_tiny

ANSWER = '```python\nprint(f"Result: {reply} after 0 steps")\n```'


def faults(folder, name, *edits):
    module = load_course(write_tiny(folder, *edits)).module("echo")
    harness = Harness(module, ProcessSandbox(), 1)
    proofs = [proof for proof in chain(*stages(module)) if proof.name.startswith(name)]
    return [
        f"{f.file.name}:{f.line}: {f.text.en}" for proof in proofs for f in proof.faults(harness)
    ]


def test_a_sound_module_has_no_faults(tmp_path):
    assert faults(tmp_path, "") == []


@pytest.mark.parametrize(
    ("proof", "edit", "words"),
    [
        ("texts", ("checks.py", 'es="Repite"', 'es=""'), "checks.py:11: This text is empty"),
        ("texts", ("hints.es.md", "\n---\n", ""), "hints.es.md:2: This text is empty"),
        ("code", ("solution/agent.py", "# STEP ask", "# Ask it\n# STEP ask"), "no Spanish"),
        ("cells", ("lesson.en.md", "Say it.", "{{a}}"), "lesson.en.md:5: Each language needs"),
        ("cases", ("checks.py", 'says("done"', "says(str(seed)"), "not which cases there are"),
        ("cases", ("checks.py", "Case(word,", 'Case("same",'), "both called same"),
        ("cases", ("checks.py", ", ends_with(outcome, 0)", ""), "expects nothing"),
        ("solution", ("solution/agent.py", "after 0", "after 1"), "fails repeats in the case done"),
        ("solution", ("solution/agent.py", "STEP echo", "STEP ask"), "passes the next step too"),
        ("solution", ("solution/agent.py", "{reply}", "{repyl}"), "name 'repyl' is not defined"),
        (
            "solution",
            ("checks.py", "ends_with(outcome, 0)", 'Expectation(Text("a", "b"), lambda t: True)'),
            "checks.py:12: A check has a fault: a judge returns",
        ),
        ("pasting", ("lesson.es.md", "Dilo.", ANSWER), "lesson.es.md:5: Pasting"),
        ("mistake", ("mistakes.toml", '"done"', '"{reply} "'), "loses no marks"),
        ("mistake", ("mistakes.toml", '"done"', '"stuck"'), "out of date"),
    ],
)
def test_a_planted_fault_is_found_with_its_place(tmp_path, proof, edit, words):
    assert any(words in fault for fault in faults(tmp_path, proof, edit))


def test_a_starter_that_does_the_work_is_found(tmp_path):
    edits = [("solution/agent.py", marker, "") for marker in ("# STEP ask", "# STEP echo", "# END")]
    assert "already passes repeats" in faults(tmp_path, "starter", *edits)[0]
