"""What the lesson of spot-the-loop leaves free costs no marks."""

import pytest

from stoplab.bundle import course_folder
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.grading.grade import grade
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission

FREEDOMS = {
    "one wording for every error": ("return json.load(error)", 'return {"error": "It failed."}'),
    "a failed request is tried again": (
        "return json.load(error)",
        "return json.load(error) if retry else fetch(path, body, True)",
        "body: Any = None)",
        "body: Any = None, retry: bool = False)",
    ),
    "a nudge that is sent only once": (
        "response = ask(messages)",
        'response = ask(messages); messages = [m for m in messages if m["content"] != NUDGE]',
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("freedom", FREEDOMS)
def test_another_right_way_gets_full_marks(freedom):
    module = load_course(course_folder() / "spot-the-loop").module("spot-the-loop")
    source, edits = module.program(Runtime.PYTHON, Language.EN), FREEDOMS[freedom]
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert source.count(old) == 1
        source = source.replace(old, new)
    submission = Submission.of_source(Runtime.PYTHON, source)
    report = grade(module, submission, ProcessSandbox(), 3, Language.EN)
    assert (report.first_failure, report.score) == (None, report.max_score)
