"""The cases of agent-loop: what the tools hold, and what the model asks for and says."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from expectations import conversation, first_of, loop
from tool_calls import requests, results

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
    World,
    long_text,
    oddly_spaced,
)

AMPLE = 30
"""A limit on steps that is never reached, for the cases that are not about the limit."""

# Some libraries encode spaces and accents unasked, but none does so for the ampersand.
AWKWARD_CITY = "San José de Maipo & Pirque"
_CITIES = ("Cali", "Caracas", "Cusco", "Bilbao", "Murcia", "Managua", "Oslo", "Rosario", "Toledo")
_USERS = ("Ana", "Bruno", "Chen", "Dara", "Elena", "Farid")
_GREETING = Text("Good morning! How are you?", "¡Buenos días! ¿Qué tal estás?")
_THANKS = Text("Very well, thank you for asking.", "Muy bien, gracias por preguntar.")


@dataclass(frozen=True)
class PlannedCall:
    ask: Ask
    question: Text | None = None
    """The sentence that it adds to the task."""
    fact: Text | None = None
    """The sentence that it adds to the model's answer."""


def call(name: str, arguments: str) -> PlannedCall:
    return PlannedCall(Ask(name=name, arguments=arguments))


def weather_in(city: str, *words: Text) -> PlannedCall:
    return PlannedCall(Ask(name="get_weather", arguments={"city": city}), *words)


def query(sql: str, *words: Text) -> PlannedCall:
    return PlannedCall(Ask(name="query_database", arguments={"sql": sql}), *words)


@dataclass(frozen=True)
class Dialogue:
    """What the model says in one case. How the run must end follows from it."""

    id: str
    shop: "Shop"
    replies: Sequence[Sequence[PlannedCall]] = ()
    """The tool calls of each reply. The answer comes after the last."""
    limit: int = AMPLE
    cut_at: int | None = None
    """The step whose reply is cut off."""
    question: Text | None = None
    conclusion: Text | None = None
    aside: Text | None = None
    """What the model says beside its tool calls."""
    says_stop: bool = False
    """Replies with tool calls have the `finish_reason` of an answer, as with some providers."""
    faults: Sequence[ToolFault] = ()
    more_sql: str = ""
    """This adds to the shop's database."""

    @property
    def task(self) -> str:
        questions = dict.fromkeys(each.question for each in self._calls() if each.question)
        return (self.question or Text.join(*questions or [_GREETING])).say(self.shop.language)

    @property
    def answer(self) -> str:
        facts = dict.fromkeys(each.fact for each in self._calls() if each.fact)
        return (self.conclusion or Text.join(*facts or [_THANKS])).say(self.shop.language)

    @property
    def ending(self) -> tuple[Outcome, int]:
        steps = self.cut_at or len(self.replies) + 1
        if steps > self.limit:
            return Outcome.BUDGET, self.limit
        return Outcome.STUCK if self.cut_at else Outcome.DONE, steps

    def case(self, expect: Expectation) -> Case:
        world = self.shop.world(self.more_sql)
        build = CaseBuilder(self.shop.language, world, {"MAX_STEPS": self.limit})
        return build.case(
            self.id, expect, task=self.task, replies=self._rules(), faults=self.faults
        )

    def requests_case(self) -> Case:
        """Return a case that expects the right requests, whatever becomes of their results."""
        return self.case(requests((each.ask for each in self._calls()), last_too=True))

    def whole_case(self) -> Case:
        """Return a case that expects the right requests, results, conversation and ending."""
        asks = (each.ask for each in self._calls(max(self.ending[1] - 1, 0)))
        run = (conversation(self.task), loop(self.task, self.limit, *self.ending))
        return self.case(first_of(requests(asks), results(), *run))

    def _calls(self, steps: int | None = None) -> list[PlannedCall]:
        return [each for reply in self.replies[:steps] for each in reply]

    def _rules(self) -> list[Rule]:
        aside = self.aside and self.aside.say(self.shop.language)
        asks = (tuple(each.ask for each in reply) for reply in self.replies)
        rules = [Rule(text=aside, calls=c, finish="stop" if self.says_stop else None) for c in asks]
        rules.append(Rule(text=self.answer))
        if self.cut_at:
            whole = rules[self.cut_at - 1]
            half = whole.text and whole.text[: len(whole.text) // 2]
            rules[self.cut_at - 1] = Rule(text=half, calls=whole.calls, finish="length")
        return rules


class Shop:
    """What the tools hold for one seed. The nth user lives in the nth city."""

    def __init__(self, seed: int, language: Language) -> None:
        random = Random(seed)
        self.seed, self.language = seed, language
        self.cities = [*random.sample(_CITIES, len(_CITIES)), AWKWARD_CITY]
        self.users = random.sample(_USERS, len(_USERS))
        # No whole numbers: JavaScript would write 21.0 as 21.
        degrees = [tenths / 10 for tenths in range(101, 350) if tenths % 10]
        self.celsius = dict(zip(self.cities, random.sample(degrees, len(self.cities)), strict=True))

    def world(self, more_sql: str) -> World:
        rows = ", ".join(f"('{name}', '{self.cities[n]}')" for n, name in enumerate(self.users))
        users = f"CREATE TABLE users (name TEXT, city TEXT); INSERT INTO users VALUES {rows};"
        weather = {city: {"celsius": c, "sky": "clouds"} for city, c in self.celsius.items()}
        return World.model_validate({"database": users + more_sql, "weather": weather})

    def notes(self) -> str:
        """Return the SQL of a table with many rows, whose texts are oddly spaced."""
        rows = (f"('{oddly_spaced(long_text(self.seed + n, 80))}')" for n in range(120))
        return f"CREATE TABLE notes (note TEXT); INSERT INTO notes VALUES {', '.join(rows)};"

    def weather(self, number: int) -> PlannedCall:
        city = self.cities[number]
        question = Text("What is the weather in {city}?", "¿Qué tiempo hace en {city}?")
        fact = Text("It is {celsius} degrees in {city}.", "En {city} hay {celsius} grados.")
        values = {"city": city, "celsius": self.celsius[city]}
        return weather_in(city, question.format(**values), fact.format(**values))

    def home(self, number: int) -> PlannedCall:
        name, city = self.users[number], self.cities[number]
        return query(
            f"SELECT city FROM users WHERE name = '{name}'",
            Text(f"Where does {name} live?", f"¿Dónde vive {name}?"),
            Text(f"{name} lives in {city}.", f"{name} vive en {city}."),
        )
