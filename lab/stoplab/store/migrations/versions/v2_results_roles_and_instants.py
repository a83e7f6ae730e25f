"""Results apart from attempts, roles in a class, places that outlive leaving, and instants."""

import json
import uuid
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

# New columns: each with its type, and with the value of existing rows where it may not be empty.
_COLUMNS: dict[str, dict[str, tuple[Any, object]]] = {
    "people": {
        "signed_up_alone": (sa.Boolean, False),
        "is_retired": (sa.Boolean, False),
        "resets": (sa.Integer, 0),
    },
    "classes": {"language": (sa.String, "en")},
    "members": {
        **dict.fromkeys(("given_name", "surname", "moved_from", "merged_into"), (sa.String, None)),
        "is_listed": (sa.Boolean, True),
        "left_at": (sa.DateTime, None),
    },
    "assignments": {
        "version": (sa.String, None),
        "closes": (sa.DateTime, None),
        "zone": (sa.String, "UTC"),
        "counts_practice": (sa.Boolean, True),
    },
    "attempts": {
        "is_practice": (sa.Boolean, True),
        "error": (sa.Text, None),
        "result_number": (sa.Integer, 1),
    },
    "overrides": {"by_name": (sa.String, None)},
    "regrades": {"version": (sa.String, None), "is_pending": (sa.Boolean, False)},
    "changes": {
        **dict.fromkeys(("assignment_id", "by_name"), (sa.String, None)),
        "private": (sa.Text, None),
        **dict.fromkeys(("before", "after"), (sa.Double, None)),
    },
}
_OPENING_REMOVED = (
    "{}: the upgrade took away its opening time, {}, so that earlier attempts go on counting.",
    "{}: la actualización quitó la hora de apertura, {}, para que los intentos anteriores sigan "
    "contando.",
)
_NOT_OPEN_YET = (
    "{}: it does not open until {}, so since the upgrade their earlier attempts give no mark.",
    "{}: no se abre hasta {}, así que desde la actualización sus intentos anteriores no dan nota.",
)
_BATCH = 500
_Tables = dict[str, sa.Table]


def upgrade() -> None:
    for table, columns in _COLUMNS.items():
        for name, (kind, value) in columns.items():
            op.add_column(table, sa.Column(name, kind))
            if value is not None:
                op.execute(sa.table(table, sa.column(name, kind)).update().values({name: value}))
    _create_tables()
    (metadata := sa.MetaData()).reflect(connection := op.get_bind())
    for step in (_results, _people, _history, _assignments):
        step(connection, dict(metadata.tables))
    _drop_and_constrain()


def _create_tables() -> None:
    def create(name: str, key: str, *columns: sa.Column[Any], **parents: str) -> None:
        op.create_table(
            name,
            *(sa.Column(column, sa.String, nullable=False) for column in parents),
            *columns,
            sa.PrimaryKeyConstraint(*key.split(), name=f"pk_{name}"),
            *(
                sa.ForeignKeyConstraint(
                    [column], [f"{parent}.id"], name=f"fk_{name}_{column}", ondelete="CASCADE"
                )
                for column, parent in parents.items()
            ),
        )

    def filled(**kinds: Any) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]

    create(
        "identities",
        "issuer subject",
        *filled(issuer=sa.String, subject=sa.String),
        person_id="people",
    )
    create(
        "merges",
        "id",
        *filled(id=sa.String, created_at=sa.DateTime, steps=sa.JSON),
        retired_id="people",
        kept_id="people",
    )
    create(
        "results",
        "attempt_id number",
        *filled(number=sa.Integer, created_at=sa.DateTime, score=sa.Integer, max_score=sa.Integer),
        *filled(steps=sa.JSON, steps_passed=sa.Integer, report=sa.Text),
        sa.Column("version", sa.String),
        sa.Column("mistake", sa.String),
        attempt_id="attempts",
    )
    create(
        "staff",
        "class_id person_id",
        *filled(role=sa.String),
        sa.Column("until", sa.DateTime),
        class_id="classes",
        person_id="people",
    )
    create("class_attempts", "attempt_id class_id", attempt_id="attempts", class_id="classes")
    create(
        "assignment_attempts",
        "assignment_id attempt_id",
        *filled(is_made_for_it=sa.Boolean, result_number=sa.Integer),
        sa.Column("carried_at", sa.DateTime),
        assignment_id="assignments",
        attempt_id="attempts",
    )
    create(
        "comments",
        "assignment_id member_id by",
        *filled(by=sa.String, by_name=sa.String, text=sa.Text),
        assignment_id="assignments",
        member_id="members",
    )
    for table, column in (
        ("identities", "person_id"),
        ("merges", "retired_id"),
        ("merges", "kept_id"),
        ("assignment_attempts", "attempt_id"),
        ("changes", "assignment_id"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])


