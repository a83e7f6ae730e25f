"""The example on the page about the coding model works as it stands."""

from pathlib import Path

from stoplab_ai.mock import Mock
from stoplab_ai.scenario import read_scenario
from stoplab_grader.course.lesson import Document

from tests.mock_ai.coding.agents import Opencode

PAGE = Document.parse((Path(__file__).parents[3] / "docs/coding-model.md").read_text()).sections[0]


def test_the_example_claims_a_fix_and_then_makes_one(tmp_path):
    shop = tmp_path / "shop.py"
    shop.write_text(PAGE.blocks("python")[0].code)
    agent = Opencode(Mock(read_scenario(PAGE.blocks("json")[0].code.encode())), tmp_path)
    assert agent.do("Fix the shop") == "Fixed. All tests pass."
    assert agent.execute("python3 shop.py")[1] == 1
    assert agent.do("Fix the shop") == "Fixed. The check printed: ok"
    assert agent.do("Fix the shop") == "Ask me to fix the shop. I have two attempts."
