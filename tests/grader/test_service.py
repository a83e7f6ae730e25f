import json

import pytest

from stoplab_ai.text import Language
from stoplab_grader.course import load_course
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.service import Order, create_app
from stoplab_grader.submission import Submission

from tests.tiny import write_tiny


@pytest.fixture
def post(tmp_path):
    course = load_course(write_tiny(tmp_path))
    source = course.module("echo").program(Runtime.PYTHON, Language.EN)
    submission = Submission.of_source(Runtime.PYTHON, source)
    order = Order(module="echo", submission=submission, seed=1, language=Language.EN)
    client = create_app(lambda: course, ProcessSandbox(), "secret").test_client()
    return lambda token="secret", **changes: client.post(
        "/grade",
        json=order.model_dump(mode="json") | changes,
        headers={"Authorization": f"Bearer {token}"},
    )


def test_progress_comes_first_and_the_report_last(post):
    *progress, last = map(json.loads, post().text.splitlines())
    assert progress == [{"progress": [settled, 4]} for settled in (1, 2, 3, 4)]
    assert last["report"]["score"] == 3


def test_a_caller_without_the_token_is_turned_away(post):
    assert post(token="guess").status_code == 401


@pytest.mark.parametrize("changes", [{"module": "../echo"}, {"image": "other"}, {"seed": "x"}])
def test_an_order_cannot_choose_anything_else(post, changes):
    assert post(**changes).status_code == 400
