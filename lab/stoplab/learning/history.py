"""A learner's earlier attempts at a module, and their files."""

from collections.abc import Iterator, Sequence
from datetime import UTC

from sqlalchemy import select

from stoplab.api.changes import own_files
from stoplab.api.schemas import History, PastAttempt
from stoplab.classroom import comments
from stoplab.classroom.times import with_zone
from stoplab.learning.progress import ModuleProgress
from stoplab.messages import _
from stoplab.store.attempts import of_learner
from stoplab.store.tables import Attempt, AttemptFile, Result
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError
from stoplab_grader.submission.model import Submission


def history_of(progress: ModuleProgress) -> History:
    columns = select(Attempt.id, Attempt.created_at, Attempt.entry, Attempt.runtime)
    query = columns.add_columns(Result.score, Result.max_score, Result.steps_passed)
    query = query.outerjoin(Attempt.result).where(of_learner(progress.person, progress.module.id))
    zone = next((school_class.zone for school_class in progress.module_access.classes), "UTC")
    past = tuple(
        PastAttempt(
            number=number,
            id=row.id,
            sent_at=row.created_at.replace(tzinfo=UTC),
            when=with_zone(row.created_at, zone).say(progress.language),
            file=row.entry,
            runtime=row.runtime,
            score=row.score,
            max_score=row.max_score,
            steps_passed=row.steps_passed,
        )
        for number, row in enumerate(
            progress.session.execute(query.order_by(Attempt.created_at)), 1
        )
    )
    own = (one for one in past if one.runtime is progress.working_in)
    passing = [(one.steps_passed, one.number) for one in own if one.steps_passed]
    said = tuple(text.say(progress.language) for text in _comments(progress, past))
    return History(attempts=past, last_passing=max(passing)[1] if passing else None, comments=said)


def _comments(progress: ModuleProgress, past: Sequence[PastAttempt]) -> Iterator[Text]:
    numbers: dict[str | None, int] = {one.id: one.number for one in past}
    for thread in reversed(comments.of_learner(progress.session, progress.person)):
        if number := numbers.get(thread.first.attempt_id):
            where = _("Attempt {number}. {where}:", number=number, where=thread.where)
            yield Text.join(where, *thread.in_words(), separator="\n")


def files_of(progress: ModuleProgress, number: int) -> Submission:
    """Return the files of the learner's attempt with this number. Raises `InputError`."""
    query = select(Attempt).where(of_learner(progress.person, progress.module.id))
    query = query.order_by(Attempt.created_at).offset(number - 1)
    if not (0 < number < 2**31 and (attempt := progress.session.scalar(query.limit(1)))):
        text = _("There is no attempt {number}. `lab history` lists your attempts.", number=number)
        raise InputError(text)
    files = {file.path: file.content for file in attempt.files}
    return Submission(entry=attempt.entry, files=own_files(attempt.entry, files))


def last_files(progress: ModuleProgress) -> tuple[int | None, list[str]]:
    """Return the number of the last attempt in the present language, and its files' names."""
    query = select(Attempt.id, Attempt.entry, Attempt.runtime).order_by(Attempt.created_at)
    rows = progress.session.execute(query.where(of_learner(progress.person, progress.module.id)))
    own = [(n, row) for n, row in enumerate(rows, 1) if row.runtime == progress.working_in]
    if not own:
        return None, []
    number, last = own[-1]
    names = progress.session.scalars(select(AttemptFile.path).filter_by(attempt_id=last.id))
    return number, list(own_files(last.entry, dict.fromkeys(names, b"")))
