"""Comments, as their learner reads and answers them."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.classroom import comments
from stoplab.messages import _
from stoplab.web.context import lab, me, open_course, visitor, wants_json
from stoplab.web.markup import macro
from stoplab.web.responses import done, form_on
from stoplab.web.threads import note_shown

routes = Blueprint("comments", __name__, url_prefix="/account/comments")


@routes.app_template_global()
def unread_comments() -> list[comments.Thread]:
    person = visitor()
    if not person or person.teaches:
        return []
    with lab().database.read() as session:
        return comments.new_for(session, person.id)


@routes.get("")
def page() -> ResponseReturnValue:
    """Show all threads, or those of one `module`. With one `attempt`, show its whole code."""
    module, attempt = request.args.get("module"), request.args.get("attempt")
    with open_course() as module_access:
        threads = [
            thread
            for thread in comments.of_learner(module_access.session, me().id)
            if module in (None, thread.module) and attempt in (None, thread.first.attempt_id)
        ]
        sent = {thread.first.attempt for thread in threads}
        files = {one.id: comments.lines_of(one) for one in sent if one}
        titles = {one.id: one.manifest.title for one in module_access.course.modules}
    shown: ResponseReturnValue
    if wants_json():
        shown = {"html": macro("comments", "for_learner", threads, files, titles)}
    else:
        shown = render_template(
            "comments.html", threads=threads, files=files, titles=titles, attempt=attempt
        )
    note_shown(threads, to_staff=False)
    return shown


def _page_of_answer(comment_id: str) -> ResponseReturnValue:
    return page()


@routes.post("/<comment_id>")
@form_on(_page_of_answer)
def answer(comment_id: str) -> ResponseReturnValue:
    with lab().database.begin() as session:
        comments.answer(session, me().id, comment_id, request.form["text"])
    then = url_for(".page", attempt=request.args.get("attempt"), _anchor=f"thread-{comment_id}")
    return done(_("Your answer is sent."), then)
