"""What a learner's page exchanges with a live lesson: that they are there, and their hand."""

from datetime import timedelta

from flask import Blueprint, Response, render_template, request

from stoplab.classroom import hands
from stoplab.classroom.roles import classes_attended
from stoplab.classroom.tiles import TODAY
from stoplab.store.base import now
from stoplab.web.context import lab, me, open_course, visitor
from stoplab.web.markup import macro

routes = Blueprint("hands", __name__, url_prefix="/modules/<module>")


@routes.after_app_request
def note_action(response: Response) -> Response:
    """Any request shows that someone is there, except what a page's script asks by itself."""
    is_by_itself = request.method == "GET" and "as" in request.args
    if (person := visitor()) and not is_by_itself and response.status_code < 400:
        module = (request.view_args or {}).get("module")
        lab().presence.note(person.id, module, acted=now(), seen=now())
    return response


@routes.get("/presence")
def heartbeat(module: str) -> dict[str, str]:
    """Note that a page is open and has not been used for `quiet` seconds, and return its news."""
    quiet = min(max(0, request.args.get("quiet", 0, int)), TODAY.total_seconds())
    lab().presence.note(me().id, module, acted=now() - timedelta(seconds=quiet), seen=now())
    return {"hand": own_hand(), "comments": render_template("parts/new_comments.html")}


@routes.put("/hand")
def raise_hand(module: str) -> dict[str, str]:
    with open_course(writes=True) as module_access:
        module_access.require_open(module)
        hands.raise_hand(module_access.session, me().id, module)
    return {"hand": own_hand()}


@routes.delete("/hand")
def lower_hand(module: str) -> dict[str, str]:
    with lab().database.begin() as session:
        hands.lower_hand(session, me().id)
    return {"hand": own_hand()}


@routes.app_template_global()
def own_hand() -> str:
    """Render the visitor's button and place. Someone who is in no class has neither."""
    with lab().database.read() as session:
        if not ((person := visitor()) and classes_attended(session, person.id)):
            return ""
        return macro("live", "hand", hands.request_of(session, person.id))
