"""The live page of a lesson, the pages that its tiles and groups open, and staff's hand queue."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import TypeAdapter

from stoplab.classroom import comments, hands
from stoplab.classroom.class_session import NotYoursError
from stoplab.classroom.gradebook import mark_in
from stoplab.classroom.live import LiveLesson
from stoplab.classroom.masking import Mask
from stoplab.classroom.tiles import Trouble, groups_of, letters_for
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.web.context import lab, language, me, open_class
from stoplab.web.live_views import advice_for, current_files, in_words, latest_work
from stoplab.web.pseudonyms import Pseudonyms
from stoplab_grader.errors import InputError

routes = Blueprint("live", __name__, url_prefix="/classes/<class_id>/live")
routes.add_app_template_global(in_words, "trouble_in_words")
routes.add_app_template_global(advice_for)


@contextmanager
def _open_lesson(class_id: str) -> Iterator[tuple[LiveLesson, Pseudonyms]]:
    with open_class(class_id) as class_session:
        pseudonyms, asked = Pseudonyms(class_session), request.args.get("assignment")
        yield (
            LiveLesson(class_session, pseudonyms.members, lab().presence, now(), asked),
            pseudonyms,
        )


@routes.get("")
def page(class_id: str) -> str:
    with _open_lesson(class_id) as (lesson, pseudonyms):
        groups, answers = groups_of(lesson.tiles), comments.new_answers(lesson.session, class_id)
        key = lesson.column.assignment.id if lesson.column else class_id
        letters = lab().letters[key] = letters_for(groups, lab().letters.get(key, {}))
        return render_template(
            "class/live.html",
            lesson=lesson,
            pseudonyms=pseudonyms,
            members={member.id: member for member in pseudonyms.members},
            groups=groups,
            letters=letters,
            new_answers=answers,
        )


@routes.get("/example")
def example(class_id: str) -> str:
    """Show one run of a group. Neither the page nor its address says whose it is."""
    trouble = Trouble(request.args.get("mistake"), request.args.get("crash"))
    with _open_lesson(class_id) as (lesson, pseudonyms):
        group = groups_of(lesson.tiles).get(trouble, [])
        theirs = {tile.activity.member for tile in group}
        mask = Mask.of(pseudonyms.everyone, lesson.module) if group else None
        members = (member for member in pseudonyms.members if member.id in theirs)
        runs = (run for member in members for run in latest_work(lesson, member, mask))
        run = next((run for run in runs if run.trouble == trouble), None)
        return render_template(
            "class/live_example.html",
            lesson=lesson,
            pseudonyms=pseudonyms,
            trouble=trouble,
            group=group,
            run=run,
        )


@routes.get("/<member_id>")
def learner(class_id: str, member_id: str) -> str:
    with _open_lesson(class_id) as (lesson, pseudonyms):
        member = next((one for one in pseudonyms.members if one.id == member_id), None)
        if not member:
            raise NotYoursError
        if not lesson.column:
            abort(400, _("Staff can see a learner's files only in a module that is assigned."))
        mask = None if pseudonyms.shows_names else Mask.of(pseudonyms.everyone, lesson.module)
        return render_template(
            "class/live_learner.html",
            lesson=lesson,
            pseudonyms=pseudonyms,
            member=member,
            terms=mark_in(lesson.session, lesson.column, member).terms,
            tile=next(tile for tile in lesson.tiles if tile.activity.member == member_id),
            work=latest_work(lesson, member, mask),
            files=current_files(lesson, member, mask),
        )


@routes.post("/<member_id>/take")
def take(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id, writes=True) as class_session:
        member = class_session.member(member_id)
        raised_at = _raised_at()
        try:
            hands.take(class_session.session, member, raised_at, me())
        except InputError as error:
            flash(error.text.say(language()))
    return _back(class_id)


@routes.post("/<member_id>/close")
def close(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id, writes=True) as class_session:
        hands.close(class_session.session, class_session.member(member_id), _raised_at())
    return _back(class_id)


def _raised_at() -> datetime:
    return TypeAdapter(datetime).validate_python(request.form["raised_at"])


def _back(class_id: str) -> ResponseReturnValue:
    kept: dict[str, Any] = {name: request.args.get(name) for name in ("assignment", "names")}
    return redirect(url_for(".page", class_id=class_id, **kept), 303)
