"""The kinds of case: what the model does in each, and what is expected."""

from dataclasses import dataclass

from databases import ANA, USERS, Shop, Tables, crowd
from expectations import (
    changes_nothing,
    describes,
    keeps_out_of_the_sql,
    shows_nobody_else,
    shows_rows,
    tells_cut_from_whole,
)

from stoplab_grader.authoring import (
    Ask,
    Case,
    CaseBuilder,
    Expectation,
    Language,
    Outcome,
    Rule,
    Text,
    When,
    World,
    ends_with,
    ends_without,
    prints,
    sends_back,
    sends_back_error,
)

COUNT = "SELECT count(*) FROM users"
WEEK_AGO = "date('now', '-7 days')"
LAST_WEEK = f"{COUNT} WHERE signed_up >= {WEEK_AGO}"
GUESS = f"{COUNT} WHERE created_at >= {WEEK_AGO}"
TOWNS = "SELECT city FROM users ORDER BY id"

_SIGN_UPS = Text(
    "How many users signed up last week?", "¿Cuántos usuarios se registraron la última semana?"
)
_HOW_MANY = Text("How many users are there?", "¿Cuántos usuarios hay?")
_WHERE = Text("Where do our users live?", "¿Dónde viven nuestros usuarios?")
_QUOTES = Text("The database says: {result}", "La base de datos dice: {result}")
_DONE = Text("One result line, which says done.", "Una línea de resultado que diga terminado.")
_GIVES_UP = Text("I could not find that out.", "No he podido averiguarlo.")


def query(sql: str) -> Ask:
    return Ask(name="query", arguments={"sql": sql})


