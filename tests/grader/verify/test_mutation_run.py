"""Mutants of a tiny module are made, run and held against its records."""

import pytest

from stoplab_grader.course.loader import load_course
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.verify.harmless import record_to_paste, records_match_mutants
from stoplab_grader.verify.mutants import mutants_of
from stoplab_grader.verify.mutation_run import Selection, run_mutants
from stoplab_grader.verify.proof import Harness

from tests.tiny import write_tiny

TIDIES = ("solution/agent.py", "# STEP echo\n", "# STEP echo\nreply = reply.strip()  # Tidy.\n")
TIDY_LINE, PRINT_LINE = Selection([range(10, 11)]), Selection([range(11, 12)])
RECORD = """[[harmless]]
reason = "No reply has spaces."
changes = [
  { old = 'reply = reply.strip()', new = 'pass' },
  { old = 'reply = reply.strip()', new = 'reply = reply' },
]
"""


def harness_of(folder, *edits, records=None):
    write_tiny(folder, TIDIES, *edits)
    if records is not None:
        (folder / "echo/mutants.toml").write_text(records)
    return Harness(load_course(folder).module("echo"), ProcessSandbox(), 1)


def shown(faults):
    return [f"{fault.file.name}:{fault.line}: {fault.text.en}" for fault in faults]


def test_a_survivor_is_a_fault_at_its_line_in_the_authors_file(tmp_path):
    result = run_mutants(harness_of(tmp_path), Selection([range(10, 12)]))
    assert shown(result.faults)[1] == (
        "agent.py:10: This change keeps full marks:\n"
        "    - reply = reply.strip()\n"
        "    + reply = reply"
    )
    assert (len(result.killed), len(result.surviving)) == (1, 2)


def test_a_mutant_is_killed_by_a_case_that_comes_last(tmp_path):
    rare = ("solution/agent.py", "reply.strip()", '"budget" if reply == "budget" else reply')
    result = run_mutants(harness_of(tmp_path, rare), TIDY_LINE)
    assert 'reply = "Xbudget" if reply == "budget" else reply' in [
        mutant.change.new for mutant in result.killed
    ]


def test_a_recorded_survivor_is_harmless_wherever_its_line_has_moved(tmp_path):
    moved = ("solution/agent.py", "import json", "# A new first line.\nimport json")
    result = run_mutants(harness_of(tmp_path, moved, records=RECORD), Selection([range(11, 12)]))
    assert (result.faults, len(result.harmless)) == ([], 2)


def test_a_record_of_a_killed_mutant_is_a_fault(tmp_path):
    harness = harness_of(tmp_path)
    entry = record_to_paste([mutants_of(harness.module)[-1].change])
    harness = harness_of(tmp_path, records=entry.replace('""', '"It is never run."'))
    (fault,) = shown(run_mutants(harness, PRINT_LINE).faults)
    assert fault.startswith("mutants.toml:4: This mutant is recorded as harmless, but it fails")


def test_a_solution_that_fails_kills_no_mutant(tmp_path):
    harness = harness_of(tmp_path, ("solution/agent.py", "after 0", "after 1"))
    result = run_mutants(harness, Selection())
    assert result.killed == []
    assert "fails `repeats` in the case `done`" in shown(result.faults)[0]


@pytest.mark.parametrize(
    ("records", "words"),
    [
        (RECORD.replace("'pass'", "'gone'"), "mutants.toml:4: No mutant makes this change"),
        (RECORD.replace("No reply has spaces.", " "), "mutants.toml:2: `reason` is empty"),
        (RECORD.replace("]]", "]"), "heading is not closed"),
    ],
)
def test_a_wrong_record_is_found_without_a_run(tmp_path, records, words):
    (fault,) = shown(records_match_mutants(harness_of(tmp_path, records=records)))
    assert words in fault


def test_every_mutant_has_a_record_of_its_own_that_can_be_pasted(tmp_path):
    twice = ("solution/agent.py", "# Tidy.\n", "\nreply = reply.strip()\nprint('\\\\', \"é\")\n")
    changes = [mutant.change for mutant in mutants_of(harness_of(tmp_path, twice).module)]
    assert len(set(changes)) == len(changes)
    entry = record_to_paste(changes).replace('reason = ""', 'reason = "Why."')
    assert shown(records_match_mutants(harness_of(tmp_path, twice, records=entry))) == []


def test_records_do_not_change_the_version(tmp_path):
    before = harness_of(tmp_path).module.version
    assert harness_of(tmp_path, records=RECORD).module.version == before


def test_a_sample_depends_on_its_seed_alone_and_leaves_out_the_harmless(module):
    mutants, sample = mutants_of(module), Selection(sample=3)
    drawn = sample.of(mutants, [], 1)
    assert len(drawn) == 3 * len(module.solutions)
    assert drawn == sample.of(mutants, [], 1) != sample.of(mutants, [], 2)
    assert sample.of(mutants, [mutant.change for mutant in mutants[1:]], 1) == mutants[:1]
