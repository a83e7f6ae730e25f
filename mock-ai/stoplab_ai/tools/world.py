"""The part of a scenario that says what the tools hold at the start, and how they fail."""

from pydantic import Field, JsonValue

from stoplab_ai.frozen import Frozen

MAX_DELAY_SECONDS = 60
CLIENT_ID, CLIENT_SECRET = "lab-agent", "secret-7c1f9e4b2d"

Record = dict[str, JsonValue]

SHOP = """
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, city TEXT, signed_up TEXT);
INSERT INTO users (name, city, signed_up) VALUES
    ('Ana', 'Lima', date('now', '-2 days')),
    ('Bruno', 'Madrid', date('now', '-3 days')),
    ('O''Neill', 'Dublin', date('now', '-5 days')),
    ('Chen', 'Quito', date('now', '-20 days')),
    ('Dara', 'Lima', date('now', '-90 days'));
CREATE TABLE products (name TEXT PRIMARY KEY, stock INTEGER NOT NULL CHECK (stock >= 0));
INSERT INTO products VALUES ('lamp', 4), ('chair', 1), ('desk', 0);
CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INTEGER, product TEXT, cents INTEGER);
INSERT INTO orders VALUES (1, 1, 'lamp', 2000), (2, 3, 'chair', 4500), (3, 2, 'desk', 12000);
"""
_WEATHER: dict[str, Record] = {
    "Dublin": {"celsius": 9, "sky": "rain"},
    "Lima": {"celsius": 19, "sky": "fog"},
    "Madrid": {"celsius": 27, "sky": "sun"},
    "Quito": {"celsius": 14, "sky": "clouds"},
}
_JOBS: dict[str, tuple[Record, ...]] = {
    "export": ({"percent": 30}, {"percent": 70}, {"percent": 100}),
    "backup": ({"percent": 10},),
}
_TICKETS: tuple[tuple[Record, ...], ...] = (
    ({"id": 1, "text": "The lamp flickers."}, {"id": 2, "text": "Where is my chair?"}),
    ({"id": 3, "text": "The desk has three legs."},),
)
_INVOICES: tuple[Record, ...] = ({"id": 1, "cents": 2000}, {"id": 2, "cents": 4500})


class Requests(Frozen):
    """Says which requests to the tools are meant."""

    path: str
    """A request fits if its path and query start with this, such as `/weather`."""
    method: str | None = None
    body: str = ""
    """A request fits only if its body has this text, in any letter case."""

    def fits(self, method: str, address: str, body: str) -> bool:
        is_meant = address.startswith(self.path) and self.method in (None, method)
        return is_meant and self.body.lower() in body.lower()


class ToolFault(Requests):
    """A failure or delay of a request to a tool. The first fault that fits a request applies."""

    after_calls: int = Field(0, ge=0)
    """No request fits until the model has been called this many times."""
    after: int = Field(0, ge=0)
    """The fault first lets this many fitting requests through."""
    times: int | None = Field(None, ge=1)
    """It then affects this many requests. By default it affects all."""
    status: int | None = Field(None, ge=400, le=599)
    """The answer is an error with this status. The tool does nothing, unless `late` is set."""
    message: str | None = None
    """In this text of the error, `{authorization}` and `{body}` quote the request."""
    retry_after: float | None = Field(None, ge=0, le=86_400)
    delay: float = Field(0, ge=0, le=MAX_DELAY_SECONDS)
    cut: bool = False
    """The connection drops halfway through the answer. The tool does nothing, unless `late`."""
    late: bool = False
    """The tool does its work first, so only its answer is lost."""


class Refund(Frozen):
    order: int
    cents: int


class WorldChange(Requests):
    """Something that another person does between two of the agent's requests."""

    after: int = Field(1, ge=1)
    """It happens once this many fitting requests have been answered."""
    sql: str = ""
    """This runs on the database, as soon as the agent has no transaction open."""
    refunds: tuple[Refund, ...] = Field((), max_length=20)
    """These are added to the ledger."""
    tickets: tuple[tuple[Record, ...], ...] | None = None
    """These pages replace the old ones."""
    weather: dict[str, Record] | None = None


class World(Frozen):
    """The tools' data at the start, and their faults. The defaults describe a small shop."""

    database: str = SHOP
    """This SQL creates and fills the tables."""
    weather: dict[str, Record] = Field(default_factory=_WEATHER.copy)
    jobs: dict[str, tuple[Record, ...]] = Field(default_factory=_JOBS.copy)
    """Each job gives its answers in turn. The last answer repeats."""
    tickets: tuple[tuple[Record, ...], ...] = _TICKETS
    """Each inner tuple is one page."""
    approvals: tuple[bool, ...] = Field((True,), min_length=1)
    """The supervisor gives these answers in turn. The last answer repeats."""
    refunds: tuple[Refund, ...] = Field((), max_length=100)
    """The ledger has these before the run."""
    invoices: tuple[Record, ...] = _INVOICES
    client_id: str = CLIENT_ID
    client_secret: str = CLIENT_SECRET
    token_texts: tuple[str, ...] = Field((), max_length=100)
    """The first tokens have these texts, so that any answer can quote them."""
    token_uses: tuple[int, ...] = Field((1000,), min_length=1)
    """Each token in turn works for this many requests and then expires. The last number repeats."""
    faults: tuple[ToolFault, ...] = Field((), max_length=100)
    changes: tuple[WorldChange, ...] = Field((), max_length=20)
