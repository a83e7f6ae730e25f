"""Teachers project their pages, so learners are numbered until names are asked for."""

from flask import request

from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.members import labels_of, places_of
from stoplab.messages import _
from stoplab.store.class_tables import Member
from stoplab_ai.text import Text


class Names:
    def __init__(self, teaching: ClassSession) -> None:
        self.are_shown = request.args.get("names") == "1"
        self.places = places_of(teaching.session, teaching.group.id)
        self.members = [member for member in self.places if not member.left_at]
        self.labels = labels_of(self.places)
        # By their random ids, since a place in the alphabet would give a learner away.
        self._numbers = {id_: n for n, id_ in enumerate(sorted(self.labels), 1)}
        if not self.are_shown:
            self.members.sort(key=lambda member: member.id)

    @property
    def query(self) -> str | None:
        """For a link that keeps the choice."""
        return "1" if self.are_shown else None

    def of(self, member: Member) -> Text:
        if self.are_shown:
            return Text(*[self.labels.get(member.id, member.name)] * 2)
        number = self._numbers.get(member.merged_into or member.id, "—")
        return _("Learner {number}", number=number)
