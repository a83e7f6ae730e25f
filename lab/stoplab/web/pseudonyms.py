"""Shows learners as numbers until their names are asked for, since teachers project pages."""

from flask import request

from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.members import labels_of, listed_name, members_and_leavers
from stoplab.messages import _
from stoplab.store.class_tables import Member
from stoplab_ai.text import Text


class Pseudonyms:
    def __init__(self, class_session: ClassSession) -> None:
        self.shows_names = request.args.get("names") == "1"
        self.everyone = members_and_leavers(class_session.session, class_session.school_class.id)
        self.members = [member for member in self.everyone if not member.left_at]
        self.names = labels_of(self.everyone)
        # Numbers follow the random ids, because alphabetical order would give learners away.
        self._numbers = {id_: n for n, id_ in enumerate(sorted(self.names), 1)}
        if not self.shows_names:
            self.members.sort(key=lambda member: member.id)

    @property
    def query(self) -> str | None:
        """The value of `?names=` for a link that keeps the present choice."""
        return "1" if self.shows_names else None

    def listed(self, member: Member) -> Text:
        """Return what to call a learner in a list, where the surnames come first."""
        if not self.shows_names:
            return self.of(member)
        detail = self.names.get(member.id, "").removeprefix(member.name)
        return Text(*[listed_name(member) + detail] * 2)

    def of(self, member: Member) -> Text:
        if self.shows_names:
            return Text(*[self.names.get(member.id, member.name)] * 2)
        number = self._numbers.get(member.merged_into or member.id, "—")
        return _("Learner {number}", number=number)
