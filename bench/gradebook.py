"""Times the gradebook and its exports at 100 and 1,000 learners, with 5 attempts per module."""

import gc
import tempfile
import time
import tracemalloc
from pathlib import Path

from flask.testing import FlaskClient
from sqlalchemy import insert, select

from stoplab.bundle import course_folder
from stoplab.classroom import linked_attempts
from stoplab.settings import read_settings
from stoplab.store.base import new_id
from stoplab.store.class_tables import AssignmentAttempt, Member
from stoplab.store.database import open_database
from stoplab.store.tables import Attempt, Result
from stoplab.web.app import create_app
from stoplab.web.context import Lab
from stoplab.workspaces.local import FolderWorkspace
from stoplab.workspaces.service import Workspaces
from stoplab.workspaces.terminals import Terminals
from stoplab_grader.course.loader import load_course

PAGES = {"Gradebook": "", "CSV": "/marks?kind=csv", "xlsx": "/marks?kind=xlsx"}


def class_of(size: int, folder: Path) -> tuple[FlaskClient, str]:
    settings, course = read_settings({"LAB_DATA": str(folder)}), load_course(course_folder())
    database = open_database(folder / "lab.sqlite")
    workspaces = Workspaces(FolderWorkspace(settings), None, folder)
    lab = Lab(
        settings, lambda: course, database, workspaces, Terminals(workspaces), "secret", "key"
    )
    client = create_app(lab).test_client()
    client.environ_base |= {"HTTP_AUTHORIZATION": "Bearer key", "HTTP_ACCEPT": "application/json"}
    path = "/classes/" + client.post("/classes", data={"name": "A", "zone": "UTC"}).get_json()["id"]
    roster = "\n".join(f"learner{number}@example.org" for number in range(size))
    client.post(f"{path}/roster", data={"lines": roster})
    for module in course.modules[:7]:
        terms = {"module": module.id, "due": "2026-01-01", "penalty": "1"}
        client.post(f"{path}/assignments", data=terms)
        same = {
            "module": module.id,
            "entry": "a.py",
            "runtime": "python",
            "language": "en",
            "seed": 1,
            "status": "graded",
        }
        assignment = client.get(f"{path}/assignments").get_json()["assignments"][-1]["id"]
        steps = [(step, 1, 2) for step in module.steps]
        result = {"number": 1, "version": module.version, "steps": steps, "report": " " * 4000}
        result |= {"score": len(steps), "max_score": 2 * len(steps), "steps_passed": 0}
        link = {"assignment_id": assignment, "is_made_for_it": True, "result_number": 1}
        with database.begin() as session:
            people = list(session.scalars(select(Member.person_id))) * 5
            rows = [{"id": new_id(), "person_id": person, **same} for person in people]
            session.execute(insert(Attempt), rows)
            for table, row in ((Result, result), (AssignmentAttempt, link)):
                session.execute(insert(table), [{"attempt_id": a["id"], **row} for a in rows])
    return client, path


def measure(client: FlaskClient, path: str) -> tuple[float, float]:
    """Return the best of five times in seconds, and the peak MiB, with no mark remembered."""

    def seconds() -> float:
        linked_attempts.remembered.clear()
        began = time.perf_counter()
        with client.get(path) as answer:
            assert answer.status_code == 200
        return time.perf_counter() - began

    best = min(seconds() for _ in range(5))
    tracemalloc.start()
    seconds()
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return best, peak


def main() -> None:
    gc.freeze()  # As the lab service does.
    gc.set_threshold(50_000)
    for size in (100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            client, path = class_of(size, Path(folder))
            for name, page in PAGES.items():
                print(
                    "{} at {}: {:.2f} s, {:.1f} MiB".format(
                        name, size, *measure(client, path + page)
                    )
                )


if __name__ == "__main__":
    main()
