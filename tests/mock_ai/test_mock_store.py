import pytest

from stoplab_ai.exchange import ApiError
from stoplab_ai.mock_store import ABANDONED_SECONDS, MAX_MOCKS, MockStore
from stoplab_ai.scenario import Scenario
from stoplab_ai.service import create_app

from tests.asking import CHAT, RESPONSES, client_for, user


def test_the_least_recently_used_scenario_is_dropped_but_never_one_from_a_file():
    scenarios = MockStore({"file": Scenario()})
    used, idle = scenarios.add(Scenario(), "ana"), scenarios.add(Scenario(), "ana")
    for _count in range(MAX_MOCKS - 1):
        scenarios.get(used)
        scenarios.add(Scenario(), "ana")
    assert scenarios.get("file")
    assert scenarios.get(used)
    with pytest.raises(ApiError, match="was dropped"):
        scenarios.get(idle)


def test_abandoned_scenarios_make_room_before_anyone_loses_one_in_use():
    now = [0.0]
    scenarios = MockStore({}, lambda: now[0])
    for number in range(MAX_MOCKS):
        scenarios.add(Scenario(), f"gone-{number}")
    now[0] += ABANDONED_SECONDS + 1
    names = [scenarios.add(Scenario(), "ana") for _count in range(10)]
    assert all(map(scenarios.get, names))


def test_a_careless_learner_pushes_out_only_their_own_things():
    app = create_app()
    ana, careless = client_for(app), client_for(app)
    ana.headers["x-stoplab-workspace"], careless.headers["x-stoplab-workspace"] = "ana", "bo"
    scenarios = [ana.post("/scenarios", json={}).json()["id"] for _count in range(3)]
    talk = ana.post("/v1/conversations").json()["id"]
    response = ana.post(RESPONSES, json={"model": "lab", "input": "Hi"}).json()["id"]
    own = [careless.post("/scenarios", json={}).json()["id"] for _count in range(MAX_MOCKS)]
    for _count in range(4):
        careless.post("/v1/conversations", json={"items": [user("x" * 900_000)]})
        careless.post(RESPONSES, json={"model": "lab", "input": [user("x" * 900_000), user()]})
    paths = [f"/v1/conversations/{talk}", f"{RESPONSES}/{response}"]
    paths += [f"/scenarios/{name}/journal" for name in scenarios]
    assert [ana.get(path).status_code for path in paths] == [200] * 5
    assert careless.get(f"/scenarios/{own[0]}/journal").status_code == 404
    assert careless.delete(paths[0]).status_code == 404


def test_a_caller_who_names_many_workspaces_keeps_nobody_elses_journal_out():
    app = create_app()
    ana, other = client_for(app), client_for(app, "127.0.0.2")
    ana.post(CHAT, json={"model": "lab", "messages": [user()]})
    for number in range(MAX_MOCKS):
        other.get("/v1/models", headers={"x-stoplab-workspace": str(number)})
    assert len(ana.get("/journal").json()["calls"]) == 1
