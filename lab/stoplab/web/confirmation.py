"""Shows what a decision would do to marks before it is made: by making it, and rolling it back."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue

from stoplab.classroom.history import Move
from stoplab.messages import _
from stoplab.web.context import language, wants_json
from stoplab.web.responses import done
from stoplab_ai.text import Text


@dataclass
class _UnconfirmedError(Exception):
    question: Text
    details: Sequence[Text]
    moves: Sequence[Move]

    @property
    def digest(self) -> str:
        """So that a yes holds only for what was shown."""
        shown = [self.question, *self.details, *sorted((m.name, m.in_words.en) for m in self.moves)]
        return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]


def confirm(question: Text, moves: Sequence[Move], *details: Text, always: bool = False) -> None:
    """Call it last in the transaction. A browser is asked first, and a script with `dry_run`."""
    asking = _UnconfirmedError(question, details, moves)
    if wants_json():
        if "dry_run" in request.form:
            raise asking
    elif (moves or always) and request.form.get("confirmed") != asking.digest:
        raise asking


def decided(message: Text, moves: Sequence[Move], then: str, **data: object) -> ResponseReturnValue:
    if moves:
        message = Text.join(message, _("Marks that moved: {count}.", count=len(moves)))
    return done(message, then, moves=_listed(moves), **data)


def ask_for_confirmation(app: Flask) -> None:
    @app.errorhandler(_UnconfirmedError)
    def ask(asking: _UnconfirmedError) -> ResponseReturnValue:
        if not wants_json():
            return render_template("confirm.html", asking=asking)
        text = _("Nothing has been changed. Marks that would move: {count}.")
        text = Text.join(*asking.details, text.format(count=len(asking.moves)))
        return {"message": text.say(language()), "moves": _listed(asking.moves)}


def _listed(moves: Sequence[Move]) -> list[tuple[str, str]]:
    return [(move.learner, move.in_words.say(language())) for move in moves]
