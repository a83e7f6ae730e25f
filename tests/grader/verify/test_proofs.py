"""Each proof can fail: a fault is planted in a sound module, and must be found."""

from itertools import chain

import pytest

from stoplab_grader.course.loader import load_course
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.verify.proof import Harness
from stoplab_grader.verify.stages import seed_proofs, stages

from tests.tiny import IN_FORMAT_2, write_tiny

ANSWER = '```python\nprint(f"Result: {reply} after 0 steps")\n```'
WIDER = """[[mistakes]]
id = "wider"
message = { en = "Wrong.", es = "Mal." }
fails = { '.*' = '.*' }
"""


def faults(folder, name, *edits):
    module = load_course(write_tiny(folder, *edits)).module("echo")
    harness = Harness(module, ProcessSandbox(), 1)
    proofs = [
        proof
        for proof in chain(*stages(module), seed_proofs(module, 2))
        if proof.name.startswith(name)
    ]
    return [
        f"{f.file.name}:{f.line}: {f.text.en}" for proof in proofs for f in proof.faults(harness)
    ]


def test_a_sound_module_has_no_faults(tmp_path):
    assert faults(tmp_path, "") == []


@pytest.mark.parametrize(
    ("proof", "edit", "words"),
    [
        ("texts", ("checks.py", 'es="Repite"', 'es=""'), "checks.py:10: “It repeats” is in one"),
        ("texts", ("hints.es.md", "\n---\n", ""), "hints.es.md:1: The step `ask` has 2 hints"),
        (
            "texts",
            ("checks.py", 'en="It repeats", es="Repite"', 'en="a b c", es="a b c"'),
            "the same",
        ),
        ("solution", ("solution/es.toml", "", 'after = "then"'), "With these phrases put in"),
        (
            "code",
            ("solution/agent.py", "# STEP ask", "# Ask it\n# STEP ask"),
            "Spanish in solution/es.toml",
        ),
        ("cells", ("lesson.en.md", "Say it.", "{{a}}"), "lesson.en.md:5: The other lesson has no"),
        ("cases", ("checks.py", 'says("done"', "says(str(seed)"), "not which cases there are"),
        ("cases", ("checks.py", "Case(word,", 'Case("same",'), "both called `same`"),
        ("cases", ("checks.py", ", ends_with(outcome, 0)", ""), "expects nothing"),
        ("solution", ("solution/agent.py", "after 0", "after 1"), "`repeats` in the case `done`"),
        ("solution", ("solution/agent.py", "STEP echo", "STEP ask"), "passes the next step too"),
        ("solution", ("solution/agent.py", "{reply}", "{repyl}"), "`repyl` is not defined"),
        (
            "solution",
            ("checks.py", "ends_with(outcome, 0)", 'Expectation(Text("a", "b"), lambda t: True)'),
            "checks.py:12: This function must return a Failure",
        ),
        ("pasting", ("lesson.es.md", "Dilo.", ANSWER), "lesson.es.md:4: Pasting"),
        ("mistake", ("mistakes.toml", '"done"', '"{reply} "'), "loses no marks"),
        ("mistake", ("mistakes.toml", '"done"', '"stuck"'), "no record of how it behaves"),
    ],
)
def test_a_planted_fault_is_found_with_its_place(tmp_path, proof, edit, words):
    assert any(words in fault for fault in faults(tmp_path, proof, edit))


def test_a_case_without_a_title_is_found_once_there_are_titles(tmp_path):
    (write_tiny(tmp_path) / "echo/titles.toml").write_text(
        "'d(.*)' = { en = 'Ends in \\1', es = 'Acaba en \\1' }"
    )
    (fault,) = faults(tmp_path, "cases")
    assert ("titles.toml" in fault, "stuck" in fault, "done" in fault) == (True, True, False)
    assert load_course(tmp_path).module("echo").case_titles.of("done").es == "Acaba en one"


def test_the_block_that_gives_a_step_away_is_found_among_many(tmp_path):
    blocks = [f"x{number} = {number}" for number in range(8)]
    blocks.insert(5, 'print(f"Result: {reply} after 0 steps")')
    # A later line ends the program, so only the gap itself lets the block run.
    last_line = ("solution/agent.py", '")\n# END', '")\n# END\nraise SystemExit')
    lesson = ("lesson.en.md", "Say it.", "".join(f"```python\n{code}\n```\n" for code in blocks))
    blocks_alone = ("lesson.en.md", "x0 = 0", "1 / 0")
    assert "Pasting" in faults(tmp_path, "pasting-python-en", last_line, lesson, blocks_alone)[0]


def test_a_starter_that_does_the_work_is_found(tmp_path):
    edits = [("solution/agent.py", marker, "") for marker in ("# STEP ask", "# STEP echo", "# END")]
    assert "already passes `repeats`" in faults(tmp_path, "starter", *edits)[0]


def test_a_sound_module_with_rules_has_no_faults(tmp_path):
    assert faults(tmp_path, "", *IN_FORMAT_2) == []


@pytest.mark.parametrize(
    ("proof", "edit", "words"),
    [
        (
            "rules",
            ("checks.py", ', "stops"]', "]"),
            "lesson.en.md:8: No check marks the rule stops",
        ),
        ("rules", ("checks.py", 'rules=["call"],', ""), "checks.py:6: Say which rules"),
        ("rules", ("checks.py", '"stops"]', '"stops", "sing"]'), "no rule with the id `sing`"),
        ("rules", ("checks.py", "(outcome, 0)", '(outcome, 0).marks("sing")'), "the id `sing`"),
        ("rules", ("mistakes.toml", "edits =", 'rule = "sing"\nedits ='), "the id `sing`"),
        ("rules", ("lesson.es.md", " <!-- stops -->", ""), "lesson.es.md:8: Each sentence"),
        ("rules", ("lesson.en.md", "- Stop.", "- Wait. Stop."), "after it: Wait."),
        ("rules", ("lesson.en.md", "<!-- stops", "<!-- call"), "also has the id `call`"),
        ("rules", ("lesson.es.md", "<!-- stops", "<!-- para"), "has no rule `stops`"),
        ("rules", ("lesson.en.md", " <!-- rules -->", ""), "The lesson needs its rules"),
        ("mistake", ("mistakes.toml", "'done 0'", "'done'"), 'fails = { "stuck" = "done 0"'),
        ("mistake", ("mistakes.toml", "['done']", "['budget']"), "does not behave as"),
        ("mistake", ("mistakes.toml", "edits =", "# edits ="), "needs `edits`"),
        (
            "mistake",
            ("mistakes.toml", "[[mistakes]]", WIDER + "[[mistakes]]"),
            "would be named `wider`",
        ),
    ],
)
def test_a_fault_in_rules_or_claims_is_found_with_its_place(tmp_path, proof, edit, words):
    assert any(words in fault for fault in faults(tmp_path, proof, *IN_FORMAT_2, edit))


def test_a_mistake_whose_mark_depends_on_the_seed_is_found(tmp_path):
    assert faults(tmp_path / "steady", "seeds") == []
    by_seed = (
        "checks.py",
        "for outcome in Outcome",
        "for outcome in list(Outcome)[: seed % 2 + 1]",
    )
    (fault,) = faults(tmp_path / "unsteady", "seeds", by_seed)
    assert "it passes repeats only with 2." in fault
