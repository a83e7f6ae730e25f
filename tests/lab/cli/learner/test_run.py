"""`lab run` tells the lab where a program crashed."""

import pytest

from tests.labs import lab_ai

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("file", "places"),
    [
        ("echo/agent.py", [{"file": "agent.py", "line": 2}]),
        ("echo/drafts/agent.py", [{"file": "drafts/agent.py", "line": 2}]),
        ("elsewhere/agent.py", []),
    ],
)
def test_a_crash_is_placed_from_the_modules_folder(
    in_workspace, school, tmp_path, monkeypatch, file, places
):
    path = school.settings.project / file
    path.parent.mkdir(parents=True)
    path.write_text("print()\n1 / 0\n")
    with lab_ai(tmp_path) as url:
        monkeypatch.setenv("AI_URL", url)
        in_workspace("run", "echo", path, status=1)
    assert school.workspace("owner").get("/api/modules/echo/run").json["places"] == places
