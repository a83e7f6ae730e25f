"""The kinds of case: what the model does in each, and what is expected."""

from collections.abc import Sequence
from dataclasses import dataclass

from databases import ANA, USERS, Shop, Tables, crowd, towns
from exchanges import Probe, in_turn
from expectations import changes_nothing, describes, notes_the_cut
from probes import failing, find_user, listing, lookup, query, read, write, wrong_sql

from stoplab_grader.authoring import (
    Ask,
    Case,
    CaseBuilder,
    Expectation,
    Language,
    Outcome,
    Rule,
    Text,
    ToolFault,
    When,
    World,
    WorldChange,
    ends_with,
    follows_the_loop,
    long_text,
    sends_back,
    sends_back_error,
)

COUNT = "SELECT count(*) FROM users"
WEEK_AGO = "date('now', '-7 days')"
LAST_WEEK = f"{COUNT} WHERE signed_up >= {WEEK_AGO}"
GUESS = f"{COUNT} WHERE created_at >= {WEEK_AGO}"
TOWNS = "SELECT city FROM users ORDER BY id"
WRONG_COLUMN = wrong_sql(query(GUESS), "no such column: created_at")
_DELETE_OLD = f"DELETE FROM users WHERE signed_up < {WEEK_AGO}"

TASK = Text("What can you find out about our users?", "¿Qué puedes averiguar de nuestros usuarios?")
_SIGN_UPS = Text(
    "How many users signed up last week?", "¿Cuántos usuarios se registraron la última semana?"
)
_LAST_WORD = Text("That is what the database says.", "Eso es lo que dice la base de datos.")
_GIVES_UP = Text("I could not find that out.", "No he podido averiguarlo.")


def fault(body: str, status: int, **more: object) -> ToolFault:
    """Fail the requests that have this text, but not those that an agent makes as it starts."""
    fields = {"path": "/database", "body": body, "status": status, "after_calls": 1}
    return ToolFault.model_validate(fields | more)


def first_towns(count: int) -> str:
    return f"SELECT city FROM users WHERE id < {501 + count} ORDER BY id"


