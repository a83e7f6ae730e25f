"""Plays random school terms across two classes, and watches every attempt and every mark."""

from collections import Counter
from datetime import datetime, timedelta
from itertools import product
from random import Random

import pytest
from sqlalchemy import select

from stoplab.classroom.gradebook import columns_of, gradebook
from stoplab.classroom.marks import rounded
from stoplab.store.class_tables import Change, Member
from stoplab.store.database import open_database
from stoplab.store.tables import Attempt, AttemptFile, Merge, Person, Result
from stoplab_grader.errors import InputError

from tests.school import JSON, PASSWORD
from tests.tiny import RENAMED_STEP, TYPO, WORTH_MORE

# These are few, so that siblings, namesakes and reused numbers turn up all the time.
NAMES = ["Ana Gil", "Eva Gil", "Sam Lee"]
ROWS = list(product(NAMES, ["", "gil@example.org", "sam@example.org"], "123"))
DAYS = ["", "", "2026-03-05", "2026-03-10", "2026-03-15"]
SIDES, PICKS = range(2), range(12)
RULES = []


def rule(weight=1, **choices):
    """Register something that can happen in a term, with the choices for each argument."""

    def add(method):
        RULES.extend([(method, choices)] * weight)
        return method

    return add


class Term:
    def __init__(self, school):
        self.school, self.database, self.happened = school, school.database, Counter()
        self.classes = [self.school.new_class(name=name, zone="Madrid") for name in ("4A", "4B")]
        self.headers = JSON | {"X-CSRFToken": self.school.owner.token()}
        self.logins = (f"user{number}" for number in range(1000))
        self.owners, self.results, self.marks, self.lines = {}, set(), {}, set()

    def send(self, what, path, **form):
        """Send a form as the teacher. The lab may refuse it, but must not crash."""
        answer = self.school.owner.client.post(path, headers=self.headers, data=form)
        assert answer.status_code in (200, 400, 503), answer.text
        self.happened[what] += answer.status_code == 200
        return answer.status_code == 200

    def pick(self, number, query):
        with self.database.read() as session:
            found = session.scalars(query).all()
        return found[number % len(found)] if found else None

    def place(self, side, number):
        places = select(Member).filter_by(class_id=self.classes[side].id, merged_into=None)
        member = self.pick(number, places.join(Person).order_by(Person.created_at))
        return f"{self.classes[side].path}/learners/{member.id}", member

    def learner(self, number):
        accounts = select(Person).where(Person.login.is_not(None), ~Person.is_retired)
        return self.pick(number, accounts.order_by(Person.created_at))

    def assignment(self, side, number):
        listed = self.classes[side].facts("assignments")
        return listed[number % len(listed)]["id"]

    def begin(self):
        for school_class in self.classes:
            school_class.assign(due="2026-03-10", penalty="10")
            school_class.add("Name,Email\nAna Gil,gil@example.org")
            school_class.join(login := next(self.logins), name="Ana Gil")
            self.school.attempt(login, 1, at=datetime(2026, 3, 12))
        self.check(attempted_by="anyone")

    @rule(
        side=SIDES,
        rows=[[row] for row in ROWS] + list(zip(ROWS, ROWS[13:], strict=False)),
        answer="nsx",
    )
    def import_a_list(self, side, rows, answer):
        lines = "\n".join(["Name,Email,Student number", *map(",".join, rows)])
        answers = dict.fromkeys(("row-2", "row-3"), {"n": "new", "s": "same", "x": ""}[answer])
        names = self.names_by_person()
        self.send("import", f"{self.classes[side].path}/roster", lines=lines, **answers)
        if answer != "s":  # Nobody who was there has become somebody else.
            now = self.names_by_person()
            assert all(now[person] <= names[person] for person in names)
        self.check()

    @rule(side=SIDES, name=NAMES, who=[None, None, 1, 2, 3])
    def join_by_the_code(self, side, name, who):
        listed = self.listed_places()
        if who is None:
            self.classes[side].join(next(self.logins), name=name)
        elif (person := self.learner(who)).password_hash:
            self.school.visitor().sign_in(person.login).post("/join", code=self.classes[side].code)
        self.happened["join"] += 1
        assert self.listed_places() == listed
        self.check()

    @rule(side=SIDES, number=PICKS, who=[None, None, 1, 2, 3])
    def use_a_link(self, side, number, who):
        path, member = self.place(side, number)
        if member.person.login is None:
            (link,), browser = self.school.owner.links(f"{path}/reset"), self.school.visitor()
            if who is None:
                browser.post(link, username=next(self.logins), password=PASSWORD)
            else:
                form = {"account": self.learner(who).login, "password": PASSWORD}
                assert browser.post(f"{link}/add", None, **form).status_code in (303, 400)
            self.happened["link"] += 1
        self.check()

    @rule(2, side=SIDES, one=PICKS, other=PICKS)
    def merge(self, side, one, other):
        path, kept = self.place(side, one)
        retired = self.place(side, other)[1]
        self.send("merge", f"{path}/merge", other=retired.id)
        self.check(may_change_hands={kept.person_id, retired.person_id})

    @rule(2, side=SIDES, number=PICKS)
    def undo_a_link(self, side, number):
        path, member = self.place(side, number)
        with self.database.read() as session:
            retired = session.scalars(select(Merge.retired_id).filter_by(kept_id=member.person_id))
            people = {member.person_id, *retired}
        self.send("undo" if len(people) > 1 else "detach", f"{path}/unlink")
        self.check(may_change_hands=people)

    @rule(2, side=SIDES, number=PICKS, action=["move", "leave", "return"])
    def move_or_leave(self, side, number, action):
        self.send(action, f"{self.place(side, number)[0]}/{action}", to=self.classes[1 - side].id)
        self.check()

    @rule(3, who=PICKS, score=[None, 0, 1, 2, 3], day=range(21))
    def attempt(self, who, score, day):
        person, at = self.learner(who), datetime(2026, 3, 1, 12) + timedelta(days=day)
        reports = [score] if self.school.course().ids else []
        try:
            self.school.attempt(person.id, *reports, at=at)
        except InputError:
            self.check()
        else:
            self.happened["attempt"] += 1
            self.check(attempted_by=person.id)

    @rule(
        side=SIDES,
        opens=DAYS,
        due=DAYS,
        closes=DAYS,
        to_step=["", "", "1"],
        more=[{}, {"ignores_practice": "on"}],
    )
    def set_terms(self, side, more, **form):
        form |= more | {"penalty": "25" if form["due"] else ""}
        form |= {"weight": f"{DAYS.index(form['closes'])},5", "period": form["due"][-2:]}
        self.send("terms", f"{self.classes[side].path}/assignments", module="echo", **form)
        self.check(side=side)

    @rule(side=SIDES, zone=["Tokyo", "Bogotá", "UTC"])
    def change_the_zone(self, side, zone):
        form = {"name": f"4{'AB'[side]}", "zone": zone, "has_code": "on"}
        self.send("zone", f"{self.classes[side].path}/settings", **form)
        self.check(is_still=True)

    @rule(side=SIDES, number=PICKS, points=["", "0", "0.5"], until=DAYS)
    def decide_by_hand(self, side, number, points, until):
        path = f"{self.place(side, number)[0]}/marks/{self.assignment(side, number)}"
        self.send("override", f"{path}/override", points=points, comment="Why")
        self.check(side=side)
        self.send("extension", f"{path}/extension", until=until)
        self.check(side=side)

    @rule(edits=[(), (), (WORTH_MORE,), RENAMED_STEP, (TYPO,)])
    def edit_the_module(self, edits):
        self.school.edit(*edits)
        self.happened["edit"] += 1
        self.check(is_still=True)

    @rule(side=SIDES, number=PICKS, score=range(4), applies=[True, True, False])
    def regrade(self, side, number, score, applies):
        path = f"{self.classes[side].path}/assignments/{self.assignment(side, number)}/regrade"
        if self.send("regrade", path):
            with self.database.read() as session:
                due = select(Attempt.id).where(
                    Attempt.retry_at.is_not(None), Attempt.error.is_(None)
                )
                again = session.scalars(due).all()
            for attempt in again:
                self.school.mark(attempt, score)
        self.check(is_still=True)
        if applies:
            self.send("apply", f"{path}/apply")
            self.check(side=side)

    def open_every_page(self):
        for side, school_class in enumerate(self.classes):
            paths = [school_class.path + page for page in ("", "/learners", "/history", "/export")]
            for number in PICKS:
                place, assignment = self.place(side, number)[0], self.assignment(side, number)
                paths += [place, f"{place}/marks/{assignment}", f"{place}/data"]
                paths.append(f"{school_class.path}/assignments/{assignment}")
            for path in set(paths):
                school_class.browser.get(f"{path}?names=1")

    def check_totals(self):
        """Work each year's total out from the export's marks, and compare it with the learner's."""
        for school_class in self.classes:
            (header, *rows), tasks = school_class.rows(), school_class.facts("assignments")
            year = header.index("Year total (out of 10)")
            most = [float(title.rpartition(" ")[2][:-1]) for title in header[4 : 4 + len(tasks)]]
            for row, learner in zip(rows, school_class.facts("learners"), strict=True):
                path = f"{school_class.path}/learners/{learner['id']}/totals"
                theirs = school_class.browser.call("GET", path)["totals"][-1]["points"]
                assert theirs == (float(row[year]) if row[year] else None)
                if "Still being marked" in row[-1]:
                    continue
                counted = [
                    (task["weight"], float(mark or 0) / points)
                    for task, mark, points in zip(tasks, row[4:], most, strict=False)
                    if mark or task["due"] or task["closes"]
                ]
                weights = sum(weight for weight, _share in counted)
                earned = sum(weight * share for weight, share in counted)
                assert theirs == (rounded(10 * earned / weights) if weights else None)
                self.happened["total"] += 1

    def erase_and_bring_back(self):
        """Erase both classes with most of their learners, and bring them back from a backup."""
        owner, exports = self.school.owner, [one.rows() for one in self.classes]
        path = f"/school/backups/{owner.script('/school/backups')['name']}/bring-back"
        for one, name in zip(self.classes, ("4A", "4B"), strict=True):
            owner.script(f"{one.path}/delete", confirm=name, with_learners="on")
        for name in ("4B", "4A"):
            owner.script(path, **{"class": name})
        assert [one.rows() for one in self.classes] == exports
        for name in ("4A", "4B"):
            assert "nothing was changed" in owner.script(path, **{"class": name})["message"]

    def names_by_person(self):
        with self.database.read() as session:
            members = session.scalars(select(Member)).all()
        return {
            m.person_id: {o.name for o in members if o.person_id == m.person_id} for m in members
        }

    def listed_places(self):
        with self.database.read() as session:
            return set(
                session.execute(select(Member.id, Member.person_id).filter_by(is_listed=True))
            )

    def check(self, attempted_by=None, may_change_hands=frozenset(), side=None, is_still=False):
        with self.database.read() as session:
            with_files = select(Attempt.id, Attempt.person_id).join(AttemptFile)
            owners = dict(session.execute(with_files).all())
            results = set(session.execute(select(Result.attempt_id, Result.number, Result.report)))
            lines = session.scalars(select(Change).order_by(Change.created_at)).all()
            retired = set(session.scalars(select(Person.id).filter_by(is_retired=True)))
            marks, places = {}, {m.id: m for m in session.scalars(select(Member))}
            for school_class in self.classes:
                members = [
                    member
                    for member in places.values()
                    if member.class_id == school_class.id and not member.merged_into
                ]
                book = gradebook(session, columns_of(session, school_class.id), members)
                for row in book.rows:  # One learner's marks are never taken from memory.
                    assert gradebook(session, book.columns, [row.member]).rows == (row,)
                marks |= {
                    (row.member.id, column.assignment.id): (
                        rounded(mark.points),
                        column.scope.points,
                    )
                    for row in book.rows
                    for column, mark in zip(book.columns, row.marks, strict=True)
                    if mark.points is not None
                }
        assert self.results <= results, "A result was lost or overwritten."
        assert not retired & set(owners.values()), "An attempt is out of everyone's reach."
        assert all(m.merged_into for m in places.values() if m.person_id in retired)
        for attempt, owner in self.owners.items():
            assert owners[attempt] == owner or {owner, owners[attempt]} <= may_change_hands
        new = {(c.member_id, c.assignment_id): c for c in lines if c.id not in self.lines}
        for key in (k for k in self.marks | marks if self.marks.get(k) != marks.get(k)):
            before, after = (side.get(key, (None,))[0] for side in (self.marks, marks))
            assert not is_still, "A mark moved where none may."
            assert side is None or places[key[0]].class_id == self.classes[side].id
            if attempted_by:
                assert attempted_by in ("anyone", places[key[0]].person_id)
                assert after >= (before or 0)
            else:
                assert (new[key].before, new[key].after) == (before, after)
                self.happened["recorded move"] += 1
        self.owners, self.results, self.marks = owners, results, marks
        self.lines = {line.id for line in lines}


@pytest.fixture
def database(request, tmp_path):
    is_sqlite = not request.node.get_closest_marker("postgresql")
    database = open_database(
        tmp_path / "lab.sqlite" if is_sqlite else request.getfixturevalue("postgresql")
    )
    yield database
    database.engine.dispose()


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, pytest.param(2, marks=pytest.mark.postgresql)])
def test_no_attempt_is_lost_or_changes_hands_and_no_mark_moves_unrecorded(school, seed):
    term, random = Term(school), Random(seed)
    term.begin()
    for _step in range(250):
        method, choices = random.choice(RULES)
        arguments = {name: random.choice(values) for name, values in choices.items()}
        print(method.__name__, arguments)  # Shown when it fails.
        method(term, **arguments)
    term.check_totals()
    term.erase_and_bring_back()
    term.open_every_page()
    played = "import join link merge undo detach move leave attempt terms edit apply override"
    assert [
        what for what in (*played.split(), "total", "recorded move") if not term.happened[what]
    ] == []
