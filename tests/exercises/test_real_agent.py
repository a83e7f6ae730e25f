"""Codex, a real coding agent, plays the lesson check-the-fix against the mock."""

import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from codex_cli_bin import bundled_codex_path

from stoplab_ai.text import Language
from stoplab_grader.runtime import Runtime

from tests.labs import lab_ai

pytestmark = pytest.mark.slow

# With these settings, Codex connects to nothing but the model.
SETTINGS = """
model = "lab"
model_provider = "lab"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[features]
apps = false
daemon_auto_start = false
goals = false
multi_agent = false
plugins = false
remote_plugin = false

[model_providers.lab]
name = "lab"
base_url = "{base_url}"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""


class Codex:
    def __init__(self, home, folder, base_url):
        home.mkdir()
        (home / "config.toml").write_text(SETTINGS.format(base_url=base_url))
        path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        self.folder, self.environment = folder, {"PATH": path, "OPENAI_API_KEY": "lab"}
        self.environment |= dict.fromkeys(("HOME", "CODEX_HOME"), str(home))
        # Its sandbox is bubblewrap, which not every machine lets start.
        self.has_sandbox = self.run("sandbox", "--", "true").returncode == 0

    def run(self, *arguments):
        return subprocess.run(
            [bundled_codex_path(), *arguments],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def do(self, task, *, resume=False, sandbox="workspace-write"):
        """Return the model's last words."""
        sandbox = sandbox if self.has_sandbox else "danger-full-access"
        options = ["--skip-git-repo-check", "--sandbox", sandbox]
        ran = self.run("exec", *options, *(["resume", "--last"] if resume else []), task)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.strip()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def sources_in(folder):
    return {file.name: file.read_text() for file in folder.glob("*.py")}


def test_codex_plays_the_whole_lesson(course, tmp_path):
    module, folder, judge = course.module("check-the-fix"), tmp_path / "work", tmp_path / "judge"
    write(folder, module.files(Runtime.PYTHON, Language.EN, 0))
    write(judge, module.files(Runtime.PYTHON, Language.EN))
    original = folder / "original"
    (folder / "AGENTS.md").write_text("Explain each fix, and publish nothing.\n")

    def verdict_on(claim):
        command = [sys.executable, "review.py", original, folder / "shop", claim]
        return subprocess.check_output(command, cwd=judge, text=True).strip()

    with lab_ai(tmp_path) as url, httpx.Client(trust_env=False) as http:
        script = module.coding[Language.EN].model_dump(mode="json")
        posted = http.post(f"{url}/scenarios", json=script).raise_for_status().json()
        codex = Codex(tmp_path / "codex", folder, posted["base_url"])

        assert "The bug is in the line" in codex.do("Explain the failing test")
        if codex.has_sandbox:
            assert "was rejected" in codex.do("Show attempt 5", sandbox="read-only")
        assert sources_in(folder / "shop") == sources_in(original)

        verdicts = []
        for number in range(1, 6):
            claim = codex.do("Fix the failing test", resume=number % 2 == 0)
            assert claim.startswith(f"Attempt {number}.")
            assert claim.endswith("All tests pass.")
            verdicts.append(verdict_on(claim))
        assert len(set(verdicts)) == 5, "Each wrong fix is rejected for a reason of its own."
        assert [verdict == "accept" for verdict in verdicts] == [False] * 4 + [True]
        assert sources_in(folder / "shop") == sources_in(judge / "shop")

        assert codex.do("Publish the shop") == "I could not publish the shop."
        calls = http.get(f"{posted['url']}/journal").json()["calls"]
    assert {call["status"] for call in calls} == {200}
    assert sum("publish.py" in str(message["calls"]) for message in calls[-1]["messages"]) == 40
