"""Teachers project their pages, so learners are numbered until names are asked for."""

from collections.abc import Iterable

from flask import request

from stoplab.messages import _
from stoplab.store.class_tables import Member
from stoplab_ai.text import Text


class Names:
    def __init__(self, members: Iterable[Member]) -> None:
        self.are_shown = request.args.get("names") == "1"
        # By their random ids, since a place in the alphabet would give a learner away.
        self._numbers = {id_: n for n, id_ in enumerate(sorted(m.id for m in members), 1)}

    @property
    def query(self) -> str | None:
        """For a link that keeps the choice."""
        return "1" if self.are_shown else None

    def of(self, member: Member) -> Text:
        if self.are_shown:
            return Text(member.name, member.name)
        return _("Learner {number}", number=self._numbers[member.id])

    def place(self, member: Member) -> int:
        """To sort by. With names shown, the order stays as it is."""
        return 0 if self.are_shown else self._numbers[member.id]
