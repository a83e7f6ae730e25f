"""The examples of the mock's page work as they stand."""

import sys
from pathlib import Path

from stoplab_ai.mock import Mock
from stoplab_ai.scenario import read_scenario
from stoplab_grader.course.lesson import Document

from tests.asking import CHAT, result, said, send, user
from tests.labs import shell_without_docker

PAGE = Document.parse((Path(__file__).parents[2] / "docs/mock-ai.md").read_text()).sections[0]


def test_the_scenario_file():
    mock = Mock(read_scenario(PAGE.blocks("json")[0].code.encode()))
    assert send(CHAT, {"messages": [user()]}, mock).status == 429
    asks = said(user(), mock=mock)["message"]
    answer = said(user(), asks, result(asks["tool_calls"][0]["id"], "Fog"), mock=mock)
    assert answer["message"]["content"] == "The tool said: Fog"


def test_the_test(url, tmp_path):
    example = PAGE.blocks("python")[0].code.replace("http://127.0.0.1:4000", url)
    (tmp_path / "test_example.py").write_text(example)
    ran = shell_without_docker(tmp_path).run(sys.executable, "-m", "pytest", "-q")
    assert "1 passed" in ran.stdout
