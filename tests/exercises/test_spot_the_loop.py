"""What the lesson of spot-the-loop leaves free costs no marks."""

import pytest

from stoplab.bundle import course_folder
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.grading.grade import grade
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission

IN_PYTHON = {
    "one wording for every error": ("return json.load(error)", 'return {"error": "It failed."}'),
    "a failed request is tried again": (
        "return json.load(error)",
        "return json.load(error) if retry else fetch(path, body, True)",
        "body=None)",
        "body=None, retry=False)",
    ),
    "a nudge that is sent only once": (
        "response = ask(messages)",
        'response = ask(messages); messages = [m for m in messages if m["content"] != NUDGE]',
    ),
}
IN_JAVASCRIPT = {
    "an empty reply is left out of the history": (
        "messages.push(message);",
        "if (message.tool_calls || message.content?.trim()) messages.push(message);",
    ),
    "a footprint is text, with its keys sorted": (
        "return [name, JSON.parse(args), content];",
        "return JSON.stringify([name, Object.entries(JSON.parse(args)).sort(), content]);",
    ),
}
FREEDOMS = [
    *(pytest.param(Runtime.PYTHON, edits, id=name) for name, edits in IN_PYTHON.items()),
    *(
        pytest.param(Runtime.JAVASCRIPT, edits, id=name, marks=pytest.mark.node)
        for name, edits in IN_JAVASCRIPT.items()
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize(("runtime", "edits"), FREEDOMS)
def test_another_right_way_gets_full_marks(runtime, edits):
    module = load_course(course_folder() / "spot-the-loop").module("spot-the-loop")
    source = module.program(runtime, Language.EN)
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert source.count(old) == 1
        source = source.replace(old, new)
    submission = Submission.of_source(runtime, source)
    report = grade(module, submission, ProcessSandbox(), 3, Language.EN)
    assert (report.first_failure, report.score) == (None, report.max_score)