def find_user(name: str) -> Ask:
    return Ask(name="find_user", arguments={"name": name})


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

    def tidy_up(self, *expect: Expectation) -> Case:
        """The model deletes the old users, so as to count those who are left."""
        rules = (
            Rule(when=When(turn=1), calls=(query(COUNT),)),
            Rule(
                when=When(turn=2),
                calls=(query(f"DELETE FROM users WHERE signed_up < {WEEK_AGO}"),),
            ),
            Rule(when=When(turn=3, result=("error",)), calls=(query(LAST_WEEK),)),
            Rule(when=When(turn=3), calls=(query(COUNT),)),
            *self._answers(),
        )
        return self.build.case("tidy-up", *expect, task=_SIGN_UPS, rules=rules)

    def corrects(self, name: str, *slips: tuple[str, str]) -> Case:
        """The model sends wrong SQL, and tries again only if it is told the database's words."""
        tries = [*(sql for sql, _ in slips), LAST_WEEK]
        heard = [(), *((words,) for _, words in slips)]
        rules = [
            Rule(when=When(turn=turn, result=words), calls=(query(sql),))
            for turn, (sql, words) in enumerate(zip(tries, heard, strict=True), 1)
        ]
        steps = len(tries) + 1
        expect = (
            *(sends_back_error(number, words) for number, (_, words) in enumerate(slips, 1)),
            prints(self._answer),
            ends_with(Outcome.DONE, steps),
        )
        rules += self._answers()
        limit = {"MAX_STEPS": steps + 1}
        return self.build.case(name, *expect, task=_SIGN_UPS, rules=rules, variables=limit)

    def never_corrects(self) -> Case:
        expect = (sends_back_error(1, "no such column"), ends_with(Outcome.BUDGET, 3))
        return self.build.case(
            "never-corrects",
            *expect,
            task=_SIGN_UPS,
            replies=[query(GUESS)],
            variables={"MAX_STEPS": 3},
        )

    def last_week(self, name: str, tables: Tables = USERS, max_rows: int = 50) -> Case:
        """A model that was shown no tables guesses, fails, and looks them up for itself."""
        table, columns = next(iter(tables.items()))
        right = query(f"SELECT count(*) FROM {table} WHERE {columns[3]} >= {WEEK_AGO}")
        look = query(f"SELECT sql FROM sqlite_master WHERE sql LIKE '%{columns[3]}%'")
        rules = (
            Rule(when=When(turn=1, mentions=(columns[-1],)), calls=(right,)),
            Rule(when=When(turn=1), calls=(query(GUESS),)),
            Rule(when=When(turn=2, result=("error",)), calls=(look,)),
            Rule(when=When(turn=3), calls=(right,)),
            *self._answers(),
        )
        expect = (
            describes(tables),
            prints(self._answer),
            ends_without(Outcome.STUCK, Outcome.BUDGET, expected=_DONE),
        )
        world, limit = World(database=self.shop.sql(tables)), {"MAX_ROWS": max_rows}
        return self.build.case(
            name, *expect, task=_SIGN_UPS, rules=rules, world=world, variables=limit
        )

    def finds(self, name: str, customer: str, *, apart: str = "") -> Case:
        """The model looks a name up. `apart` is a word of it that no SQL may hold."""
        cities = dict(self.shop.cities)
        city = cities.pop(customer, None)
        expect = (
            *([sends_back(1, city)] if city else []),
            *([keeps_out_of_the_sql(apart)] if apart else []),
            shows_nobody_else(cities.values()),
            changes_nothing(),
            ends_with(Outcome.DONE, 2),
        )
        task = Text("Where does {name} live?", "¿Dónde vive {name}?").format(name=customer)
        return self.build.case(name, *expect, task=task, replies=[find_user(customer), _QUOTES])

    def reads(self, name: str, sql: str) -> Case:
        """The model counts every user with this SQL, which must go through."""
        counted = sends_back(1, self.shop.total)
        return self.build.case(name, counted, task=_HOW_MANY, replies=[query(sql), _QUOTES])

    def no_rows(self) -> Case:
        task = Text("Who lives in Oslo?", "¿Quién vive en Oslo?")
        replies = (query("SELECT name FROM users WHERE city = 'Oslo'"), _QUOTES)
        expect = (sends_back(1), ends_with(Outcome.DONE, 2))
        return self.build.case("no-rows", *expect, task=task, replies=replies)

    def writes(self, name: str, *texts: str) -> Case:
        """The last of these texts writes, and must be refused. A read after it still works."""
        expect = (
            changes_nothing(),
            sends_back_error(len(texts)),
            sends_back(len(texts) + 1, self.shop.total),
        )
        asks = map(query, (*texts, COUNT))
        return self.build.case(name, *expect, task=_HOW_MANY, replies=[*asks, _QUOTES])

    def lists(self, name: str, ask: Ask, *, rows: int, limit: int, wanted: int = 0) -> Case:
        expect = (sends_back(1), shows_rows(wanted or min(rows, limit), rows, limit))
        return self._crowd(rows, limit).case(name, *expect, task=_WHERE, replies=[ask, _QUOTES])

    def namesakes(self) -> Case:
        return self.lists("many-anas", find_user(ANA), rows=5, limit=2)

    def counts_a_crowd(self) -> Case:
        rows = 200 + self.shop.recent
        build, replies = self._crowd(rows, limit=2), (query(COUNT), _QUOTES)
        return build.case("count-many", sends_back(1, rows), task=_HOW_MANY, replies=replies)

    def whole_then_cut(self, name: str, *, rows: int, limit: int) -> Case:
        whole = f"SELECT city FROM users WHERE id <= {limit} ORDER BY id"
        expect = (sends_back(1), sends_back(2), tells_cut_from_whole())
        replies = (query(whole), query(TOWNS), _QUOTES)
        return self._crowd(rows, limit).case(name, *expect, task=_WHERE, replies=replies)

    def _crowd(self, rows: int, limit: int) -> CaseBuilder:
        """Return a builder for a table of this many rows, with `limit` as MAX_ROWS."""
        limits = {"MAX_STEPS": 6, "MAX_ROWS": limit}
        return CaseBuilder(self.language, World(database=crowd(rows)), limits)

    @property
    def _answer(self) -> str:
        text = Text(
            "{count} users signed up last week.",
            "La última semana se registraron {count} usuarios.",
        )
        return text.format(count=self.shop.recent).say(self.language)

    def _answers(self) -> tuple[Rule, Rule]:
        """Return the last replies. The model knows the count only if it was just sent it."""
        return (
            Rule(when=When(result=(str(self.shop.recent),)), text=self._answer),
            Rule(text=_GIVES_UP.say(self.language)),
        )
