import pytest

from stoplab_ai import mock_store
from stoplab_ai.exchange import ApiError
from stoplab_ai.scenario import Scenario


def test_the_least_recently_used_scenario_is_dropped_but_never_one_from_a_file():
    scenarios = mock_store.MockStore({"file": Scenario()})
    used, idle = scenarios.add(Scenario()), scenarios.add(Scenario())
    for _count in range(mock_store.MAX_MOCKS - 1):
        scenarios.get(used)
        scenarios.add(Scenario())
    assert scenarios.get("file")
    assert scenarios.get(used)
    with pytest.raises(ApiError, match="was dropped"):
        scenarios.get(idle)
