"""Real clients finish a loop of two chained tools, with only the base URL and the key set."""

import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parents[1] / "programs" / "frameworks"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("client", "loops"),
    [("openai", 1), ("openai_agents", 2), ("pydantic_ai", 6), ("langchain", 3), ("smolagents", 2)],
)
def test_a_client_finishes_a_tool_loop(http, url, client, loops):
    http.post("/reset")
    ran = subprocess.run(
        [sys.executable, PROGRAMS / f"with_{client}.py"],
        env={"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "lab"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    answers = ["Here is what I found: Lima; Foggy at 17 degrees"] * loops
    assert ran.stdout.splitlines() == answers, ran.stderr
    assert [call["status"] for call in http.get("/journal").json()["calls"]] == [200] * 3 * loops
