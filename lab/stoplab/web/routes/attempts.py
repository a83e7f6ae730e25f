"""One attempt, as staff see it: its code, its report, comments on it, and their own runs of it."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.classroom import comments, review
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.gradebook import mark_in
from stoplab.classroom.masking import Mask
from stoplab.classroom.members import members_and_leavers
from stoplab.messages import _
from stoplab.store.tables import Attempt
from stoplab.web.context import lab, language, open_class
from stoplab.web.pseudonyms import Pseudonyms
from stoplab.web.responses import done, form_on
from stoplab.web.threads import note_shown

routes = Blueprint(
    "attempts",
    __name__,
    url_prefix="/classes/<class_id>/learners/<member_id>/attempts/<attempt_id>",
)


@routes.url_defaults
def _keep_choices(_endpoint: str, values: dict[str, object]) -> None:
    """Between these pages, every address keeps the attempt, the assignment and `names`."""
    if request.blueprint == routes.name:
        known = request.view_args or {}
        for name in ("class_id", "member_id", "attempt_id", "assignment", "names"):
            values.setdefault(name, known.get(name) or request.args.get(name))


@routes.get("")
def page(class_id: str, member_id: str, attempt_id: str) -> str:
    with open_class(class_id) as class_session:
        sent = review.find_attempt(class_session, member_id, attempt_id)
        member, pseudonyms = class_session.member(member_id), Pseudonyms(class_session)
        column = review.column_of(class_session, member, sent, request.args.get("assignment"))
        assignment = column.assignment.id if column else None
        threads = comments.of_member(class_session.session, member, attempt_id=attempt_id)
        titles = {module.id: module.manifest.title for module in class_session.course.modules}
        view = review.counted_view(class_session, sent, assignment, language())
        trial, files = review.latest_trial(class_session, sent, language()), comments.lines_of(sent)
        labels = {path: path for path in files}
        if not pseudonyms.shows_names:
            mask = _mask_for(class_session, sent)
            view, trial = mask.attempt(view), trial and mask.attempt(trial)
            files = {path: list(map(mask.text, lines)) for path, lines in files.items()}
            labels = {path: mask.text(path) for path in files}
        html = render_template(
            "class/attempt.html",
            member=member,
            pseudonyms=pseudonyms,
            sent=sent,
            title=column.scope.title if column else titles.get(sent.module, sent.module),
            assignment=assignment,
            mark=column and mark_in(class_session.session, column, member),
            near=review.neighbours(class_session, member, sent, column, pseudonyms.members),
            attempt=view,
            trial=trial,
            cases=review.case_choices(class_session, sent, language()),
            files=files,
            labels=labels,
            threads=threads,
        )
    note_shown(threads if pseudonyms.shows_names else (), to_staff=True)
    return html


def _mask_for(class_session: ClassSession, attempt: Attempt) -> Mask:
    everyone = members_and_leavers(class_session.session, class_session.school_class.id)
    return Mask.of(everyone, class_session.course.find(attempt.module))


def _page_of_comment(
    class_id: str, member_id: str, attempt_id: str, number: int = 0, name: str = ""
) -> str:
    return page(class_id, member_id, attempt_id)


@routes.post("/comment")
@routes.post("/comment/<int:number>/<path:name>")
@form_on(_page_of_comment)
def comment(
    class_id: str, member_id: str, attempt_id: str, number: int = 0, name: str = ""
) -> ResponseReturnValue:
    """A thread's own form has its line in the address, by which typed text is kept for it."""
    path, line = name or request.form.get("path", ""), request.form.get("line", "")
    with open_class(class_id, writes=True) as class_session:
        sent = review.find_attempt(class_session, member_id, attempt_id)
        member = class_session.member(member_id)
        place = comments.place_in(member, sent, path, str(number) if name else line)
        comments.write(class_session, place, request.form["text"])
        (thread,) = comments.of_member(class_session.session, member, **place._asdict())
    then = url_for(".page", _anchor=f"thread-{thread.first.id}")
    return done(_("The comment is saved, and the learner is told."), then)


@routes.get("/run")
def run(class_id: str, member_id: str, attempt_id: str) -> str:
    """Show the instructor's latest run of one case, large and with nothing that says whose."""
    with open_class(class_id) as class_session:
        sent = review.find_attempt(class_session, member_id, attempt_id)
        case = request.args.get("case")
        trial = review.latest_trial(class_session, sent, language(), case) if case else None
        return render_template(
            "class/run.html",
            case=case,
            cases=review.case_choices(class_session, sent, language()),
            trial=trial and _mask_for(class_session, sent).attempt(trial),
        )


@routes.post("/try")
@form_on(page)
def try_out(class_id: str, member_id: str, attempt_id: str) -> ResponseReturnValue:
    case = request.form.get("case") or None
    with open_class(class_id, writes=True, even_archived=True) as class_session:
        sent = review.find_attempt(class_session, member_id, attempt_id)
        review.start_trial(class_session, sent, language(), case)
    lab().enqueue()
    return redirect(url_for(".run", case=case) if case else url_for(".page", _anchor="trial"), 303)
