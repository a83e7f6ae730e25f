"""Reads what people type into a form or a command. Bad input raises `InputError`."""

import re
import unicodedata
from datetime import datetime

from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_ai.words import fold
from stoplab_grader.errors import InputError

_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_NUMBER = re.compile(r"[0-9]{1,6}(\.[0-9]{1,2})?")
_MOMENT = re.compile(r"(20\d\d-\d\d-\d\d)(?:[T ](\d\d?):(\d\d)(?::\d\d)?)?", re.ASCII)
_LENGTH = _("{field}: write from 1 to {longest} characters.")


def tidy(text: str) -> str:
    """Return the text as one line, with composed accents and single spaces."""
    return " ".join(_UNSEEN.sub(" ", unicodedata.normalize("NFC", text)).split())


def folded(text: str) -> str:
    """Return the form in which usernames and addresses are compared."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def unaccented(text: str) -> str:
    """Return a looser form, for finding names that may be alike. It never proves identity."""
    return fold(tidy(text))


def line(text: str, field: Text, longest: int = 100) -> str:
    if not 1 <= len(tidied := tidy(text)) <= longest:
        raise InputError(_LENGTH.format(field=field, longest=longest))
    return tidied


def lines(text: str, field: Text, longest: int) -> str:
    """Read a text of several lines. Each keeps its indentation, since it may be code."""
    each = unicodedata.normalize("NFC", text).expandtabs(4).splitlines()
    tidied = "\n".join(_UNSEEN.sub(" ", one).rstrip() for one in each).strip("\n")
    if not 1 <= len(tidied) <= longest:
        raise InputError(_LENGTH.format(field=field, longest=longest))
    return tidied


def number(text: str, field: Text, least: float, most: float) -> float:
    """Read a number that has a decimal point, a decimal comma or neither."""
    written = text.strip().replace(",", ".")
    if not _NUMBER.fullmatch(written) or not least <= float(written) <= most:
        wanted = _("{field}: write a number from {least:g} to {most:g}, with two decimals at most.")
        raise InputError(wanted.format(field=field, least=least, most=most))
    return float(written)


def whole_number(text: str, field: Text, least: int, most: int) -> int:
    if not re.fullmatch("[0-9]{1,6}", text.strip()) or not least <= int(text) <= most:
        wanted = _("{field}: write a whole number from {least} to {most}.")
        raise InputError(wanted.format(field=field, least=least, most=most))
    return int(text)


def moment(text: str, field: Text, *, usual: tuple[int, int]) -> datetime | None:
    """Read a date and time, or None from no text. A date alone gets the `usual` (hour, minute)."""
    if not text.strip():
        return None
    try:
        if found := _MOMENT.fullmatch(text.strip()):
            hour, minute = (int(found[2]), int(found[3])) if found[2] else usual
            return datetime.fromisoformat(found[1]).replace(hour=hour, minute=minute)
    except ValueError:
        pass
    raise InputError(_("{field}: write a date and time such as 2027-03-15 23:59.", field=field))
