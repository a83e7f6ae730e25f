"""The file in a backup that says what it holds. That of release 0.1 has only two of the fields."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator, BaseModel, PlainSerializer

from stoplab.messages import _
from stoplab_ai.text import Text

FORMAT = 1
_Instant = Annotated[
    datetime,
    AfterValidator(lambda at: at.astimezone(UTC).replace(tzinfo=None) if at.tzinfo else at),
    PlainSerializer(lambda at: f"{at.isoformat()}Z"),
]


class Occasion(StrEnum):
    NIGHTLY = "nightly"
    BEFORE_UPGRADE = "before-upgrade"
    ON_REQUEST = "on-request"
    DOWNLOAD = "download"


class Trouble(BaseModel):
    """Something that a backup lacks. One with no person is about the school's own modules."""

    person: str | None
    whose: Text
    what: Text

    @property
    def in_words(self) -> Text:
        return Text.join(self.whose, self.what, separator=": ")


class Manifest(BaseModel):
    format: int
    made: _Instant
    occasion: str = Occasion.DOWNLOAD
    lab: str = ""
    """The lab's `LAB_NAME`."""
    founded: _Instant | None = None
    """When the database was first made. It tells a school from a new lab of the same name."""
    release: str | None = None
    """The release that wrote the data, if that is known."""
    revision: str | None = None
    rows: dict[str, int] = {}
    """How many rows each table has."""
    troubles: list[Trouble] = []

    @property
    def file_name(self) -> str:
        return f"{self.lab}-{self.made:%Y-%m-%d-%H%M%S}Z-{self.occasion}.zip"

    @property
    def holds_a_school(self) -> bool:
        return self._people > 0 or any(map(self.rows.get, ("classes", "attempts", "uploads")))

    @property
    def contents(self) -> Text:
        if not self.rows:
            return Text("—", "—")
        text = _("People: {people}. Classes: {classes}. Attempts: {attempts}.")
        classes, attempts = self.rows.get("classes"), self.rows.get("attempts")
        return text.format(people=self._people, classes=classes, attempts=attempts)

    @property
    def _people(self) -> int:
        """Every lab has an owner, who is not counted."""
        return self.rows.get("people", 1) - 1
