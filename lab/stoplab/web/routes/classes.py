"""A class as a whole: its gradebook, history, export and settings."""

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import delete

from stoplab import typed
from stoplab.accounts.people import with_login
from stoplab.classroom import exports
from stoplab.classroom.clock import zones
from stoplab.classroom.exports import Export, Kind
from stoplab.classroom.gradebook import gradebook, members_of
from stoplab.classroom.history import history
from stoplab.classroom.personal_data import erase, in_no_other_class
from stoplab.classroom.teaching import classes_of, create_class
from stoplab.messages import _
from stoplab.store.class_tables import Class
from stoplab.store.tables import OWNER
from stoplab.web.context import lab, language, me, teaching, wants_json
from stoplab.web.names import Names
from stoplab.web.outcomes import done, download, form_on, require_typed
from stoplab_grader.errors import InputError

routes = Blueprint("classes", __name__, url_prefix="/classes")


@routes.get("")
def page() -> ResponseReturnValue:
    with lab().database.read() as db:
        sizes = {group: len(members_of(db, group.id)) for group in classes_of(db, me())}
        if wants_json():
            return {"classes": [_facts(group) | {"learners": n} for group, n in sizes.items()]}
        return render_template("class/list.html", sizes=sizes, zones=zones())


@routes.post("")
@form_on(page)
def create() -> ResponseReturnValue:
    with lab().database.begin() as db:
        instructor = me()
        if (username := request.form.get("instructor")) and me().id == OWNER:
            if not (found := with_login(db, username)) or not found.teaches:
                raise InputError(_("No instructor has the username {name}.", name=username))
            instructor = found
        group = create_class(db, instructor, request.form["name"], request.form["zone"])
    text = _("{group} is ready. Now add its learners.", group=group.name)
    return done(text, url_for("roster.page", class_id=group.id), **_facts(group))


@routes.get("/<class_id>")
def marks(class_id: str) -> str:
    with teaching(class_id) as t:
        book = gradebook(t.session, t.group, t.columns)
    names = Names(row.member for row in book.rows)
    rows = sorted(book.rows, key=lambda row: names.place(row.member))
    return render_template(
        "class/gradebook.html", group=t.group, columns=book.columns, rows=rows, names=names
    )


@routes.get("/<class_id>/history")
def changes(class_id: str) -> str:
    with teaching(class_id) as t:
        names, lines = Names(members_of(t.session, class_id)), history(t.session, class_id)
    return render_template("class/history.html", group=t.group, names=names, lines=lines)


@routes.get("/<class_id>/export")
def export_page(class_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        members, columns = members_of(t.session, class_id), t.columns
    unknown = {kind: [m.name for m in exports.left_out(members, kind)] for kind in Kind}
    if wants_json():
        return {"left_out": unknown}
    return render_template(
        "class/export.html",
        group=t.group,
        columns=columns,
        size=len(members),
        unknown=unknown,
        moodle_key=exports.MOODLE_KEYS[exports.moodle_key(members)],
    )


@routes.get("/<class_id>/marks")
@form_on(export_page)
def export(class_id: str) -> Response:
    with teaching(class_id) as t:
        chosen = request.args.get("assignment")
        book = gradebook(t.session, t.group, [t.column(chosen)] if chosen else t.columns)
    if request.args.get("kind", Kind.CSV) not in set(Kind):
        abort(404)
    kind, most = Kind(request.args.get("kind", Kind.CSV)), request.args.get("out_of", "").strip()
    out_of = typed.number(most, _("Out of"), 1, 1000) if most else None
    content = Export(book, kind, out_of, language()).content()
    ending = f".{kind}" if kind in (Kind.CSV, Kind.XLSX) else f"-{kind}.csv"
    return download(t.group.name + ending, lambda file: file.write(content))


@routes.get("/<class_id>/settings")
def settings(class_id: str) -> str:
    with teaching(class_id) as t:
        return render_template("class/settings.html", group=t.group, zones=zones())


@routes.post("/<class_id>/settings")
@form_on(settings)
def change(class_id: str) -> ResponseReturnValue:
    form = request.form
    with teaching(class_id, writes=True) as t:
        t.change(
            form["name"],
            form["zone"],
            only_assigned="only_assigned" in form,
            has_code="has_code" in form,
        )
    return done(_("Saved."), url_for(".settings", class_id=class_id), **_facts(t.group))


@routes.post("/<class_id>/delete")
@form_on(settings)
def delete_class(class_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        require_typed(request.form["confirm"], t.group.name)
        leaving = in_no_other_class(t.session, members_of(t.session, class_id))
    erase(lab().database, lab().workspaces, lab().terminals, leaving)
    with lab().database.begin() as db:
        db.execute(delete(Class).filter_by(id=class_id))
    lab().database.leave_no_trace()
    text = _("The class is deleted. Learners deleted with it: {count}.", count=len(leaving))
    return done(text, url_for(".page"))


def _facts(group: Class) -> dict[str, object]:
    facts = {name: getattr(group, name) for name in ("id", "name", "zone", "code", "only_assigned")}
    return facts | {"join": group.code and f"{lab().settings.address}/join?code={group.code}"}
