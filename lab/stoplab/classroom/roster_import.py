"""Importing a roster: what each row would do, the questions that this leaves, and doing it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from stoplab.accounts import people
from stoplab.classroom.attribution import gather
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.enrolment import FIELDS, put_on_the_list, require_room, set_details
from stoplab.classroom.matching import Known, Match, has_no_name, match
from stoplab.classroom.members import details_of
from stoplab.messages import _
from stoplab.roster.model import ListedPerson, Roster
from stoplab.store.base import new_id
from stoplab.store.class_tables import Member
from stoplab.store.tables import Role
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

NEW, SAME = "new", "same"
"""Answers. `SAME` will do where only one person is possible; otherwise the start of their id."""


class Effect(StrEnum):
    NEW = "new"
    UPDATED = "updated"
    SAME = "same"
    RETURNS = "returns"
    ASKED = "asked"


@dataclass(frozen=True)
class Entry:
    """What importing would do with one row."""

    listed: ListedPerson
    known: Known | None
    possible: tuple[Known, ...]
    is_settled: bool

    @property
    def member(self) -> Member | None:
        return self.known.member if self.known and self.known.is_here else None

    @property
    def news(self) -> dict[str, object]:
        """A roster that lacks a column takes nothing away."""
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
        return Effect.UPDATED if self.news or not self.member.is_listed else Effect.SAME


def plan_import(teaching: ClassSession, roster: Roster, answers: Mapping[int, str]) -> list[Entry]:
    """Changes nothing. `answers` are by row. Raises `InputError` for one that cannot be right."""
    matches = match(teaching, roster.people)
    entries = [_entry(row, matches[row.row], answers.get(row.row)) for row in roster.people]
    claims = Counter(entry.known.person.id for entry in entries if entry.known)
    if twice := [e.listed.row for e in entries if e.known and claims[e.known.person.id] > 1]:
        text = _("Rows {rows} cannot be the same learner. Answer that one of them is someone new.")
        raise InputError(text.format(rows=", ".join(map(str, twice))))
    return entries


def _entry(row: ListedPerson, found: Match, answer: str | None) -> Entry:
    if answer == NEW:
        return Entry(row, None, found.possible, True)
    if not (answer and found.possible):
        return Entry(row, found.certain, found.possible, not found.possible)
    chosen = [k for k in found.possible if answer == SAME or k.person.id.startswith(answer)]
    return Entry(row, chosen[0] if len(chosen) == 1 else None, found.possible, len(chosen) == 1)


def questions_in(entries: Sequence[Entry]) -> Text:
    """For a script, which has no preview to answer in."""
    asked = [entry for entry in entries if not entry.is_settled]
    lines = [_("Nothing was imported, as it is not certain who these rows are.")]
    for entry in asked:
        row = entry.listed.row
        lines.append(_("Row {row}: {details}", row=row, details=details_of(entry.listed)))
        for known in entry.possible:
            same = f"  --same {row}" + f"={known.person.id[:6]}" * (len(entry.possible) > 1)
            lines.append(_("{option} if it is {who}", option=same, who=known.in_words))
        new = f"  --new {row}"
        lines.append(_("{option} if it is someone new", option=new))
    lines.append(_("Import it again with one answer for each row. Rows can be listed: --new 2,5-9"))
    return Text.join(*lines, separator="\n")


def import_roster(teaching: ClassSession, entries: Sequence[Entry]) -> Counter[Effect]:
    """Raises `InputError`, with nothing imported, while a question is open."""
    session, group = teaching.session, teaching.group
    effects = Counter(entry.effect for entry in entries)
    if effects[Effect.ASKED]:
        raise InputError(questions_in(entries))
    require_room(session, group.id, effects[Effect.NEW] + effects[Effect.RETURNS])
    if changed := [entry for entry in entries if entry.effect is not Effect.SAME]:
        with teaching.changing(_("A list was imported.")):
            for entry in changed:
                member = _save(teaching, entry)
                if entry.known:
                    gather(session, group.id, member=member)
    return effects


def _save(teaching: ClassSession, entry: Entry) -> Member:
    if member := entry.member:
        if member.left_at:
            member.left_at = None
            teaching.record(_("They came back to the class."), member)
        set_details(teaching, member, entry.news)
        put_on_the_list(teaching, member)
        return member
    known, session = entry.known, teaching.session
    person = known.person if known else people.add(session, entry.listed.name, Role.LEARNER)
    class_id = teaching.group.id
    member = Member(id=new_id(), class_id=class_id, person=person, is_listed=True, **entry.news)
    session.add(member)
    session.flush()
    text = _("They were listed, with an account that they had.")
    teaching.record(text if known else _("They were listed."), member, details_of(member))
    return member
