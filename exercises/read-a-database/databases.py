"""The databases of the cases. Dates are relative to now, and days away from the week's edge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

Tables = Mapping[str, Sequence[str]]
"""Each table's columns."""

ANA, ONEILL, NICKNAME = "Ana", "O'Neill", 'Luis "Lucho" Paz'
SQL_NAME = "Bo'; DELETE FROM users; --"
CUSTOMERS = (ANA, "Anabel", ONEILL, NICKNAME, SQL_NAME)
_CITIES = ("Bilbao", "Cusco", "Dublin", "Galway", "Oaxaca", "Quito", "Rosario", "Valencia")

USERS: Tables = {"users": ("id", "name", "city", "signed_up", "updated_at")}
MEMBERS: Tables = {"members": ("id", "nickname", "town", "joined_on", "last_seen")}
OTHERS: Tables = {
    "parcels": ("id", "courier", "weight_grams"),
    "reviews": ("id", "stars", "written_on"),
}


@dataclass(frozen=True)
class Shop:
    """Some users who signed up this week, and the customers, who did so long ago."""

    recent: int
    cities: Mapping[str, str]
    """Each customer's city, which nobody else has."""

    @classmethod
    def of(cls, seed: int) -> "Shop":
        random = Random(seed)
        cities = random.sample(_CITIES, len(CUSTOMERS))
        return cls(random.randint(11, 39), dict(zip(CUSTOMERS, cities, strict=True)))

    @property
    def total(self) -> int:
        return self.recent + len(self.cities)

    def sql(self, tables: Tables = USERS) -> str:
        old = [(name, city, 20 + 9 * n) for n, (name, city) in enumerate(self.cities.items())]
        new = [(f"user{n}", "Lima", 2 + n % 3) for n in range(self.recent)]
        return _sql(tables, old + new)


def towns(count: int) -> list[str]:
    return [f"town{number}" for number in range(1, count + 1)]


def crowd(count: int) -> str:
    """Return the SQL for this many users, all called Ana, each in a town of her own."""
    return _sql(USERS, [(ANA, town, 30) for town in towns(count)])


def _sql(tables: Tables, people: Sequence[tuple[str, str, int]]) -> str:
    """Create the tables, and fill the first with each name, city and days since signing up."""
    creates = "".join(
        f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {', '.join(columns[1:])});\n"
        for table, columns in tables.items()
    )
    rows = ",\n".join(
        f"(NULL, {_quoted(name)}, {_quoted(city)}, date('now', '-{days} days'), date('now'))"
        for name, city, days in people
    )
    return f"{creates}INSERT INTO {next(iter(tables))} VALUES {rows};"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
