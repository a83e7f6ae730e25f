"""What reading a roster gives, and how large a roster may be."""

from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Text

MAX_ROSTER_BYTES = 2 * 2**20
MAX_UNPACKED_BYTES = 10 * 2**20
MAX_PEOPLE = 2000
MAX_FILLED_ROWS = 5000  # Room for titles, and for everyone to be listed twice.
MAX_ROWS = 100_000  # With the empty ones.
MAX_COLUMNS = 100  # Those further right hold marks, and are not looked at.
MAX_CELL = 200


class ListedPerson(Frozen):
    """One person, as the roster has them."""

    row: int
    """As the teacher's spreadsheet numbers it."""
    name: str
    """Given name first. For want of one: the username, the start of the address, or the number."""
    given_name: str | None = None
    surname: str | None = None
    """Both, where the roster has them in columns or with a comma between them."""
    email: str | None = None
    username: str | None = None
    id_number: str | None = None
    canvas: dict[str, str] | None = None
    """The identity columns of a Canvas export, which Canvas wants back with the marks."""


class Roster(Frozen):
    people: tuple[ListedPerson, ...]
    notes: tuple[Text, ...] = ()
    """Whatever was passed over or had to be guessed."""
