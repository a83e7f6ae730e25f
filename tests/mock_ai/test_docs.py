"""The examples on the pages about the mock and its tools work as they stand."""

from pathlib import Path

from stoplab_ai.mock import Mock
from stoplab_ai.scenario import read_scenario
from stoplab_grader.course.lesson import Document

from tests.asking import CHAT, result, said, send, user

DOCS = Path(__file__).parents[2] / "docs"


def example(page, language):
    return Document.parse((DOCS / page).read_text()).sections[0].blocks(language)[0].code


def test_the_scenario_file():
    mock = Mock(read_scenario(example("mock-ai.md", "json").encode()))
    assert send(CHAT, {"messages": [user()]}, mock).status == 429
    asks = said(user(), mock=mock)["message"]
    answer = said(user(), asks, result(asks["tool_calls"][0]["id"], "Fog"), mock=mock)
    assert answer["message"]["content"] == "The tool said: Fog"


def test_the_example_test(url):
    code, names = example("mock-ai.md", "python").replace("http://127.0.0.1:4000", url), {}
    exec(code, names)
    names["test_a_rate_limit_is_waited_out"]()


def test_the_world():
    mock = Mock(read_scenario(example("tools.md", "json").encode()))
    refund = {"order": 1, "cents": 500}
    assert [send("/tools/refunds", refund, mock).status for _try in range(2)] == [504, 200]
    assert len(mock.toolbox.state().refunds) == 2
