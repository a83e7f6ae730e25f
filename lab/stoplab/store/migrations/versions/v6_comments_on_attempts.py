"""Comments on attempts and their lines, answers to them, and trials of one case."""

import re
import uuid
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"

# Release 0.1 wrote the reason for a mark into its line of history, where it could not be hidden.
_ENGLISH = re.compile(r"(.*?: the mark was set from \S+ to \S+\.) (.+)", re.DOTALL)
_Key = tuple[str, ...]


def upgrade() -> None:
    op.add_column("attempts", sa.Column("trial_case", sa.String))
    (metadata := sa.MetaData()).reflect(db := op.get_bind())
    old = db.execute(metadata.tables["comments"].select()).all()
    op.drop_table("comments")
    # The ids are the same whenever this runs, so that a backup's comments match the lab's.
    ids: dict[_Key, str] = {}
    rows, now = [], datetime.now(UTC).replace(tzinfo=None)
    for row in old:
        key = (row.assignment_id, row.member_id, row.by)
        ids[key] = uuid.uuid5(uuid.NAMESPACE_OID, " ".join(key)).hex
        rows.append(row._asdict() | {"id": ids[key], "created_at": now, "is_new": False})
    op.bulk_insert(_create_comments(), rows)
    _rekey_merges(db, metadata.tables["merges"], ids)
    _hide_reasons(db, metadata.tables["changes"])


def _create_comments() -> sa.Table:
    parents = {"member_id": "members", "assignment_id": "assignments", "attempt_id": "attempts"}
    table = op.create_table(
        "comments",
        sa.Column("id", sa.String, nullable=False),
        *(sa.Column(name, sa.String, nullable=name != "member_id") for name in parents),
        *(sa.Column(name, sa.String) for name in ("path", "by", "by_name")),
        sa.Column("line", sa.Integer),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("is_new", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_comments"),
        *(
            sa.ForeignKeyConstraint(
                [name], [f"{parent}.id"], name=f"fk_comments_{name}", ondelete="CASCADE"
            )
            for name, parent in parents.items()
        ),
    )
    for name in parents:
        op.create_index(f"ix_comments_{name}", "comments", [name])
    return table


def _rekey_merges(db: sa.Connection, merges: sa.Table, ids: dict[_Key, str]) -> None:
    """A merge names each comment that it moved by its key then, so go back from the latest."""
    for merge in db.execute(merges.select().order_by(merges.c.created_at.desc())).all():
        for step in reversed(merge.steps):
            if step["table"] == "comments":
                assignment, _member, by = key = tuple(step["key"])
                ids[assignment, step["old"], by] = found = ids.pop(key, "")
                step["key"] = [found]
        db.execute(merges.update().filter_by(id=merge.id).values(steps=merge.steps))


def _hide_reasons(db: sa.Connection, changes: sa.Table) -> None:
    by_hand = changes.select().where(changes.c.english.contains(": the mark was set from "))
    for line in db.execute(by_hand.filter_by(private=None)).all():
        if found := _ENGLISH.fullmatch(line.english):
            english, reason = found.groups()
            spanish = line.spanish.removesuffix(reason).rstrip()
            its = changes.update().filter_by(id=line.id)
            db.execute(its.values(english=english, spanish=spanish, private=reason))
