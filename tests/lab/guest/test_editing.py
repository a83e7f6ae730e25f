"""The file list, the editor and the check work beside whatever a program has left."""

import json
import subprocess

import pytest

from stoplab.guest.rpc import answer

from tests import odd_trees
from tests.odd_trees import WORK

AGENT = "plan-and-stop/agent.py"


@pytest.fixture
def ask(tmp_path):
    def asking(method, **arguments):
        return json.loads(answer(asking.top, json.dumps({"method": method, **arguments}).encode()))

    asking.top = odd_trees.work(tmp_path / "project")
    yield asking
    subprocess.run(["rm", "-rf", asking.top], check=True)


@pytest.mark.parametrize("place", [".", "plan-and-stop"])
@pytest.mark.parametrize("mess", ["deep", "many", "sparse", "special", "names", "locked"])
def test_the_work_is_listed_saved_and_sent(ask, place, mess):
    getattr(odd_trees, mess)(ask.top / place, *([5100] if mess == "many" else []))
    seen = ask("look", module="plan-and-stop", path=AGENT, watched=[])["result"]
    assert set(WORK) <= set(seen["files"])
    assert (seen["text"], seen["program"], seen["fault"]) == (WORK[AGENT], AGENT, None)
    assert (
        "clash"
        not in ask("save", path=AGENT, text="2", base=seen["versions"][AGENT], keep=None)["result"]
    )
    sending = {"program": "agent.py", "named": None, "others": [], "language": "en"}
    sent = ask("submission", module="plan-and-stop", **sending)
    assert "result" in sent, sent
    assert sent["result"]["submission"]["files"]["agent.py"] == "Mg=="


@pytest.mark.parametrize("path", ["pipe", "socket", "loop/a.py", "up/a.py", "n" * 300])
def test_what_is_no_file_is_refused_with_a_reason(ask, path):
    odd_trees.special(ask.top)
    assert ask("look", module="plan-and-stop", path=path, watched=[path])["result"]["text"] == ""
    assert "name" in ask("save", path=path, text="", base="", keep=None)["error"]["en"]
