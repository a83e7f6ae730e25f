import io
import os
import sys
import threading
from subprocess import CompletedProcess

import pytest
from werkzeug.serving import make_server

from stoplab.accounts.tokens import workspace_token
from stoplab.cli.main import main
from stoplab.store.tables import OWNER

from tests.school import KEY, SECRET


@pytest.fixture
def lab(tmp_path, monkeypatch, capsys):
    """Run `lab` in this process, which is far quicker than starting it. No lab is running."""
    for name in [name for name in os.environ if name.startswith("LAB_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LAB_LANG", "en")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine.sock")
    monkeypatch.chdir(tmp_path)
    # It would change pytest's own signal handlers, streams and garbage collector.
    monkeypatch.setattr("stoplab.cli.main._prepare_process", lambda language: None)

    def run(*words, status=0, typed=""):
        monkeypatch.setattr(sys, "argv", ["lab", *map(str, words)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode()), "utf-8"))
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        stdout, stderr = capsys.readouterr()
        assert (ended.value.code or 0) == status, stdout + stderr
        return CompletedProcess(words, status, stdout, stderr)

    return run


@pytest.fixture
def url(school):
    """Serve `school` on a free port. In place of a queue, each attempt gets `school.score`."""

    def app(environment, start_response):
        for attempt in school.waiting():
            school.mark(attempt, school.score)
        return school.app(environment, start_response)

    server = make_server("127.0.0.1", 0, app)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()
    thread.join()


@pytest.fixture
def on_host(lab, url, monkeypatch):
    """`lab`, as the owner types it on the machine that runs `school`."""
    monkeypatch.setattr("stoplab.hosting.admin_client._find", lambda settings: (url, KEY))
    return lab


@pytest.fixture
def in_workspace(lab, url, monkeypatch):
    """`lab`, as the owner types it in their workspace of `school`."""
    monkeypatch.setenv("LAB_URL", url)
    monkeypatch.setenv("LAB_TOKEN", workspace_token(SECRET, OWNER))
    return lab
