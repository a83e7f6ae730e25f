"""Imports a roster, after working out what each row would do and which rows need an answer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from stoplab.accounts import people
from stoplab.classroom.attribution import link_earlier_attempts
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.enrolment import FIELDS, put_on_the_list, require_room, set_details
from stoplab.classroom.matching import Candidate, Match, has_no_name, match
from stoplab.classroom.members import details_of
from stoplab.messages import _
from stoplab.roster.model import ListedPerson, Roster
from stoplab.store.base import new_id
from stoplab.store.class_tables import Member
from stoplab.store.tables import Role
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

NEW, SAME = "new", "same"
"""Answers to who a row is. Among several candidates, the answer is the start of a person's id."""


class Effect(StrEnum):
    NEW = "new"
    UPDATED = "updated"
    SAME = "same"
    RETURNS = "returns"
    ASKED = "asked"


@dataclass(frozen=True)
class ImportEntry:
    """What importing would do with one row."""

    listed: ListedPerson
    candidate: Candidate | None
    possible: tuple[Candidate, ...]
    is_settled: bool

    @property
    def member(self) -> Member | None:
        return self.candidate.member if self.candidate and self.candidate.is_here else None

    @property
    def changes(self) -> dict[str, object]:
        """The details that the row would change. An empty or missing column changes nothing."""
        given = {name: value for name in FIELDS if (value := getattr(self.listed, name))}
        if self.member and has_no_name(self.listed):
            del given["name"]
        return {k: v for k, v in given.items() if v != getattr(self.member, k, None)}

    @property
    def effect(self) -> Effect:
        if not self.is_settled:
            return Effect.ASKED
        if not self.member:
            return Effect.NEW
        if self.member.left_at:
            return Effect.RETURNS
        return Effect.UPDATED if self.changes or not self.member.is_listed else Effect.SAME


def plan_import(
    class_session: ClassSession, roster: Roster, answers: Mapping[int, str]
) -> list[ImportEntry]:
    """Work out what importing would do with each row, and change nothing.

    `answers` says who the uncertain rows are, by row number. Raise `InputError` if the answers make
    two rows the same learner.
    """
    matches = match(class_session, roster.people)
    entries = [_entry(row, matches[row.row], answers.get(row.row)) for row in roster.people]
    claims = Counter(entry.candidate.person.id for entry in entries if entry.candidate)
    twice = [e.listed.row for e in entries if e.candidate and claims[e.candidate.person.id] > 1]
    if twice:
        text = _("Rows {rows} cannot be the same learner. Answer that one of them is someone new.")
        raise InputError(text.format(rows=", ".join(map(str, twice))))
    return entries


def _entry(row: ListedPerson, found: Match, answer: str | None) -> ImportEntry:
    if answer == NEW:
        return ImportEntry(row, None, found.possible, True)
    if not (answer and found.possible):
        return ImportEntry(row, found.certain, found.possible, not found.possible)
    chosen = [k for k in found.possible if answer == SAME or k.person.id.startswith(answer)]
    is_settled = len(chosen) == 1
    return ImportEntry(row, chosen[0] if is_settled else None, found.possible, is_settled)


def questions_in(entries: Sequence[ImportEntry]) -> Text:
    """Write out the open questions for the command line, which has no preview page."""
    asked = [entry for entry in entries if not entry.is_settled]
    lines = [_("Nothing was imported, as it is not certain who these rows are.")]
    for entry in asked:
        row = entry.listed.row
        lines.append(_("Row {row}: {details}", row=row, details=details_of(entry.listed)))
        for candidate in entry.possible:
            same = f"  --same {row}" + f"={candidate.person.id[:6]}" * (len(entry.possible) > 1)
            lines.append(_("{option} if it is {who}", option=same, who=candidate.in_words))
        new = f"  --new {row}"
        lines.append(_("{option} if it is someone new", option=new))
    lines.append(_("Import it again with one answer for each row. Rows can be listed: --new 2,5-9"))
    return Text.join(*lines, separator="\n")


def import_roster(class_session: ClassSession, entries: Sequence[ImportEntry]) -> Counter[Effect]:
    """Save the entries and count their effects. Raise `InputError` if a question is still open."""
    session, school_class = class_session.session, class_session.school_class
    effects = Counter(entry.effect for entry in entries)
    if effects[Effect.ASKED]:
        raise InputError(questions_in(entries))
    require_room(session, school_class.id, effects[Effect.NEW] + effects[Effect.RETURNS])
    if changed := [entry for entry in entries if entry.effect is not Effect.SAME]:
        with class_session.changing(_("A list was imported.")):
            for entry in changed:
                member = _save(class_session, entry)
                if entry.candidate:
                    link_earlier_attempts(session, school_class.id, member=member)
    return effects


def _save(class_session: ClassSession, entry: ImportEntry) -> Member:
    if member := entry.member:
        if member.left_at:
            member.left_at = None
            class_session.record(_("They came back to the class."), member)
        set_details(class_session, member, entry.changes)
        put_on_the_list(class_session, member)
        return member
    candidate, session = entry.candidate, class_session.session
    person = candidate.person if candidate else people.add(session, entry.listed.name, Role.LEARNER)
    class_id = class_session.school_class.id
    member = Member(id=new_id(), class_id=class_id, person=person, is_listed=True, **entry.changes)
    session.add(member)
    session.flush()
    text = _("They were listed, with an account that they had.")
    class_session.record(text if candidate else _("They were listed."), member, details_of(member))
    return member