def _results(db: sa.Connection, tables: _Tables) -> None:
    """A report becomes its attempt's first result. A regrade that was under way is dropped."""
    attempts = tables["attempts"]
    is_graded = attempts.c.status == "graded"
    kept = ("created_at", "score", "steps_passed", "mistake", "report")
    ids = db.scalars(sa.select(attempts.c.id).where(is_graded)).all()
    for start in range(0, len(ids), _BATCH):
        results = []
        for row in db.execute(
            attempts.select().where(attempts.c.id.in_(ids[start : start + _BATCH]))
        ):
            report = json.loads(row.report)
            result = {name: getattr(row, name) for name in kept} | {
                "attempt_id": row.id,
                "number": 1,
            }
            results.append(result | {"max_score": report["max_score"], "steps": _steps_of(report)})
        db.execute(tables["results"].insert(), results)
    db.execute(attempts.update().where(~is_graded).values(error=attempts.c.report))
    db.execute(attempts.update().where(is_graded).values(again_at=None))


def _steps_of(report: dict[str, Any]) -> list[list[Any]]:
    def total(step: str, field: str) -> int:
        return sum(check[field] for check in report["checks"] if check["step"] == step)

    return [
        [s["id"], total(s["id"], "score"), total(s["id"], "max_score")] for s in report["steps"]
    ]


def _people(db: sa.Connection, tables: _Tables) -> None:
    """Revision 1 does not say how anyone came in. Where it may have been alone, it counts as so."""
    people, members, classes = (tables[name] for name in ("people", "members", "classes"))
    teachers = sa.select(classes.c.id, classes.c.instructor_id, sa.literal("teacher"))
    db.execute(tables["staff"].insert().from_select(["class_id", "person_id", "role"], teachers))
    has_signed_in, other = people.c.login.is_not(None), members.alias()

    def has_key(table: sa.FromClause) -> sa.ColumnElement[bool]:
        names = ("email", "username", "id_number", "canvas")
        return sa.or_(*(table.c[name].is_not(None) for name in names))

    # A place with no key came by the code, unless its class may have had a list of names alone.
    among_keys = sa.exists().where(other.c.class_id == members.c.class_id, has_key(other))
    in_use = sa.exists().where(people.c.id == members.c.person_id, has_signed_in)
    db.execute(
        members.update().where(~has_key(members), in_use, among_keys).values(is_listed=False)
    )
    was_made_by_a_list = sa.exists().where(
        has_key(members),
        members.c.person_id == people.c.id,
        members.c.class_id == classes.c.id,
        classes.c.created_at <= people.c.created_at,
    )
    is_free = sa.exists().where(tables["switches"].c.name == "free-sign-up")
    alone = (people.c.role == "learner", has_signed_in, is_free | ~was_made_by_a_list)
    db.execute(people.update().where(*alone).values(signed_up_alone=True))
    attempts = tables["attempts"]
    for class_id in db.scalars(sa.select(classes.c.id)).all():
        learners = sa.select(members.c.person_id).filter_by(class_id=class_id)
        spoken = db.scalars(
            sa.select(attempts.c.language).where(attempts.c.person_id.in_(learners))
        )
        for language, _count in Counter(spoken).most_common(1):
            db.execute(classes.update().filter_by(id=class_id).values(language=language))


def _history(db: sa.Connection, tables: _Tables) -> None:
    """A line of revision 1 names its assignment only by beginning with its title."""
    changes, people, overrides = (tables[name] for name in ("changes", "people", "overrides"))
    name = sa.select(people.c.name).where(people.c.id == changes.c.by).scalar_subquery()
    db.execute(changes.update().values(by_name=name))
    for assignment in db.execute(tables["assignments"].select()).all():
        title = _titles(assignment.scope)[0]
        its = (changes.c.class_id == assignment.class_id) & changes.c.english.startswith(
            f"{title}: ", autoescape=True
        )
        db.execute(changes.update().where(its).values(assignment_id=assignment.id))
        by_hand = changes.select().where(its, changes.c.english.contains(": the mark was set "))
        for line in db.execute(by_hand.order_by(changes.c.created_at)).all():
            key = {"assignment_id": assignment.id, "member_id": line.member_id}
            db.execute(overrides.update().filter_by(**key).values(by_name=line.by_name))


def _assignments(db: sa.Connection, tables: _Tables) -> None:
    """Wall times become instants, and each assignment keeps the attempts that it had."""
    assignments, extensions = tables["assignments"], tables["extensions"]
    zones = {row.id: row.zone for row in db.execute(tables["classes"].select())}
    for one in db.execute(assignments.select()).all():
        zone = zones[one.class_id]
        opens, due = _instant(one.opens, zone, min), _instant(one.due, zone, max)
        for extension in db.execute(extensions.select().filter_by(assignment_id=one.id)).all():
            its = extensions.update().filter_by(assignment_id=one.id, member_id=extension.member_id)
            db.execute(its.values(due=_instant(extension.due, zone, max)))
        opens = _link_attempts(db, tables, one, opens)
        values = {"opens": opens, "due": due, "zone": zone, "scope": _scope(db, tables, one)}
        db.execute(assignments.update().filter_by(id=one.id).values(values))
    links, attempts = tables["assignment_attempts"], tables["attempts"]
    made = sa.select(links.c.attempt_id, assignments.c.class_id).distinct()
    made = made.where(links.c.assignment_id == assignments.c.id, links.c.is_made_for_it)
    db.execute(tables["class_attempts"].insert().from_select(["attempt_id", "class_id"], made))
    for_a_class = attempts.c.id.in_(sa.select(tables["class_attempts"].c.attempt_id))
    db.execute(attempts.update().where(for_a_class).values(is_practice=False))


