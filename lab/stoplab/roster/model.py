"""The people that are read from a roster, and the limits on its size."""

from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Text

MAX_ROSTER_BYTES = 2 * 2**20
MAX_UNPACKED_BYTES = 10 * 2**20
MAX_PEOPLE = 2000
MAX_FILLED_ROWS = 5000  # This leaves room for titles, and for everyone to be listed twice.
MAX_ROWS = 100_000  # This counts the empty rows too.
MAX_COLUMNS = 100  # Columns further right hold marks, so they are not read.
MAX_CELL = 200


class ListedPerson(Frozen):
    """One person of a roster, with the given name first in `name`.

    Someone with no name is called by their username, the start of their address, or their number.
    """

    row: int  # The number that the teacher's spreadsheet shows.
    name: str
    given_name: str | None = None  # This and the surname are set if columns or a comma part them.
    surname: str | None = None
    email: str | None = None
    username: str | None = None
    id_number: str | None = None
    canvas: dict[str, str] | None = None  # The columns that Canvas wants back with the marks.


class Roster(Frozen):
    people: tuple[ListedPerson, ...]
    notes: tuple[Text, ...] = ()  # They say what was passed over or had to be guessed.
