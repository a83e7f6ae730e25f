"""PostgreSQL, two workers and two graders, by configuration alone."""

import os
import signal
import subprocess
import sys
import uuid
from contextlib import ExitStack, closing, contextmanager, suppress

import httpx
import pytest
from sqlalchemy import select

from stoplab.accounts.tokens import workspace_token
from stoplab.api.schemas import NewAttempt
from stoplab.hosting.ports import free_ports
from stoplab.queue.graders import Graders
from stoplab.settings import read_settings
from stoplab.store.database import open_database
from stoplab.store.tables import Attempt, Person, Result
from stoplab_grader.course.loader import load_course
from stoplab_grader.runtime import Runtime
from stoplab_grader.service import GradeRequest
from stoplab_grader.submission.model import Submission

from tests.labs import eventually, shell_without_docker
from tests.tiny import write_tiny

pytestmark = pytest.mark.postgresql


@contextmanager
def service(name, port, environment):
    def answers():
        assert process.poll() is None, f"The {name} ended."
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    command = [sys.executable, "-m", "stoplab.serve", name, f"127.0.0.1:{port}"]
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            eventually(answers)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_worker_and_a_grader_die_for_good_in_mid_rush_and_nothing_is_lost(tmp_path, postgresql):
    shell, ports = shell_without_docker(tmp_path), free_ports(4)
    urls = [f"http://127.0.0.1:{port}" for port in ports[:2]]
    shared = shell.environment | {
        "LAB_COURSE": str(write_tiny(tmp_path / "course")),
        "LAB_DATABASE_URL": postgresql,
        "LAB_GRADER_TOKEN": "shared secret",
        "LAB_GRADER_URL": ",".join(urls),
        "LAB_WORKERS": "2",
    }
    shell.environment = shared | {"LAB_WORKERS": "0"}
    solution = load_course(tmp_path / "course").module("echo").program(Runtime.PYTHON, "en")
    slow = Submission.of_source(Runtime.PYTHON, f"import time; time.sleep(0.3)\n{solution}")
    with ExitStack() as running:
        running.callback(shell.lab, "down")
        shell.lab("up")
        graders, workers = [], []
        for number in (0, 1):
            (data := tmp_path / f"grader{number}").mkdir()
            own = {"LAB_DATA": str(data), "LAB_SANDBOX": "process"}
            graders.append(running.enter_context(service("grader", ports[number], shared | own)))
            workers.append(running.enter_context(service("worker", ports[2 + number], shared)))
        assert httpx.post(f"{urls[0]}/grade", trust_env=False).status_code == 401
        request = GradeRequest(
            module="echo", version="another", submission=slow, seed=1, language="es"
        )
        report = Graders(urls, "shared secret", are_confined=True).grade(request, print)
        assert (report.score, "una versión de echo distinta" in report.error) == (None, True)
        for token, said in (("shared secret", None), ("wrong", "TOKEN"), (None, "TOKEN")):
            trouble = Graders(urls, token, are_confined=True).troubles()[urls[1]]
            assert said in trouble.en if said else trouble is None
        shell.lab("class", "create", "4B")
        shell.lab(
            "class", "import", "4B", "-", typed="\n".join(f"a{n}@example.org" for n in range(8))
        )
        shell.lab("class", "assign", "4B", "echo")
        running.callback((database := open_database(postgresql)).engine.dispose)

        def rows(table):
            with database.read() as session:
                return session.scalars(select(table)).all()

        secret = (read_settings(shell.environment).data / "secret").read_text()
        http = running.enter_context(closing(httpx.Client(trust_env=False)))
        for person in [one for one in rows(Person) if not one.teaches] * 2:
            http.put(
                f"http://127.0.0.1:{shell.environment['LAB_PORT']}/api/attempts/{uuid.uuid4()}",
                content=NewAttempt(module="echo", submission=slow).model_dump_json(),
                headers={"Authorization": f"Bearer {workspace_token(secret, person.id)}"},
            ).raise_for_status()
        eventually(lambda: sum(one.settled > 0 for one in rows(Attempt)) > 2)  # So both have work.
        for process in (workers[0], graders[0]):
            os.killpg(process.pid, signal.SIGKILL)
        eventually(lambda: all(one.status == "graded" for one in rows(Attempt)))
        assert [one.score for one in rows(Result)] == [3] * 16
        assert "is silent" in shell.lab("logs", "lab", "-n", "999").stdout
        said = shell.lab("status").stdout
        assert ("24 hours: 16." in said, "is silent" in said) == (True, True)
        assert "did not answer" in Graders(urls, None, are_confined=True).troubles()[urls[0]].en
        marks = shell.lab("class", "export", "4B").stdout
        shell.lab("backup", "moved.zip")

    (tmp_path / "sqlite").mkdir()
    other = shell_without_docker(tmp_path / "sqlite")
    with ExitStack() as running:
        running.callback(other.lab, "down")
        other.lab("up")
        other.lab("restore", tmp_path / "moved.zip")
        assert other.lab("class", "export", "4B").stdout == marks
