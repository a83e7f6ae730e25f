"""The cases of agent-loop: the model's tool calls, and what should come of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from expectations import request_of, requests

from stoplab_grader.authoring import (
    Ask,
    Case,
    CaseBuilder,
    Expectation,
    Language,
    Outcome,
    Rule,
    Text,
    World,
    ends_with,
    model_calls,
    prints,
    sends_back,
    sends_back_error,
)

AMPLE = 9
"""A limit on steps that is never reached, for the cases that are not about the limit."""

ACCENTED = "San José"
_CITIES = ("Cali", "Caracas", "Cusco", "Lima", "Madrid", "Managua", "Oslo", "Quito", "Toledo")
_USERS = ("Ana", "Bruno", "Chen", "Dara", "Elena", "Farid")
_GREETING = Text("Good morning! How are you?", "¡Buenos días! ¿Qué tal estás?")
_THANKS = Text("Very well, thank you for asking.", "Muy bien, gracias por preguntar.")


@dataclass(frozen=True)
class PlannedCall:
    """A tool call that the model makes, and what should come of it."""

    ask: Ask
    request: str | None = None
    """The request that must reach the tools, as `request_of` writes it. A bad call has none."""
    values: tuple[object, ...] | None = None
    """What its result must hold. None stands for an error."""
    question: Text | None = None
    """The sentence that it adds to the task."""
    fact: Text | None = None
    """The sentence that it adds to the model's answer."""


def bad_call(name: str, arguments: str) -> PlannedCall:
    """Return a call that the agent must not run."""
    return PlannedCall(Ask(name=name, arguments=arguments))


def weather_call(city: str) -> tuple[Ask, str]:
    return Ask(name="get_weather", arguments={"city": city}), request_of("GET /weather", city)


def database_call(sql: str) -> tuple[Ask, str]:
    return Ask(name="query_database", arguments={"sql": sql}), request_of("POST /database", sql)


class Shop:
    """What the tools hold for one seed. The nth user lives in the nth city."""

    def __init__(self, seed: int) -> None:
        random = Random(seed)
        self.cities = [*random.sample(_CITIES, len(_CITIES)), ACCENTED]
        self.users = random.sample(_USERS, len(_USERS))
        # No whole numbers: JavaScript would write 21.0 as 21.
        degrees = [tenths / 10 for tenths in range(101, 350) if tenths % 10]
        self.celsius = dict(zip(self.cities, random.sample(degrees, len(self.cities)), strict=True))

    @property
    def world(self) -> World:
        rows = ", ".join(f"('{name}', '{self.cities[n]}')" for n, name in enumerate(self.users))
        return World(
            database=f"CREATE TABLE users (name TEXT, city TEXT); INSERT INTO users VALUES {rows};",
            weather={city: {"celsius": c, "sky": "clouds"} for city, c in self.celsius.items()},
        )

    def weather(self, number: int) -> PlannedCall:
        city = self.cities[number]
        question = Text("What is the weather in {city}?", "¿Qué tiempo hace en {city}?")
        fact = Text("It is {celsius} degrees in {city}.", "En {city} hay {celsius} grados.")
        return PlannedCall(
            *weather_call(city),
            values=(self.celsius[city],),
            question=question.format(city=city),
            fact=fact.format(city=city, celsius=self.celsius[city]),
        )

    def home(self, number: int) -> PlannedCall:
        name, city = self.users[number], self.cities[number]
        fact = Text("{name} lives in {city}.", "{name} vive en {city}.")
        return PlannedCall(
            *database_call(f"SELECT city FROM users WHERE name = '{name}'"),
            values=(city,),
            question=Text("Where does {name} live?", "¿Dónde vive {name}?").format(name=name),
            fact=fact.format(name=name, city=city),
        )


NO_ROWS = PlannedCall(
    *database_call("SELECT city FROM users WHERE name = 'Zoe'"),
    values=(),
    question=Text("Where does Zoe live?", "¿Dónde vive Zoe?"),
    fact=Text("No user is called Zoe.", "No hay nadie que se llame Zoe."),
)


@dataclass(frozen=True)
class Dialogue:
    """What the model says in one case. How the run must end follows from it."""

    id: str
    shop: Shop
    language: Language
    replies: Sequence[Sequence[PlannedCall]] = ()
    """The tool calls of each reply. The answer comes after the last."""
    limit: int = AMPLE
    cut_at: int | None = None
    """The step whose reply is cut off."""
    question: Text | None = None
    conclusion: Text | None = None
    aside: Text | None = None
    """What the model says beside its tool calls."""

    @property
    def task(self) -> str:
        questions = [call.question for call in self._calls() if call.question]
        return (self.question or Text.join(*questions or [_GREETING])).say(self.language)

    @property
    def answer(self) -> str:
        facts = [call.fact for call in self._calls() if call.fact]
        return (self.conclusion or Text.join(*facts or [_THANKS])).say(self.language)

    @property
    def ending(self) -> tuple[Outcome, int]:
        steps = self.cut_at or len(self.replies) + 1
        if steps > self.limit:
            return Outcome.BUDGET, self.limit
        return Outcome.STUCK if self.cut_at else Outcome.DONE, steps

    def case(self, *expect: Expectation) -> Case:
        build = CaseBuilder(self.language, self.shop.world, {"MAX_STEPS": self.limit})
        return build.case(self.id, *expect, task=self.task, replies=self._rules())

    def requests(self) -> Expectation:
        """Expect the requests of each step but the last, whose reply is an answer or cut off."""
        calls = self._calls(self.ending[1] - 1)
        return requests([call.request for call in calls if call.request])

    def whole_case(self, *more: Expectation) -> Case:
        """Return a case that expects the right requests, results, answer and ending."""
        outcome, steps = self.ending
        end = (model_calls(steps), ends_with(outcome, steps))
        if outcome is Outcome.BUDGET:  # Whether the last step's calls are run is left open.
            return self.case(*end, *more)
        results = [
            sends_back_error(number) if call.values is None else sends_back(number, *call.values)
            for number, call in enumerate(self._calls(steps - 1), 1)
        ]
        answer = [prints(self.answer)] if outcome is Outcome.DONE else []
        return self.case(self.requests(), *results, *answer, *end, *more)

    def _calls(self, steps: int | None = None) -> list[PlannedCall]:
        return [call for reply in self.replies[:steps] for call in reply]

    def _rules(self) -> list[Rule]:
        aside = self.aside.say(self.language) if self.aside else None
        rules = [
            Rule(text=aside, calls=tuple(call.ask for call in reply)) for reply in self.replies
        ]
        rules.append(Rule(text=self.answer))
        if self.cut_at:
            whole = rules[self.cut_at - 1]
            half = whole.text and whole.text[: len(whole.text) // 2]
            rules[self.cut_at - 1] = Rule(text=half, calls=whole.calls, finish="length")
        return rules
