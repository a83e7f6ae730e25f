"""Outputs are checked before anything is marked."""

import pytest

from stoplab.batch.gradescope import folder_names
from stoplab.batch.outputs import Outputs, check_outputs
from stoplab.batch.result import Learner
from stoplab.batch.table import csv_head
from stoplab_grader.errors import InputError

from tests.lab.batch.downloads import write_folder


@pytest.fixture
def check(tmp_path):
    files = {"ana/agent.py": "", "roster.csv": "Ana", "marks.csv": csv_head(None)}
    inputs = [write_folder(tmp_path / "class", files)]

    def check(csv=None, junit=None, gradescope=None):
        each = [tmp_path / gradescope / "ana/results.json"] if gradescope else []
        where = Outputs(csv and tmp_path / csv, junit and tmp_path / junit, each)
        check_outputs(where, inputs, batch=True)

    return check


@pytest.mark.parametrize(
    ("outputs", "reason"),
    [
        ({"csv": "class/ana/agent.py"}, "not overwritten"),
        ({"csv": "class/roster.csv"}, "not overwritten"),
        ({"csv": "missing/marks.csv"}, "cannot be written"),
        ({"junit": "class"}, "cannot be written"),
        ({"csv": "marks", "junit": "marks"}, "Two outputs"),
        ({"csv": "marks", "gradescope": "marks"}, "Two outputs"),
        ({"gradescope": "class/results"}, "among the submissions"),
    ],
)
def test_an_output_that_would_fail_or_do_harm_is_refused(check, outputs, reason):
    with pytest.raises(InputError, match=reason):
        check(**outputs)


def test_an_earlier_runs_marks_may_be_replaced_and_the_check_writes_nothing(check, tmp_path):
    before = set(tmp_path.rglob("*"))
    check(csv="class/marks.csv", junit="marks.xml", gradescope="new/folder")
    assert set(tmp_path.rglob("*")) == before


def test_every_learner_gets_a_safe_folder_of_their_own():
    learners = [Learner(name) for name in ("Ana", "ana", "..", "a/b")]
    assert folder_names(learners) == ["Ana", "ana-2", "_", "a_b"]
