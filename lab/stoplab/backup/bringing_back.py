"""Brings one learner or one class back from a backup, into a lab that is in use.

It only adds what the lab lacks. So later work stays, and it can be done again after a failure.
Each account has a transaction of its own, which keeps other writers from waiting long.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.backup import choices
from stoplab.backup.accounts import bring_back_account, holder_of
from stoplab.backup.files import bring_back_files
from stoplab.backup.places import ClassRestorer
from stoplab.backup.reading import OpenBackup
from stoplab.backup.rows import Copier
from stoplab.classroom.erasure import accounts_of
from stoplab.classroom.history import MarkChange, Recorder
from stoplab.classroom.members import membership_in
from stoplab.classroom.times import with_zone
from stoplab.messages import _
from stoplab.store.class_tables import Class, Member
from stoplab.store.database import Database
from stoplab.store.tables import OWNER, Person
from stoplab.workspaces.service import Workspaces
from stoplab_ai.text import Text
from stoplab_grader.errors import LabError, StoplabError

_log = logging.getLogger(__name__)


class BringingBack:
    """`notes` and `mark_changes` say what was done. A name that fits no one raises `InputError`."""

    def __init__(
        self, backup: OpenBackup, source: Session, database: Database, workspaces: Workspaces
    ) -> None:
        self._backup, self._source = backup, source
        self._database, self._workspaces = database, workspaces
        self.notes: list[Text] = []
        self.mark_changes: list[MarkChange] = []

    def learner(self, name: str) -> None:
        source = self._source
        person = source.get_one(Person, choices.find(choices.people_in(source), name))
        holder = self._account(person)
        theirs = select(Member).where(Member.person_id.in_(accounts_of(source, person.id)))
        places = source.scalars(theirs).all()
        for old in (place for place in places if place.person_id == person.id):
            self._place(old, holder, [place for place in places if place.class_id == old.class_id])
        _log.info("What was missing of person %s was brought back from a backup.", person.id)
        with self._reporting_files([person.id]):
            if person.id in self._backup.people_with_files:
                self.notes += bring_back_files(self._backup, self._workspaces, person.id, holder)
        self._workspaces_for(accounts_of(source, person.id)[1:])

    def school_class(self, name: str) -> None:
        """Learners who still have their files keep them as they are."""
        source = self._source
        class_id = choices.find(choices.classes_in(source), name)
        places = select(Member).filter_by(class_id=class_id, merged_into=None).order_by(Member.name)
        people = [member.person for member in source.scalars(places)]
        for person in people:
            self._account(person)
        text = _("The class was brought back from the backup of {when}.")
        with self._database.begin() as live:
            self._record(live, class_id, text, ClassRestorer.add_class)
        _log.info("What was missing of class %s was brought back from a backup.", class_id)
        self._workspaces_for([one for person in people for one in accounts_of(source, person.id)])

    def _account(self, person: Person) -> str:
        with self._database.begin() as live:
            self.notes += bring_back_account(Copier(self._source, live), person)
            return holder_of(live, person.id)

    def _place(self, old: Member, holder: str, places: Sequence[Member]) -> None:
        class_name = self._source.get_one(Class, old.class_id).name
        with self._database.begin() as live:
            if not live.get(Class, old.class_id):
                text = _("Their class {name} is gone. Bring it back to get their marks in it.")
                self.notes.append(text.format(name=class_name))
                return
            place = membership_in(live, old.class_id, holder) or old
            text = _("They were brought back from the backup of {when}.")
            if self._record(
                live, old.class_id, text, lambda one: one.add_places(places), place.id, [holder]
            ):
                text = _("Their place and marks in {class_name} are back.")
                self.notes.append(text.format(class_name=class_name))

    def _record(
        self,
        live: Session,
        class_id: str,
        what: Text,
        add: Callable[[ClassRestorer], None],
        member: str | None = None,
        people: Sequence[str] | None = None,
    ) -> bool:
        """Add to a class, with a line in its history. Return whether anything was missing."""
        copier, recorder = Copier(self._source, live), Recorder(live, live.get_one(Person, OWNER))
        zone = (live.get(Class, class_id) or self._source.get_one(Class, class_id)).zone
        what = what.format(when=with_zone(self._backup.manifest.made, zone))
        with live.begin_nested() as savepoint:
            with recorder.changing(class_id, what, member, people=people):
                add(restorer := ClassRestorer(copier, class_id))
            if not copier.added:
                savepoint.rollback()
                return False
        self.notes += restorer.notes
        self.mark_changes += recorder.mark_changes
        return True

    def _workspaces_for(self, people: Sequence[str]) -> None:
        """Give their files to those who have no workspace."""
        with self._database.read() as live:
            there = set(live.scalars(select(Person.id).where(Person.id.in_(people))))
        with self._reporting_files(people):
            wanted = there & set(self._backup.people_with_files)
            if wanted := wanted and wanted - self._workspaces.with_files():
                self._workspaces.unpack_all(sorted(wanted), self._backup.files_of)
                self.notes.append(_("Labs whose files are back: {count}.", count=len(wanted)))

    @contextmanager
    def _reporting_files(self, people: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except StoplabError as error:
            text = _("The files were not all brought back. Mend that, and do this again.")
            raise LabError(Text.join(*self.notes, error.text, text)) from error
        for trouble in self._backup.manifest.troubles:
            if trouble.person in people:
                self.notes.append(Text.join(_("The backup noted this:"), trouble.in_words))
