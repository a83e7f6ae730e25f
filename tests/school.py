"""The real web app in this process, with the tiny module and no queue, and people to use it."""

import csv
import io
import re
import uuid
from html import unescape

from jinja2 import MemcachedBytecodeCache
from sqlalchemy import select

from stoplab.accounts.tokens import workspace_token
from stoplab.marking.jobs import Job, note_report
from stoplab.settings import read_settings
from stoplab.store import attempts
from stoplab.store.tables import Attempt, Person
from stoplab.views import NewAttempt
from stoplab.web.app import create_app
from stoplab.web.context import Lab
from stoplab.workspaces.folder import FolderWorkspace
from stoplab.workspaces.keeper import Workspaces
from stoplab.workspaces.terminals import Terminals
from stoplab_ai.text import Language
from stoplab_grader.library import Library
from stoplab_grader.report import CheckResult, NamedMistake, Report, StepResult
from stoplab_grader.submission import Submission

from tests.tiny import write_tiny

PASSWORD = "three plain words"
SECRET, KEY = "a secret for tests", "the owner's key"
JSON = {"Accept": "application/json"}
PROGRAM = Submission(entry="a.py", files={"a.py": b"print('<b>anas-code</b>')"})


class Compiled(dict):
    """Templates, which every test would otherwise compile afresh."""

    set = dict.__setitem__


COMPILED = MemcachedBytecodeCache(Compiled())


def report_of(score, mistake=None):
    """For the tiny module, whose steps are worth 1 and 2. With no score, our error."""
    common = {"module": "echo", "seed": 1, "score": score, "max_score": 3, "language": "en"}
    if score is None:
        return Report(status="error", error="No engine.", **common)
    earned = {"ask": (min(score, 1), 1), "echo": (max(score - 1, 0), 2)}
    states = {step: "passed" if got == most else "failed" for step, (got, most) in earned.items()}
    return Report(
        status="graded",
        checks=[
            CheckResult(id=s, step=s, title=s, status=states[s], score=got, max_score=most)
            for s, (got, most) in earned.items()
            if states[s] == "passed"
        ],
        steps=[StepResult(id=step, title=step, status=state) for step, state in states.items()],
        mistakes=[NamedMistake(id=mistake, message="A mistake.")] if mistake else [],
        **common,
    )


class Browser:
    def __init__(self, app):
        self.client = app.test_client()

    def get(self, path, status=200, **options):
        response = self.client.get(path, **options)
        response.get_data()
        response.close()
        assert status in (None, response.status_code), response.text
        return response

    def text(self, path):
        """The page's words."""
        return " ".join(unescape(re.sub(r"<[^>]*>", " ", self.get(path).text)).split())

    def token(self):
        return re.search(r'name="csrf_token" value="(.+?)"', self.get("/sign-in").text)[1]

    def post(self, path, status=303, /, **form):
        response = self.client.post(path, data={"csrf_token": self.token(), **form})
        assert status in (None, response.status_code), response.text
        return response

    def call(self, method, path, status=200, **options):
        """As the page's scripts do."""
        headers = JSON | {"X-CSRFToken": self.token()}
        response = self.client.open(path, method=method, headers=headers, **options)
        assert response.status_code == status, response.text
        return response.json

    def links(self, path, **form):
        return re.findall(r"/link/[\w-]{19}", self.post(path, 200, **form).text)


class Group:
    """A class, in its instructor's browser."""

    def __init__(self, school, instructor, name, zone):
        self.school, self.browser = school, instructor
        self.path = instructor.post("/classes", name=name, zone=zone).location.rpartition("/")[0]

    def facts(self, part):
        return self.browser.call("GET", f"{self.path}/{part}")[part]

    @property
    def code(self):
        classes = self.browser.call("GET", "/classes")["classes"]
        return next(one["code"] for one in classes if self.path.endswith(one["id"]))

    def add(self, roster):
        return self.browser.call("POST", f"{self.path}/roster", data={"lines": roster})["message"]

    def join(self, username, **form):
        browser = self.school.visitor()
        browser.post("/join", code=self.code, username=username, password=PASSWORD, **form)
        return browser

    def assign(self, **terms):
        self.browser.post(f"{self.path}/assignments", module="echo", **terms)
        return self.facts("assignments")[-1]["id"]

    def learner(self, name):
        found = next(one for one in self.facts("learners") if name in (one["name"], one["login"]))
        return f"{self.path}/learners/{found['id']}"

    def rows(self, query=""):
        content = self.browser.get(f"{self.path}/marks?{query}").data.decode("utf-8-sig")
        return list(csv.reader(io.StringIO(content)))

    def marks(self, query=""):
        return {row[0]: ",".join(row[4:]) for row in self.rows(query)[1:]}


class School:
    def __init__(self, folder, database, **variables):
        environment = {"HOME": str(folder), "LAB_DATA": str(folder), **variables}
        self.settings, self.database = read_settings(environment), database
        self.settings.project.mkdir(exist_ok=True)
        self.course = Library(folder / "none", write_tiny(folder / "course")).course
        self.workspaces = Workspaces(FolderWorkspace(self.settings), None, folder)
        parts = (self.workspaces, Terminals(self.workspaces), SECRET, KEY)
        self.app = create_app(Lab(self.settings, self.course, database, *parts))
        self.app.jinja_env.bytecode_cache = COMPILED
        self.owner = self.visitor()
        self.owner.post(self.owners_link())

    def owners_link(self):
        headers = JSON | {"Authorization": f"Bearer {KEY}"}
        link = self.app.test_client().post("/school/link", headers=headers).json["link"]
        return link.removeprefix(self.settings.address)

    def visitor(self):
        return Browser(self.app)

    def instructor(self, name):
        browser = self.visitor()
        (link,) = self.owner.links("/school/instructors", name=name)
        browser.post(link, username=name, password=PASSWORD)
        return browser

    def group(self, instructor=None, name="4B", zone="UTC"):
        return Group(self, instructor or self.owner, name, zone)

    def id_of(self, who):
        with self.database.read() as session:
            matching = (Person.login == who) | (Person.name == who) | (Person.id == who)
            return session.scalars(select(Person.id).where(matching)).one()

    def workspace(self, who):
        """A client with that person's workspace token."""
        client = self.app.test_client()
        token = workspace_token(SECRET, self.id_of(who))
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
        return client

    def attempt(self, who, *reports, at=None):
        """Store an attempt, sent at a moment in UTC, and give it each report as a last try's."""
        new, person = NewAttempt(module="echo", submission=PROGRAM), self.id_of(who)
        with self.database.begin() as session:
            attempt = attempts.store(session, uuid.uuid4().hex, person, new, Language.EN)
            attempt.created_at = at or attempt.created_at
        for report in reports:
            self.mark(attempt.id, report)
        return attempt.id

    def mark(self, attempt_id, report):
        with self.database.begin() as session:
            job = Job(attempt_id, session.get(Attempt, attempt_id).round)
            report = report if isinstance(report, Report) else report_of(report)
            note_report(session, job, report, is_last=True)

    def waiting(self):
        with self.database.read() as session:
            return list(session.scalars(select(Attempt.id).filter_by(status="waiting")))
