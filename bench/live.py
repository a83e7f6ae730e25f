"""Times the live page with 60 learners at work, with a year's attempts and with a tenth of them.

    python -m bench.live [--learners 300] [--attempts 60000] [--classes 5] [--looks 60]

The lesson is the hardest one: everyone has worked on its module before, and nobody has finished it.
It fails if 19 looks in 20 do not take under 0.3 s, or if the year adds a quarter to their median.
"""

import argparse
import gc
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from threading import Event, Thread

from flask import Flask
from flask.testing import FlaskClient
from sqlalchemy import delete, select

from stoplab.accounts.sign_ins import sign_in
from stoplab.accounts.tokens import workspace_token
from stoplab.api.schemas import NewAttempt
from stoplab.bundle import course_folder
from stoplab.classroom.hands import raise_hand
from stoplab.classroom.members import members_of
from stoplab.classroom.module_access import ModuleAccess
from stoplab.learning.progress import submit
from stoplab.settings import read_settings
from stoplab.store.base import new_id, now
from stoplab.store.class_tables import Class
from stoplab.store.database import Database, open_database
from stoplab.store.tables import Attempt, Result
from stoplab.web.access import SIGN_IN
from stoplab.web.app import create_app
from stoplab.web.context import Lab
from stoplab.workspaces.local import FolderWorkspace
from stoplab.workspaces.service import Workspaces
from stoplab.workspaces.terminals import Terminals
from stoplab_ai.text import Language
from stoplab_grader.course.loader import Course, load_course
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission

from bench.throwaway import MODULE
from bench.year_data import Marked, marked_programs, write_database

MOST_SECONDS, MOST_TIMES = 0.3, 1.25
CHECKS_TODAY, BEAT_SECONDS = 10, 10
CRASH = {
    "trace": {"events": [], "exit_code": 1},
    "diagnosis": {"advice": {"en": "x", "es": "x"}, "traceback": "NameError: x"},
}


def begin_lesson(
    database: Database, course: Course, programs: Sequence[Marked]
) -> tuple[str, dict[str, str]]:
    """Give the first class today's checks and hands. Return its id, and its learners' sign-ins."""
    chance, steps = random.Random(1), len(course.module(MODULE).steps)
    unfinished = [one for one in programs if one.result["steps_passed"] != steps]
    with database.begin() as session:
        passing = select(Result.attempt_id).filter_by(steps_passed=steps)
        session.execute(delete(Attempt).where(Attempt.module == MODULE, Attempt.id.in_(passing)))
        class_id = session.scalars(select(Class.id).order_by(Class.created_at).limit(1)).one()
        people = [member.person for member in members_of(session, class_id)]
        for person in people:
            for number in range(CHECKS_TODAY, 0, -1):
                program, at = chance.choice(unfinished), now() - timedelta(minutes=3 * number)
                submission = Submission.of_source(Runtime.PYTHON, program.source)
                new = NewAttempt(module=MODULE, submission=submission)
                module_access = ModuleAccess(session, person, course, at)
                attempt = submit(module_access, new_id(), new, Language.EN)
                session.add(result := Result(attempt_id=attempt.id, number=1, **program.result))
                attempt.status, attempt.most_steps_passed = "graded", result.steps_passed
        for person in people[::10]:
            raise_hand(session, person.id, MODULE)
        return class_id, {one.id: sign_in(session, one.id, timedelta(hours=1)) for one in people}


def open_pages(app: Flask, sign_ins: Mapping[str, str]) -> list[FlaskClient]:
    """Return each learner's browser, once every fifth has run a crashing program."""
    browsers = []
    for number, (person, token) in enumerate(sign_ins.items()):
        with (browser := app.test_client()).session_transaction() as cookie:
            cookie[SIGN_IN] = token
        browsers.append(browser)
        headers = {"Authorization": f"Bearer {workspace_token('secret', person)}"}
        for _run in range(3 * (number % 5 == 0)):
            ran = browser.put(f"/api/modules/{MODULE}/run", json=CRASH, headers=headers)
            assert ran.status_code == 200, ran.text
    return browsers


def seconds_of(client: FlaskClient, path: str) -> float:
    began = time.perf_counter()
    answer = client.get(path)
    assert answer.status_code == 200, answer.text
    return time.perf_counter() - began


def measure(
    programs: Mapping[str, Sequence[Marked]], options: argparse.Namespace, attempts: int
) -> tuple[float, float]:
    """Return the median and the 95th percentile of a look, while the learners' pages beat."""
    course = load_course(course_folder())
    with tempfile.TemporaryDirectory() as name:
        path, settings = Path(name, "lab.sqlite"), read_settings({"LAB_DATA": name})
        write_database(path, programs, options.classes, options.learners, attempts)
        with closing(open_database(path)) as database:
            class_id, sign_ins = begin_lesson(database, course, programs[MODULE])
            workspaces = Workspaces(FolderWorkspace(settings), None, Path(name))
            parts = (database, workspaces, Terminals(workspaces), "secret", "key")
            app = create_app(Lab(settings, lambda: course, *parts))
            browsers, ended, beats = open_pages(app, sign_ins), Event(), list[float]()
            teacher, page = app.test_client(), f"/classes/{class_id}/live"
            teacher.environ_base["HTTP_AUTHORIZATION"] = "Bearer key"
            assert teacher.get(page).text.count('class="tile working') == len(browsers)

            def beat() -> None:
                for browser in cycle(browsers):
                    beats.append(seconds_of(browser, f"/modules/{MODULE}/presence"))
                    if ended.wait(BEAT_SECONDS / len(browsers)):
                        return

            (beating := Thread(target=beat, daemon=True)).start()
            looks = [seconds_of(teacher, page) for _look in range(options.looks)]
            ended.set()
            beating.join()
    median, slow = statistics.median(looks), statistics.quantiles(looks, n=20)[-1]
    print(
        f"{attempts} attempts, {len(browsers)} learners at work: the page takes {median:.3f} s "
        f"(19 in 20 under {slow:.3f} s), and a heartbeat {statistics.median(beats):.3f} s"
    )
    return median, slow


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, usual in (("learners", 300), ("attempts", 60_000), ("classes", 5), ("looks", 60)):
        parser.add_argument(f"--{name}", type=int, default=usual)
    options, programs = parser.parse_args(), marked_programs()
    gc.freeze()  # As the lab service does.
    gc.set_threshold(50_000)
    tenth, year = (measure(programs, options, options.attempts // part) for part in (10, 1))
    print(f"With the whole year it takes {year[0] / tenth[0]:.2f} times as long")
    sys.exit(max(tenth[1], year[1]) >= MOST_SECONDS or year[0] > MOST_TIMES * tenth[0])


if __name__ == "__main__":
    main()
