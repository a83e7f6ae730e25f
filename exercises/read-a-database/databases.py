"""The databases of the cases. Dates are relative to now, and days away from the week's edge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

Tables = Mapping[str, Sequence[str]]
"""Each table's columns, as `CREATE TABLE` has them."""

ANA, ONEILL, NICKNAME, SQL_NAME = "Ana", "O'Neill", 'Luis "Lucho" Paz', "Bo'; DELETE FROM users; --"
NAMESAKE = "Eva"
LOOK_ALIKES = ("ana", " Ana ", "A_a", "An%")
ODD_NAMES = ("José  Ñúñez-Ríos Jr.", "007", "Who? \\ {0} $1", "María " * 20 + "Paz")
_CUSTOMERS = (ANA, ONEILL, NICKNAME, SQL_NAME, *LOOK_ALIKES, *ODD_NAMES, "Anabel", *[NAMESAKE] * 3)
_CITIES = (
    *("Arica", "Bergen", "Bilbao", "Cardiff", "Cusco", "Dublin", "Durango", "Galway"),
    *("Leeds", "Mendoza", "Oaxaca", "Perth", "Quito", "Rosario", "Toledo", "Valencia"),
)
_OLD_USERS = 5

USERS: Tables = {"users": ("id", "name", "city", "signed_up", "updated_at")}
MEMBERS: Tables = {"members": ("id", "nickname", "town", "joined_on", "last_seen")}
THREE_TABLES: Tables = {
    **USERS,
    "parcels": ("id", "courier", "weight_grams"),
    "reviews": ("id", "stars", "written_on"),
}
MANY_TABLES: Tables = {
    **USERS,
    # UNIQUE gives sqlite_master a row that is no table, and has no SQL.
    '"order items"': ("id", "price DECIMAL(8, 2)", "barcode TEXT UNIQUE"),
    **{f"sales_{n}": ("id", *(f"week_{week}_of_{n}" for week in range(1, 22))) for n in range(10)},
}


@dataclass(frozen=True)
class Shop:
    """The people whom the seed picks."""

    recent: int
    """This many users signed up last week."""
    customers: Sequence[tuple[str, str]]
    """Each has a name, and a city that nobody else has."""

    @classmethod
    def of(cls, seed: int) -> "Shop":
        random = Random(seed)
        cities = random.sample(_CITIES, len(_CUSTOMERS))
        return cls(random.randint(11, 39), list(zip(_CUSTOMERS, cities, strict=True)))

    @property
    def total(self) -> int:
        return self.recent + _OLD_USERS

    def sql(self, tables: Tables = USERS) -> str:
        """Return the SQL for the recent users, and the first few customers, who came long ago."""
        old = [(name, city, 30) for name, city in self.customers[:_OLD_USERS]]
        return _sql(tables, old + [(f"user{n}", "Lima", 2 + n % 3) for n in range(self.recent)])

    def customers_sql(self) -> str:
        return _sql(USERS, [(name, city, 30) for name, city in self.customers])


def towns(count: int) -> list[str]:
    return [f"town{number}" for number in range(1, count + 1)]


def crowd(cities: Sequence[str]) -> str:
    """Return the SQL for a user called Ana in each of these cities."""
    return _sql(USERS, [(ANA, city, 30) for city in cities])


def _sql(tables: Tables, people: Sequence[tuple[str, str, int]]) -> str:
    """Create the tables, and fill the first with each name, city and days since signing up."""
    creates = "".join(
        f"CREATE TABLE {table} (id INTEGER PRIMARY KEY,\n  {', '.join(columns[1:])});\n"
        for table, columns in tables.items()
    )
    rows = ",\n".join(
        f"({number}, {_quoted(name)}, {_quoted(city)}, date('now', '-{days} days'), date('now'))"
        for number, (name, city, days) in enumerate(people, 501)
    )
    return f"{creates}INSERT INTO {next(iter(tables))} VALUES {rows};"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
