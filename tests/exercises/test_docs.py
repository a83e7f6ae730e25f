"""The authors' pages are true: each walk works, and the reference leaves nothing out."""

import re
from pathlib import Path

import pytest

from stoplab_ai.text import Language
from stoplab_grader import authoring
from stoplab_grader.checks.gauges import Gauges
from stoplab_grader.course.lesson import Document
from stoplab_grader.course.mistake import Edit, Mistake
from stoplab_grader.course.module import Manifest
from stoplab_grader.grading.verdict import verdicts
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission

from tests.labs import shell_without_docker

DOCS = Path(__file__).parents[2] / "docs"
REFERENCE = Document.parse((DOCS / "modules.md").read_text(encoding="utf-8")).sections[0]
REPLACED = {"module.toml": r"(?m)^steps = .*\n", "solution/agent.py": r"(?s)# STEP silenc.*"}
"""What the walk replaces in these files. A section goes above the rules, all else at the end."""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "language"), [("first-module.md", "en"), ("first-module.es.md", "es")]
)
def test_the_walk_ends_in_a_module_that_verifies(tmp_path, page, language):
    walk = Document.parse((DOCS / page).read_text(encoding="utf-8")).sections[0]
    shell = shell_without_docker(tmp_path)
    shell.environment["LAB_LANG"] = language
    new, verify = (block.code.split()[1:] for block in walk.blocks("sh")[:2])
    shell.lab(*new)
    folder = tmp_path / "data/stoplab/course" / new[1]
    for kind in ("toml", "python", "markdown"):
        for block in walk.blocks(kind):
            file, place = folder / block.target, REPLACED.get(block.target, r"\Z")
            if block.target.startswith("lesson") and block.code.startswith("##"):
                place = r"(?=\n## .* <!-- rules -->)"
            text, count = re.subn(place, f"\n{block.code}", file.read_text(encoding="utf-8"))
            assert count == 1
            file.write_text(text, encoding="utf-8")
    assert walk.blocks("text")[-1].code in shell.lab(*verify).stdout
    assert [file.name for file in folder.glob("lesson.*")] == [f"lesson.{language}.md"]


def test_the_reference_has_every_exported_name_and_every_field():
    names = [name for name in vars(authoring) if not name.startswith("_")]
    models = (Manifest, Gauges, Mistake, Edit, authoring.Command)
    names += [name for model in models for name in model.model_fields]
    assert {"CaseBuilder", "step_line"} <= set(names)
    assert [name for name in names if not re.search(rf"`{name}\b", REFERENCE.body)] == []


def test_the_checks_in_the_reference_make_cases():
    names = {}
    for block in REFERENCE.blocks("python"):
        exec(block.code, names)
    (case,) = names["result_goes_back"].cases(1, Language.ES)
    assert case.variables == {"TASK": "¿Qué temperatura hace en Lima?", "MAX_STEPS": "5"}
    assert names["stays_quiet"]().judge(authoring.Trace()) is None


@pytest.mark.parametrize(("condition", "passes"), [("not json.load(file)", True), ("True", False)])
def test_the_check_with_two_runs_tells_whether_a_program_remembers(condition, passes):
    names = {}
    for block in REFERENCE.blocks("python"):
        exec(block.code, names)
    source = f"""import httpx, json, os
file = open("sent.json")
if {condition}:
    httpx.post(os.environ["TOOLS_URL"] + "/messages", json={{"to": "Ana", "text": "Hello"}})
    open("sent.json", "w").write("[1]")
"""
    with Program(Submission.of_source(Runtime.PYTHON, source), ProcessSandbox(), Limits()) as run:
        (verdict,) = verdicts([names["resumes"]], 1, Language.EN, run.run)
    assert (verdict.smallest_failure is None) == passes
