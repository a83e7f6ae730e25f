import json
import threading
from contextlib import contextmanager

import pytest

from stoplab_ai.text import Language
from stoplab_grader import service
from stoplab_grader.course.loader import load_course
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.processors import Processors
from stoplab_grader.service import GradeRequest, create_app
from stoplab_grader.submission.model import Submission

from tests.labs import eventually
from tests.tiny import write_tiny


@pytest.fixture
def post(tmp_path):
    course = load_course(write_tiny(tmp_path))
    source = course.module("echo").program(Runtime.PYTHON, Language.EN)
    submission = Submission.of_source(Runtime.PYTHON, source)
    version = course.module("echo").version
    sent = GradeRequest(
        module="echo", version=version, submission=submission, seed=1, language=Language.EN
    )
    client = create_app(lambda: course, ProcessSandbox(), "secret").test_client()
    return lambda token="secret", **changes: client.post(
        "/grade",
        json=sent.model_dump(mode="json") | changes,
        headers={"Authorization": f"Bearer {token}"},
    )


def test_progress_comes_first_and_the_report_last(post, monkeypatch):
    monkeypatch.setattr(service, "_NEWS_SECONDS", 0.001)
    *earlier, last = map(json.loads, post().text.splitlines())
    settled = [line["settled"] for line in earlier]
    assert (settled[0], settled) == (0, sorted(settled))
    assert (last["settled"], last["total"], last["report"]["score"]) == (4, 4, 3)


def test_a_report_names_its_version_and_another_version_is_not_marked(post, tiny):
    assert json.loads(post().text.splitlines()[-1])["report"]["version"] == tiny.version
    refused = post(version="another")
    assert (refused.status_code, "another version" in refused.json["error"]["en"]) == (409, True)


def request_of(tiny, old, new):
    source = tiny.program(Runtime.PYTHON, Language.EN).replace(old, new)
    submission = Submission.of_source(Runtime.PYTHON, source)
    return GradeRequest(
        module="echo", version=tiny.version, submission=submission, seed=1, language=Language.EN
    )


def test_the_first_failing_check_comes_while_the_other_cases_are_still_running(tmp_path):
    later = """
@check(step="echo", points=1, en="Later", es="Luego")
def later(seed):
    yield says("wait", calls_the_model())
"""
    course = load_course(
        write_tiny(tmp_path / "course", ("checks.py", "Outcome)\n", f"Outcome)\n{later}"))
    )
    go = tmp_path / "go"
    waits = f"import time\nwhile reply == 'wait' and not os.path.exists('{go}'): time.sleep(0.01)\n"
    request = request_of(
        course.module("echo"), 'print(f"Result: {reply}', f'{waits}print(f"Result: done'
    )
    client = create_app(lambda: course, ProcessSandbox()).test_client()
    with client.post("/grade", data=request.model_dump_json()) as response:
        lines = map(json.loads, response.iter_encoded())
        failed = next(line["failed"] for line in lines if line["failed"])
        go.touch()
        report = list(lines)[-1]["report"]
    assert failed.pop("translations") == {"es": report["translations"]["es"]["checks"][1]}
    assert failed == report["checks"][1]
    assert failed["example"]["case"] == "stuck"


def test_a_caller_is_told_while_a_program_that_spins_is_paused_for_others(tmp_path, tiny):
    processors, spinning = Processors(1), tmp_path / "spinning"
    spins = f"""import json, os
if not os.path.exists('{spinning}.done'): open('{spinning}', 'w').close()
while os.path.exists('{spinning}'): sum(range(10**5))
import json"""
    app = create_app(lambda: load_course(tmp_path), ProcessSandbox(), processors=processors)

    def other_work():
        eventually(spinning.exists)
        other.take()

    with processors.share() as other:
        threading.Thread(target=other_work).start()
        request = request_of(tiny, "import json", spins).model_dump_json()
        with app.test_client().post("/grade", data=request) as response:
            lines = map(json.loads, response.iter_encoded())
            assert any(line["is_paused"] for line in lines)
            spinning.rename(f"{spinning}.done")
            other.give_back()
            last = list(lines)[-1]
    assert (last["is_paused"], last["report"]["score"]) == (False, 3)


def test_the_work_stops_and_its_sandbox_goes_when_the_caller_hangs_up(tmp_path, tiny):
    removed, runs = threading.Event(), tmp_path / "runs"

    class Watched(ProcessSandbox):
        @contextmanager
        def open(self, runtime, limits):
            with super().open(runtime, limits) as pipe:
                yield pipe
            removed.set()

    # The second run waits for the hang-up.
    waits = f"""import json, os, time
print(end='.', file=open({str(runs)!r}, 'a'), flush=True)
while os.path.getsize({str(runs)!r}) > 1 and not os.path.exists({f"{runs}.go"!r}): time.sleep(0.01)
import json"""
    client = create_app(lambda: load_course(tmp_path), Watched()).test_client()
    client.post("/grade", data=request_of(tiny, "import json", waits).model_dump_json()).close()
    runs.with_suffix(".go").touch()
    assert removed.wait(60)
    assert len(runs.read_text()) < 3


def test_a_caller_without_the_token_is_turned_away(post):
    assert post(token="guess").status_code == 401


@pytest.mark.parametrize("changes", [{"module": "../echo"}, {"image": "other"}, {"seed": "x"}])
def test_a_request_cannot_choose_anything_else(post, changes):
    assert post(**changes).status_code == 400