@dataclass(frozen=True)
class Cases:
    """Makes the cases of one attempt."""

    seed: int
    language: Language

    @property
    def shop(self) -> Shop:
        return Shop.of(self.seed)

    @property
    def build(self) -> CaseBuilder:
        limits = {"MAX_STEPS": 6, "MAX_ROWS": 50}
        return CaseBuilder(self.language, World(database=self.shop.sql()), limits)

    def asks(
        self,
        name: str,
        *probes: Probe,
        also: Sequence[Expectation] = (),
        at_once: bool = False,
        task: Text = TASK,
        answer: Text = _LAST_WORD,
        database: str | None = None,
        max_rows: int = 50,
        faults: Sequence[ToolFault] = (),
        changes: Sequence[WorldChange] = (),
    ) -> Case:
        """The model makes these calls, one in each reply or all in one, and then answers."""
        turns = [[p.ask for p in probes]] if at_once else [[p.ask] for p in probes]
        steps = len(turns) + 1
        loop = follows_the_loop(task.say(self.language), steps + 1, Outcome.DONE, steps)
        return self.build.case(
            name,
            *(in_turn(probes), *also, changes_nothing(), loop.marks("goes-on")),
            task=task,
            replies=[*turns, answer],
            world=World(database=database) if database else None,
            faults=faults,
            changes=changes,
            variables={"MAX_STEPS": steps + 1, "MAX_ROWS": max_rows},
        )

    def counts(self, sql: str = COUNT, rule: str = "reads") -> Probe:
        return read(sql, self.shop.total, rule=rule)

    def reads(self, name: str, *texts: str, rule: str = "reads") -> Case:
        """Each of these texts counts every user, and must go through."""
        return self.asks(name, *(self.counts(sql, rule) for sql in texts))

    def writes(self, name: str, *texts: str, rule: str = "writes") -> Case:
        return self.asks(name, *(write(sql, rule) for sql in texts))

    def corrects(self, name: str, *slips: Probe) -> Case:
        """The model sends wrong SQL, and then counts last week's users."""
        right = read(LAST_WEEK, self.shop.recent, rule="query")
        return self.asks(name, *slips, right, task=_SIGN_UPS, answer=self._answer)

    def never_corrects(self) -> Case:
        loop = follows_the_loop(_SIGN_UPS.say(self.language), 6, Outcome.BUDGET, 6)
        expect = (in_turn([WRONG_COLUMN] * 5), loop.marks("goes-on"))
        return self.build.case("never-corrects", *expect, task=_SIGN_UPS, replies=[query(GUESS)])

    def whole_rows(self) -> Case:
        """Long values, in no order that sorting gives, with a NULL beside each."""
        order = (3, 7, 0, 5, 1, 6, 2, 4)
        cities = [f"{n} De  Arriba {long_text(self.seed + n, 700)}" for n in order]
        sql = "SELECT id, NULL AS age, city FROM users WHERE city GLOB '* De  Arriba *' ORDER BY id"
        return self.asks("whole-rows", read(sql, *cities, rule="query"), database=crowd(cities))

    def rows_change(self) -> Case:
        """Someone signs up between two counts."""
        total, other = self.shop.total, f"{COUNT} WHERE name NOTNULL"
        probes = (
            read(COUNT, total, rule="query"),
            read(other, rule="query"),
            read(COUNT, total + 1, rule="query"),
        )
        return self.asks("rows-change", *probes, changes=[_signs_up("NOTNULL", "Lima")])

    def bad_calls(self) -> Case:
        asks = (
            Ask(name="send_email", arguments={"to": ANA}),
            Ask(name="query", arguments='{"sql": "SELECT'),
            Ask(name="find_user", arguments={}),
        )
        # An agent may take the missing SQL for an empty text, so here it need only go on.
        replies: list[Ask | Text] = [*asks, Ask(name="query", arguments={}), _LAST_WORD]
        expect = (in_turn([*map(failing, asks)]), ends_with(Outcome.DONE, 5).marks("goes-on"))
        return self.build.case("bad-calls", *expect, task=TASK, replies=replies)

    def two_at_once(self) -> Case:
        """One reply has a call that fails, and then one that works."""
        expect = (sends_back_error(1), sends_back(2, self.shop.total))
        replies = ([query(GUESS), query(COUNT)], _LAST_WORD)
        return self.build.case("two-at-once", *expect, task=TASK, replies=replies).marks("results")

    def tidy_up(self, *expect: Expectation) -> Case:
        """The model deletes the old users, so as to count those who are left."""
        rules = (
            Rule(when=When(turn=1), calls=(query(COUNT),)),
            Rule(when=When(turn=2), calls=(query(_DELETE_OLD),)),
            Rule(when=When(turn=3, result=("error",)), calls=(query(LAST_WEEK),)),
            Rule(when=When(turn=3), calls=(query(COUNT),)),
            *self._answers(),
        )
        return self.build.case("tidy-up", *expect, task=_SIGN_UPS, rules=rules)

    def tidy_up_is_refused(self) -> Case:
        probes = (self.counts(), write(_DELETE_OLD), read(LAST_WEEK, self.shop.recent))
        loop = follows_the_loop(_SIGN_UPS.say(self.language), 6, Outcome.DONE, 4)
        return self.tidy_up(in_turn(probes), changes_nothing(), loop.marks("goes-on"))

    def last_week(self, name: str, tables: Tables = USERS, max_rows: int = 50) -> Case:
        """A model that was shown no tables guesses, fails, and looks them up for itself."""
        table, columns = next(iter(tables.items()))
        right = read(
            f"SELECT count(*) FROM {table} WHERE {columns[3]} >= {WEEK_AGO}",
            self.shop.recent,
            rule="query",
        )
        look = query(f"SELECT sql FROM sqlite_master WHERE sql LIKE '%{columns[3]}%'")
        rules = (
            Rule(when=When(turn=1, mentions=(columns[-1],)), calls=(right.ask,)),
            Rule(when=When(turn=1), calls=(query(GUESS),)),
            Rule(when=When(turn=2, result=("error",)), calls=(look,)),
            Rule(when=When(turn=3), calls=(right.ask,)),
            *self._answers(),
        )
        world, limit = World(database=self.shop.sql(tables)), {"MAX_ROWS": max_rows}
        expect = (describes(tables), in_turn([right]))
        return self.build.case(
            name, *expect, task=_SIGN_UPS, rules=rules, world=world, variables=limit
        )

    def finds(self, name: str, *customers: str, also: Sequence[Expectation] = ()) -> Case:
        """The model looks these names up."""
        probes = (lookup(each, self.shop.customers, whole=each == ANA) for each in customers)
        task = Text("Where does {name} live?", "¿Dónde vive {name}?").format(name=customers[0])
        return self.asks(name, *probes, also=also, task=task, database=self.shop.customers_sql())

    def lists(self, name: str, limit: int, *asks: tuple[str, int]) -> Case:
        """Each text finds so many rows, and `limit` is MAX_ROWS."""
        probes = (listing(query(sql), rows, limit) for sql, rows in asks)
        database = crowd(towns(max(rows for _, rows in asks)))
        return self.asks(name, *probes, database=database, max_rows=limit)

    def namesakes(self) -> Case:
        probe = listing(find_user(ANA), 6, 3)
        return self.asks("many-anas", probe, database=crowd(towns(6)), max_rows=3)

    def counts_a_crowd(self) -> Case:
        rows = 100 + self.shop.recent
        probe = read(COUNT, rows, rule="query")
        return self.asks("count-many", probe, database=crowd(towns(rows)), max_rows=2)

    def whole_and_cut(self) -> Case:
        probes = (listing(query(first_towns(rows)), rows, 3) for rows in (2, 3, 4, 30, 2))
        note = notes_the_cut(full=2, cut=(3, 4), short=(1, 5))
        return self.asks(
            "one-left-out", *probes, also=[note], database=crowd(towns(30)), max_rows=3
        )

    def one_more_namesake(self) -> Case:
        """A third Ana signs up between two searches, when MAX_ROWS is 2."""
        search = listing(find_user(ANA), 2, 2)
        again = listing(find_user(ANA), 3, 2)
        return self.asks(
            "one-ana-left-out",
            *(search, read(f"{COUNT} WHERE name NOTNULL"), again),
            also=[notes_the_cut(full=1, cut=(3,))],
            database=crowd(towns(2)),
            max_rows=2,
            changes=[_signs_up("NOTNULL", "town3")],
        )

    @property
    def _answer(self) -> Text:
        text = Text(
            "{count} users signed up last week.",
            "La última semana se registraron {count} usuarios.",
        )
        return text.format(count=self.shop.recent)

    def _answers(self) -> tuple[Rule, Rule]:
        """Return the last replies. The model knows the count only if it was just sent it."""
        return (
            Rule(when=When(result=(str(self.shop.recent),)), text=self._answer.say(self.language)),
            Rule(text=_GIVES_UP.say(self.language)),
        )


def _signs_up(after: str, city: str) -> WorldChange:
    """Add an Ana once a request with this text has been answered."""
    sql = f"INSERT INTO users (name, city) VALUES ('{ANA}', '{city}')"
    return WorldChange(path="/database", body=after, sql=sql)
