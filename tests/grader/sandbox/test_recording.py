"""The grader believes nothing that comes out of a sandbox."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stoplab_ai.mock import Mock
from stoplab_ai.scenario import Scenario
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.channel import Channel
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.processors import UNSHARED, Share
from stoplab_grader.sandbox.program import Program
from stoplab_grader.sandbox.recording import Recording
from stoplab_grader.submission.model import Submission
from stoplab_grader.trace import Ending

END = {"kind": "end", "why": "exited", "code": 0}


class ScriptedRunner:
    def __init__(self, *messages):
        self.pieces = [
            m if isinstance(m, bytes) else f"{json.dumps(m)}\n".encode() for m in messages
        ]
        self.heard = []

    def read(self, timeout):
        return self.pieces.pop(0) if self.pieces else b""

    def write(self, data):
        self.heard.append(json.loads(data))

    def follow(self):
        return Recording(Channel(self), Scenario(), Limits(), Share(UNSHARED)).follow()


def request(data):
    return {"kind": "request", "connection": 1, "data": data}


@pytest.mark.parametrize(
    "forged",
    [b"not json\n", b"x" * 300_000, {"kind": "score", "score": 20}, END | {"code": 10**30}],
    ids=["garbage", "endless", "unknown", "huge"],
)
def test_nonsense_from_a_runner_loses_the_sandbox(forged):
    assert ScriptedRunner(forged, END).follow().ending is Ending.SANDBOX_LOST


def test_a_sandbox_that_falls_silent_is_lost_and_not_the_programs_time_out():
    class Frozen(ScriptedRunner):
        def read(self, timeout):
            raise TimeoutError

    assert Frozen().follow().ending is Ending.SANDBOX_LOST


def test_a_character_split_between_two_messages_is_whole():
    halves = [{"kind": "stdout", "data": chr(byte)} for byte in "ñ".encode()]
    assert ScriptedRunner(*halves, END).follow().lines == ["ñ"]


def test_tls_sent_to_the_mock_is_told_about_http():
    runner = ScriptedRunner(request("\x16\x03\x01\x02\x00\r\n\r\n"), END)
    runner.follow()
    assert "http://" in "".join(message.get("data", "") for message in runner.heard)


@given(
    st.lists(
        st.sampled_from(
            [
                "POST /v1/chat/completions HTTP/1.1\r\nHost: ai\r\n",
                "HEAD / HTTP/1.0\r\n",
                "Content-Length: 2\r\n",
                "Transfer-Encoding: chunked\r\n",
                "Expect: 100-continue\r\n",
                "Connection: upgrade\r\nUpgrade: h2c\r\n",
                "CONNECT ai:1 HTTP/1.1\r\nHost: ai\r\n",
                "\r\n",
                "{}",
                "0\r\n",
            ]
        )
        | st.text(max_size=4),
        max_size=12,
    )
)
def test_no_bytes_from_a_program_can_break_the_grader(pieces):
    assert ScriptedRunner(*map(request, pieces), END).follow().ending is Ending.EXITED


@pytest.mark.slow
def test_a_time_out_while_the_grader_stood_still_is_not_the_programs(monkeypatch):
    answer, stalls = Mock.answer, [2.5]

    def stalling(mock, request):
        time.sleep(stalls.pop() if stalls else 0)
        return answer(mock, request)

    monkeypatch.setattr(Mock, "answer", stalling)
    source = (
        "import os, urllib.request\nurllib.request.urlopen(os.environ['TOOLS_URL'] + '/tickets')"
    )
    submission = Submission.of_source(Runtime.PYTHON, source)
    with Program(submission, ProcessSandbox(), Limits(seconds=2)) as program:
        assert (program.run(Scenario()).ending, stalls) == (Ending.EXITED, [])


def test_a_forged_file_outside_the_folder_never_reaches_the_trace():
    names = ["../up", "/etc/passwd", "a//b", "", "nul\0", "kept.txt"]
    files = ({"kind": "file", "name": name, "data": "x"} for name in names)
    assert ScriptedRunner(*files, END).follow().files == {"kept.txt": b"x"}
