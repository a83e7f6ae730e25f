"""Attempts: stored first, graded later. Every write can be repeated without harm."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from stoplab.store.tables import Attempt, AttemptFile
from stoplab.views import AttemptStatus, AttemptView, NewAttempt
from stoplab_ai.text import Language
from stoplab_grader.report import Report
from stoplab_grader.service import Order
from stoplab_grader.submission import Submission


def store(
    session: Session, attempt_id: str, person: str, new: NewAttempt, language: Language, seed: int
) -> Attempt:
    """The client chooses the id, so that sending again over a poor network stores nothing twice."""
    if stored := session.get(Attempt, attempt_id):
        return stored
    attempt = Attempt(
        id=attempt_id,
        person_id=person,
        module=new.module,
        entry=new.submission.entry,
        language=language,
        seed=seed,
        status=AttemptStatus.WAITING,
        files=[AttemptFile(path=p, content=c) for p, c in new.submission.files.items()],
    )
    session.add(attempt)
    session.flush()
    return attempt


def view_of(attempt: Attempt) -> AttemptView:
    return AttemptView(
        id=attempt.id,
        status=AttemptStatus(attempt.status),
        settled=attempt.settled,
        total=attempt.total,
        failed_tries=attempt.failed_tries,
        report=Report.model_validate_json(attempt.report) if attempt.report else None,
    )


def order_for(session: Session, attempt_id: str) -> Order | None:
    """What to send to the grader, or None for an attempt that is no longer waiting."""
    attempt = session.get(Attempt, attempt_id)
    if attempt is None or attempt.status != AttemptStatus.WAITING:
        return None
    files = {file.path: file.content for file in attempt.files}
    return Order(
        module=attempt.module,
        submission=Submission(entry=attempt.entry, files=files),
        seed=attempt.seed,
        language=Language(attempt.language),
    )


def note_progress(session: Session, attempt_id: str, settled: int, total: int) -> None:
    attempt = session.get_one(Attempt, attempt_id)
    attempt.settled, attempt.total = settled, total


def note_report(
    session: Session, attempt_id: str, report: Report, try_number: int, *, is_last: bool
) -> None:
    """An error leaves the attempt waiting until the last try, and never replaces a mark."""
    attempt = session.get_one(Attempt, attempt_id)
    if attempt.status == AttemptStatus.GRADED:
        return
    if report.status == "graded":
        attempt.status, attempt.score = AttemptStatus.GRADED, report.score
    else:
        attempt.failed_tries, attempt.settled = try_number, 0
        if not is_last:
            return
        attempt.status = AttemptStatus.ERROR
    attempt.report = report.model_dump_json()


def reopen_unmarked(session: Session) -> list[Attempt]:
    """Every attempt without a mark, oldest first. Those that had been given up wait again."""
    query = select(Attempt).where(Attempt.status != AttemptStatus.GRADED)
    return [
        next_round(session, attempt.id) if attempt.status == AttemptStatus.ERROR else attempt
        for attempt in session.scalars(query.order_by(Attempt.created_at)).all()
    ]


def next_round(session: Session, attempt_id: str) -> Attempt:
    """Give an attempt a fresh job and fresh tries."""
    attempt = session.get_one(Attempt, attempt_id)
    attempt.round += 1
    if attempt.status == AttemptStatus.ERROR:
        attempt.status, attempt.report, attempt.failed_tries = AttemptStatus.WAITING, None, 0
    return attempt


def latest_graded(session: Session, person: str, module: str) -> Attempt | None:
    query = select(Attempt).filter_by(person_id=person, module=module, status=AttemptStatus.GRADED)
    return session.scalar(query.order_by(Attempt.created_at.desc()).limit(1))


def best_score(session: Session, person: str, module: str) -> int | None:
    query = select(func.max(Attempt.score))
    return session.scalar(query.where(Attempt.person_id == person, Attempt.module == module))


def count_given_up(session: Session, person: str, module: str) -> int:
    query = select(func.count(Attempt.id))
    wanted = query.filter_by(person_id=person, module=module, status=AttemptStatus.ERROR)
    return session.scalar(wanted) or 0