def _link_attempts(
    db: sa.Connection, tables: _Tables, one: sa.Row[Any], opens: datetime | None
) -> datetime | None:
    """Gives the opening time to keep. Release 0.1 also counted attempts from before it."""
    attempts, members = tables["attempts"], tables["members"]
    now = datetime.now(UTC).replace(tzinfo=None)
    query = sa.select(attempts.c.id, attempts.c.created_at, members.c.id.label("member_id")).where(
        attempts.c.person_id == members.c.person_id,
        members.c.class_id == one.class_id,
        attempts.c.module == one.module,
    )
    rows, since = db.execute(query).all(), max(one.created_at, opens or one.created_at)
    same = {"assignment_id": one.id, "result_number": 1}
    if links := [
        same | {"attempt_id": r.id, "is_made_for_it": r.created_at >= since} for r in rows
    ]:
        db.execute(tables["assignment_attempts"].insert(), links)
    early = {row.member_id for row in rows if opens and row.created_at < opens}
    if not (opens and early):
        return opens
    has_opened = opens <= now
    english, spanish = (
        sentence.format(title, f"{one.opens:%Y-%m-%d %H:%M}")
        for sentence, title in zip(
            _OPENING_REMOVED if has_opened else _NOT_OPEN_YET, _titles(one.scope), strict=True
        )
    )
    line = {"class_id": one.class_id, "assignment_id": one.id, "created_at": now}
    for member_id in [None] if has_opened else sorted(early):
        own = {"id": uuid.uuid4().hex, "member_id": member_id}
        db.execute(
            tables["changes"].insert(), line | own | {"english": english, "spanish": spanish}
        )
    return None if has_opened else opens


def _scope(db: sa.Connection, tables: _Tables, one: sa.Row[Any]) -> dict[str, Any]:
    """Release 0.1 marked out of the module as it last was, which its newest report shows."""
    attempts, scope = tables["attempts"], dict(one.scope)
    newest = sa.select(attempts.c.id).filter_by(module=one.module)
    newest = newest.join(results := tables["results"]).where(attempts.c.created_at > one.created_at)
    newest = newest.order_by(attempts.c.created_at.desc()).limit(1).correlate(None)
    if not (text := db.scalar(sa.select(results.c.report).where(results.c.attempt_id.in_(newest)))):
        return scope
    report, titles = json.loads(text), {step["id"]: step["title"] for step in scope["steps"]}
    steps = [
        {"id": name, "title": titles.get(name, dict.fromkeys(("en", "es"), step["title"]))}
        | {"points": most}
        for step, (name, _earned, most) in zip(report["steps"], _steps_of(report), strict=True)
    ]
    ids = [None, *(step["id"] for step in steps)]
    if one.last_step not in ids:
        return scope
    return scope | {"steps": steps[: ids.index(one.last_step) or None]}


def _titles(scope: dict[str, Any]) -> tuple[str, str]:
    title, count = scope["module_title"], len(scope["steps"])
    if scope["is_whole"]:
        return title["en"], title["es"]
    return f"{title['en']}, to step {count}", f"{title['es']}, hasta el paso {count}"


def _instant(
    wall: datetime | None, zone: str, choose: Callable[[list[datetime]], datetime]
) -> datetime | None:
    """A time that the clocks repeat or skip has two readings."""
    if wall is None:
        return None
    both = [wall.replace(tzinfo=ZoneInfo(zone), fold=fold).astimezone(UTC) for fold in (0, 1)]
    return choose(both).replace(tzinfo=None)


def _drop_and_constrain() -> None:
    dropped = {
        "classes": ("instructor_id",),
        "attempts": ("regrade_id", "score", "points", "steps_passed", "mistake", "report"),
    }
    op.drop_index("ix_classes_instructor_id", "classes")
    op.drop_index("ix_attempts_regrade_id", "attempts")
    for table, columns in _COLUMNS.items():
        with op.batch_alter_table(table) as batch:
            for name in dropped.get(table, ()):
                batch.drop_column(name)
            for name, (kind, value) in columns.items():
                if value is not None:
                    batch.alter_column(name, existing_type=kind(), nullable=False)
            if table == "changes":
                batch.create_foreign_key(
                    "fk_changes_assignment_id",
                    "assignments",
                    ["assignment_id"],
                    ["id"],
                    ondelete="SET NULL",
                )
