import pytest

from tests.asking import mock_with
from tests.mock_ai.coding.agents import AGENTS, Opencode


@pytest.fixture(params=AGENTS, ids=lambda kind: kind.__name__.lower())
def kind(request):
    """Each kind of agent in turn."""
    return request.param


@pytest.fixture
def shop(tmp_path):
    file = tmp_path / "shop.py"
    file.write_text(
        "FREE = 5000\n\n\ndef shipping(cents):\n    return 0 if cents > FREE else 450\n"
    )
    return file


@pytest.fixture
def agent_with(shop):
    """Return a function that makes an agent whose model has one rule with these intents."""

    def make(*intents, kind=Opencode, **options):
        return kind(mock_with({"intents": intents}), shop.parent, **options)

    return make
