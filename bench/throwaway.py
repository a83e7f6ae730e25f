"""A lab on Docker for one measurement, with a class in it. It touches no lab of yours."""

import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from stoplab.accounts.tokens import workspace_token
from stoplab.api.schemas import AttemptView, NewAttempt
from stoplab.bundle import course_folder
from stoplab.hosting.ports import free_ports
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.runtime import Runtime
from stoplab_grader.service import GradeRequest
from stoplab_grader.submission.model import Submission

MODULE = "plan-and-stop"
_PEOPLE = """
import json, sqlite3
people = sqlite3.connect('/data/lab.sqlite').execute("select id from people where role = 'learner'")
print(json.dumps([open('/data/secret').read(), [row[0] for row in people]]))
"""


def docker(*words: str) -> str:
    return subprocess.run(["docker", *words], capture_output=True, text=True, check=True).stdout


def solution(steps: int | None = None) -> Submission:
    source = load_course(course_folder()).module(MODULE).program(Runtime.PYTHON, Language.EN, steps)
    return Submission.of_source(Runtime.PYTHON, source)


def request_for(submission: Submission) -> GradeRequest:
    version = load_course(course_folder()).module(MODULE).version
    return GradeRequest(
        module=MODULE, version=version, submission=submission, seed=1, language=Language.EN
    )


def new_name() -> str:
    return f"stoplab-bench-{uuid.uuid4().hex[:8]}"


@dataclass(frozen=True)
class Throwaway:
    name: str
    environment: Mapping[str, str]
    http: httpx.Client
    offered: set[str] = field(default_factory=set)
    """The id of every attempt that was sent, even if the answer was lost."""
    other_graders: list[str] = field(default_factory=list)
    _as_owner: dict[str, str] = field(default_factory=lambda: {"Accept": "application/json"})

    def lab(self, *words: str, typed: str = "") -> str:
        command = [str(Path(sys.executable).with_name("lab")), *words]
        return subprocess.check_output(command, env=self.environment, input=typed, text=True)

    def as_owner(self, method: str, path: str) -> httpx.Response:
        """Call the lab with the owner's key, which is new at each start."""
        answer = self.http.request(method, path, headers=self._as_owner, timeout=None)
        if answer.status_code == httpx.codes.UNAUTHORIZED:
            key = docker("exec", self.container("lab"), "cat", "/tmp/key").strip()
            self._as_owner.update(_bearer(key))
            answer = self.http.request(method, path, headers=self._as_owner, timeout=None)
        return answer.raise_for_status()

    def container(self, service: str) -> str:
        labels = (f"stoplab.installation={self.name}", f"com.docker.compose.service={service}")
        return docker("ps", "-aq", *(f"--filter=label={label}" for label in labels)).strip()

    def grader(self) -> str:
        """Return the container of a grader that the lab uses."""
        return self.other_graders[0] if self.other_graders else self.container("grader")

    def sandboxes(self) -> list[str]:
        return docker("ps", "-aq", f"--filter=label=stoplab.sandbox.owner={self.name}").split()

    def workspaces(self) -> list[str]:
        return docker("ps", "-q", f"--filter=label=stoplab.workspace={self.name}").split()

    def enrol(self, count: int, *modules: str) -> list[str]:
        """Make a class, and return the token of each learner's workspace."""
        self.lab("class", "create", "Bench")
        roster = "\n".join(f"learner{number}@example.org" for number in range(count))
        self.lab("class", "import", "Bench", "-", typed=roster)
        for module in modules or [MODULE]:
            self.lab("class", "assign", "Bench", module)
        inside = ("exec", "-u", "node", self.container("lab"), "python", "-c", _PEOPLE)
        secret, people = json.loads(docker(*inside))
        return [workspace_token(secret, person) for person in people]

    def send(self, token: str, submission: Submission, module: str = MODULE) -> str | None:
        """Send an attempt as `lab check` does, and return its path if it was acknowledged."""
        path = f"/api/attempts/{(attempt_id := uuid.uuid4())}"
        new = NewAttempt(module=module, submission=submission)
        self.offered.add(attempt_id.hex)
        with suppress(httpx.TransportError):
            answer = self.http.put(path, content=new.model_dump_json(), headers=_bearer(token))
            if answer.status_code == 202:
                return path
        return None

    def marked(self, token: str, path: str, patience: float = 900) -> int:
        """Wait for an attempt's score."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            with suppress(httpx.HTTPError):
                answer = self.http.get(f"{path}?wait", headers=_bearer(token)).raise_for_status()
                if not (report := AttemptView.model_validate_json(answer.content).report):
                    continue
                if report.score is not None:
                    return report.score
            time.sleep(0.5)
        raise TimeoutError(f"{path} was never marked")


@contextmanager
def throwaway(**variables: str) -> Iterator[Throwaway]:
    name, port = new_name(), free_ports(1)[0]
    kept = {k: v for k, v in os.environ.items() if k == "LAB_BASE_IMAGE" or k[:4] != "LAB_"}
    with (
        tempfile.TemporaryDirectory() as data,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            timeout=120,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
            trust_env=False,
        ) as http,
    ):
        own = {"LAB_NAME": name, "LAB_PORT": str(port), "LAB_LANG": "en", "XDG_DATA_HOME": data}
        own["LAB_OPENCODE"] = "no"
        lab = Throwaway(name, kept | own | variables, http)
        try:
            lab.lab("up")
            yield lab
        finally:
            lab.lab("down")
            for volume in docker("volume", "ls", "-q", f"--filter=name=^{name}-").split():
                docker("volume", "rm", volume)


def _bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}
