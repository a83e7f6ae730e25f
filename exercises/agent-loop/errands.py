"""The tool calls that the model makes in this module, and what should come of each."""

from dataclasses import dataclass
from random import Random

from stoplab_grader.authoring import Ask, Text, World

ACCENTED = "San José"
_CITIES = ("Cali", "Caracas", "Cusco", "Lima", "Madrid", "Managua", "Oslo", "Quito", "Toledo")
_USERS = ("Ana", "Bruno", "Chen", "Dara", "Elena", "Farid")


@dataclass(frozen=True)
class Errand:
    """One tool call of the model."""

    ask: Ask
    request: str | None = None
    """What must reach the tools' service, as `request_of` writes it. A bad call reaches nothing."""
    values: tuple[object, ...] | None = None
    """What its result must hold. None stands for an error."""
    question: Text | None = None
    """Its share of the task."""
    fact: Text | None = None
    """Its share of the model's answer."""


def request_of(path: str, value: object) -> str:
    return f"{path} ({value})"


def bad_call(name: str, arguments: str) -> Errand:
    """A call that the agent must not run."""
    return Errand(Ask(name=name, arguments=arguments))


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

    def weather(self, number: int) -> Errand:
        city = self.cities[number]
        question = Text("What is the weather in {city}?", "¿Qué tiempo hace en {city}?")
        fact = Text("It is {celsius} degrees in {city}.", "En {city} hay {celsius} grados.")
        return Errand(
            *weather_call(city),
            values=(self.celsius[city],),
            question=question.format(city=city),
            fact=fact.format(city=city, celsius=self.celsius[city]),
        )

    def home(self, number: int) -> Errand:
        name, city = self.users[number], self.cities[number]
        fact = Text("{name} lives in {city}.", "{name} vive en {city}.")
        return Errand(
            *database_call(f"SELECT city FROM users WHERE name = '{name}'"),
            values=(city,),
            question=Text("Where does {name} live?", "¿Dónde vive {name}?").format(name=name),
            fact=fact.format(name=name, city=city),
        )


NO_ROWS = Errand(
    *database_call("SELECT city FROM users WHERE name = 'Zoe'"),
    values=(),
    question=Text("Where does Zoe live?", "¿Dónde vive Zoe?"),
    fact=Text("No user is called Zoe.", "No hay nadie que se llame Zoe."),
)
