"""Copies rows from a backup's database into the lab's. No row that is there is ever changed."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from sqlalchemy import ColumnElement, Table
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from stoplab.store.base import Base

Row = dict[str, Any]


class Copier:
    def __init__(self, backup: Session, live: Session) -> None:
        self.backup, self.live = backup, live
        self.added = 0

    def copy(
        self,
        model: type[Base],
        *conditions: ColumnElement[bool],
        changes: Callable[[Row], Row] = lambda _row: {},
    ) -> int:
        """Add the matching rows that the lab lacks, each with its `changes`. Return how many."""
        query = model.__table__.select().where(*conditions).execution_options(yield_per=50)
        batches = self.backup.execute(query).mappings().partitions()
        return sum(
            self.add(model, [row | changes(row) for row in map(dict, batch)]) for batch in batches
        )

    def add(self, model: type[Base], rows: Sequence[Row]) -> int:
        table, is_sqlite = (
            cast(Table, model.__table__),
            self.live.get_bind().engine.name == "sqlite",
        )
        insert = sqlite.insert(table) if is_sqlite else postgresql.insert(table)
        adding = insert.on_conflict_do_nothing().returning(*table.primary_key)
        count = len(self.live.execute(adding, rows).all()) if rows else 0
        self.added += count
        return count
