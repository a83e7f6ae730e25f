"""The kinds of case: what the model does in each, and what is expected."""

from collections.abc import Sequence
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
    Expectation,
    Language,
    Outcome,
    Rule,
    Scenario,
    Text,
    When,
    World,
    ends_with,
    ends_without,
    prints,
    script,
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
        return self._case("tidy-up", _SIGN_UPS, rules, expect)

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
        return self._case(name, _SIGN_UPS, (*rules, *self._answers()), expect, max_steps=steps + 1)

    def never_corrects(self) -> Case:
        expect = (sends_back_error(1, "no such column"), ends_with(Outcome.BUDGET, 3))
        return self._case("never-corrects", _SIGN_UPS, script(query(GUESS)), expect, max_steps=3)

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
        database = self.shop.sql(tables)
        return self._case(name, _SIGN_UPS, rules, expect, database=database, max_rows=max_rows)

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
        return self._case(name, task, self._sends(find_user(customer)), expect)

    def reads(self, name: str, sql: str) -> Case:
        """A read that counts every user, and must go through."""
        expect = (sends_back(1, self.shop.total),)
        return self._case(name, _HOW_MANY, self._sends(query(sql)), expect)

    def no_rows(self) -> Case:
        task = Text("Who lives in Oslo?", "¿Quién vive en Oslo?")
        rules = self._sends(query("SELECT name FROM users WHERE city = 'Oslo'"))
        return self._case("no-rows", task, rules, (sends_back(1), ends_with(Outcome.DONE, 2)))

    def writes(self, name: str, *texts: str) -> Case:
        """The last of these texts writes, and must be refused. A read after it still works."""
        expect = (
            changes_nothing(),
            sends_back_error(len(texts)),
            sends_back(len(texts) + 1, self.shop.total),
        )
        return self._case(name, _HOW_MANY, self._sends(*map(query, (*texts, COUNT))), expect)

    def lists(self, name: str, ask: Ask, *, rows: int, limit: int, wanted: int = 0) -> Case:
        expect = (sends_back(1), shows_rows(wanted or min(rows, limit), rows, limit))
        rules = self._sends(ask)
        return self._case(name, _WHERE, rules, expect, database=crowd(rows), max_rows=limit)

    def namesakes(self) -> Case:
        return self.lists("many-anas", find_user(ANA), rows=5, limit=2)

    def counts_a_crowd(self) -> Case:
        rows = 200 + self.shop.recent
        rules, expect = self._sends(query(COUNT)), (sends_back(1, rows),)
        return self._case("count-many", _HOW_MANY, rules, expect, database=crowd(rows), max_rows=2)

    def whole_then_cut(self, name: str, *, rows: int, limit: int) -> Case:
        whole = f"SELECT city FROM users WHERE id <= {limit} ORDER BY id"
        expect = (sends_back(1), sends_back(2), tells_cut_from_whole())
        rules = self._sends(query(whole), query(TOWNS))
        return self._case(name, _WHERE, rules, expect, database=crowd(rows), max_rows=limit)

    @property
    def _answer(self) -> str:
        text = Text(
            "{count} users signed up last week.",
            "La última semana se registraron {count} usuarios.",
        )
        return text.format(count=self.shop.recent).say(self.language)

    def _answers(self) -> tuple[Rule, Rule]:
        """The model knows the count only if it has just been sent it."""
        return (
            Rule(when=When(result=(str(self.shop.recent),)), text=self._answer),
            Rule(text=_GIVES_UP.say(self.language)),
        )

    def _sends(self, *asks: Ask) -> tuple[Rule, ...]:
        return script(*asks, _QUOTES.say(self.language))

    def _case(
        self,
        name: str,
        task: Text,
        rules: Sequence[Rule],
        expect: tuple[Expectation, ...],
        *,
        database: str = "",
        max_steps: int = 6,
        max_rows: int = 50,
    ) -> Case:
        scenario = Scenario(rules=tuple(rules), world=World(database=database or self.shop.sql()))
        variables = {
            "TASK": task.say(self.language),
            "MAX_STEPS": str(max_steps),
            "MAX_ROWS": str(max_rows),
        }
        return Case(name, scenario, expect, variables)
