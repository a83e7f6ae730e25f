"""Makes the data of a school year: classes, their attempts with real reports, and workspaces."""

import io
import json
import random
import tarfile
import zipfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from stoplab.accounts import people
from stoplab.backup.reading import DATABASE, MANIFEST
from stoplab.bundle import course_folder
from stoplab.classroom.assignments import assign
from stoplab.classroom.class_session import ClassSession, create_class
from stoplab.classroom.history import Recorder
from stoplab.classroom.policy import Terms
from stoplab.classroom.roles import Right
from stoplab.classroom.scope import scope_in
from stoplab.store.attempts import result_of
from stoplab.store.base import new_id, now
from stoplab.store.class_tables import Assignment, AssignmentAttempt, ClassAttempt, Member
from stoplab.store.database import open_database
from stoplab.store.tables import OWNER, Attempt, AttemptFile, Person, Result, Role
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.course.module import Module
from stoplab_grader.grading.grade import grade
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission

from bench.class_programs import programs_of

MODULES, MISTAKES, ZONE = 7, 4, "Europe/Madrid"
_PERIOD = timedelta(days=35)


class Marked(NamedTuple):
    source: str
    result: Mapping[str, object]


def marked_programs() -> dict[str, list[Marked]]:
    """Mark every stage of each solution and some mistakes. Each list goes from worst to best."""

    def marked(module: Module) -> list[Marked]:
        stages = [module.program(Runtime.PYTHON, Language.EN, n) for n in range(len(module.steps))]
        wrong = random.Random(1).sample(programs_of(module, Runtime.PYTHON, "mistake"), MISTAKES)
        found = []
        for source in (*stages, *wrong, module.program(Runtime.PYTHON, Language.EN)):
            submission = Submission.of_source(Runtime.PYTHON, source)
            report = grade(module, submission, ProcessSandbox(), 1, Language.EN, translated=True)
            assert report.score is not None, report.error
            found.append((report.score, Marked(source, result_of(report))))
        return [one for _score, one in sorted(found, key=lambda pair: pair[0])]

    modules = load_course(course_folder()).modules[:MODULES]
    with ThreadPoolExecutor(2) as pool:
        return dict(zip((module.id for module in modules), pool.map(marked, modules), strict=True))


def write_database(
    path: Path, programs: Mapping[str, Sequence[Marked]], classes: int, learners: int, attempts: int
) -> list[str]:
    """Share the attempts evenly among learners and modules, and return the learners' ids."""
    chance = random.Random(1)
    with closing(open_database(path)) as database:
        with database.begin() as session:
            for number in range(classes):
                _add_class(session, number, range(number, learners, classes))
            pairs = select(Assignment, Member.person_id).join(
                Member, Member.class_id == Assignment.class_id
            )
            cells = session.execute(pairs).all()
        sent = []
        for index, (assignment, person) in enumerate(cells):
            count, known = len(range(index, attempts, len(cells))), programs[assignment.module]
            assert assignment.due
            end = assignment.due + timedelta(days=3 if chance.random() < 0.2 else -1)
            for number in range(1, count + 1):
                reached = round((len(known) - 1) * number / count)
                program = known[reached if chance.random() < 0.6 else chance.randint(0, reached)]
                at = end - timedelta(days=10) * (1 - (number - chance.random()) / count)
                sent.append((at, person, assignment, program))
        sent.sort(key=lambda one: one[0])
        for first in range(0, len(sent), 1000):
            with database.begin() as session:
                _add_attempts(session, sent[first : first + 1000])
        return sorted({person for _assignment, person in cells})


def _add_class(session: Session, number: int, learners: range) -> None:
    """Every assignment has a late penalty. Some have an opening time, and one is of a part."""
    owner, course = session.get_one(Person, OWNER), load_course(course_folder())
    class_id = create_class(session, owner, f"Class {number + 1}", ZONE, Language.EN).id
    for name in (f"Learner {learner}" for learner in learners):
        person = people.add(session, name, Role.LEARNER)
        session.add(Member(class_id=class_id, person=person, name=name, is_listed=True))
    class_session = ClassSession.of(Recorder(session, owner), class_id, course, Right.TEACH)
    for index, module in enumerate(course.modules[:MODULES]):
        due = (now() - _PERIOD * (MODULES - index)).replace(second=0, microsecond=0)
        terms = Terms(due - _PERIOD if index % 2 else None, due, zone=ZONE, penalty=10)
        assign(class_session, module, scope_in(module, 3 if index == 2 else None), terms)


def _add_attempts(
    session: Session, sent: Sequence[tuple[datetime, str, Assignment, Marked]]
) -> None:
    tables = (Attempt, AttemptFile, Result, ClassAttempt, AssignmentAttempt)
    same = {"entry": "agent.py", "runtime": "python", "language": "en", "seed": 1}
    same |= {"status": "graded", "is_practice": False}
    rows = []
    for at, person, assignment, program in sent:
        its = {"attempt_id": (key := new_id())}
        rows.append(
            (
                same
                | {"id": key, "person_id": person, "module": assignment.module, "created_at": at}
                | {"most_steps_passed": program.result["steps_passed"]},
                its | {"path": "agent.py", "content": f"{program.source}# {key}\n".encode()},
                {**its, "number": 1, "created_at": at, **program.result},
                its | {"class_id": assignment.class_id},
                its | {"assignment_id": assignment.id, "is_made_for_it": True, "result_number": 1},
            )
        )
    for table, own in zip(tables, zip(*rows, strict=True), strict=True):
        session.execute(insert(table), list(own))


def write_backup(
    path: Path, database: Path, programs: Mapping[str, Sequence[Marked]], learners: Sequence[str]
) -> None:
    """Pack the database with a workspace for each learner, so that a lab can restore it."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(database, DATABASE)
        archive.writestr(MANIFEST, json.dumps({"format": 1, "made": f"{now():%FT%TZ}"}))
        for person in learners:
            archive.writestr(f"workspaces/{person}.tar", _workspace(programs, person))


def _workspace(programs: Mapping[str, Sequence[Marked]], person: str) -> bytes:
    """Each module has a program, four older versions, and 100 KiB that does not compress."""
    files, chance = {}, random.Random(person)
    for module, known in programs.items():
        files[f"{module}/agent.py"] = known[-1].source.encode()
        files |= {f"{module}/agent.py.{n}.bak": known[n].source.encode() for n in range(1, 5)}
        files[f"{module}/photo.jpg"] = chance.randbytes(100 * 1024)
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
        for name, content in files.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()
