"""Shows what a decision would do to marks, by making it and then rolling it back."""

import hashlib

from flask import abort, make_response, render_template, request
from flask.typing import ResponseReturnValue

from stoplab.classroom.class_session import ClassSession
from stoplab.messages import _
from stoplab.web.context import language, wants_json
from stoplab.web.pseudonyms import Pseudonyms
from stoplab.web.responses import done
from stoplab_ai.text import Text


def confirm(
    class_session: ClassSession, question: Text, *details: Text, always: bool = False
) -> None:
    """Roll the transaction back and ask the question, unless the answer is already yes.

    Call it last in the transaction. A browser is asked if a mark would move, or `always`.
    A script is never asked, but with `dry_run` it gets the same facts and nothing changes.
    """
    changes = class_session.recorder.mark_changes
    if wants_json() and "dry_run" in request.form:
        text = _("Nothing has been changed. Marks that would move: {count}.", count=len(changes))
        message = Text.join(*details, text).say(language())
        abort(make_response({"message": message, "moves": _listed(class_session)}))
    # The answer carries this digest, so a yes holds only for what was shown.
    shown = [question, *details, *sorted((one.name, one.in_words().en) for one in changes)]
    digest = hashlib.sha256(repr(shown).encode()).hexdigest()[:16]
    if not wants_json() and (changes or always) and request.form.get("confirmed") != digest:
        page = render_template(
            "confirm.html",
            question=question,
            details=details,
            changes=changes,
            digest=digest,
            pseudonyms=Pseudonyms(class_session),
        )
        abort(make_response(page))


def decided(
    class_session: ClassSession, message: Text, then: str, **data: object
) -> ResponseReturnValue:
    """Answer as `done` does, and also say which marks the decision moved."""
    if changes := _listed(class_session):
        message = Text.join(message, _("Marks that moved: {count}.", count=len(changes)))
    return done(message, then, moves=changes, **data)


def _listed(class_session: ClassSession) -> list[tuple[str, str]]:
    changes = class_session.recorder.mark_changes
    return [(one.learner, one.in_words().say(language())) for one in changes]
