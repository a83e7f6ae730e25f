"""Sorts names as a language does, and suggests which words of a name are its surnames."""

import re
import unicodedata
from functools import lru_cache

from stoplab.roster.names import name_parts
from stoplab_ai.text import Language
from stoplab_ai.words import fold

_LAST = "\U0010ffff"
# Unicode does not take these letters apart into a plain letter and an accent.
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
_LETTERS |= {"þ": "z" + _LAST, "й": "и" + _LAST} | dict.fromkeys("'\u2019\u02bb\u02bc", "")
_ALPHABETS = {
    Language.EN: str.maketrans(_LETTERS),
    Language.ES: str.maketrans(_LETTERS | {"ñ": "n" + _LAST}),
}
_BETWEEN_WORDS = re.compile(r"[\s\-\u2010-\u2015.,_\"()¡!¿?]+")
_PARTICLES = "da das de del della der den di do dos du el la las le los san van von"
_CONJUNCTIONS = ("y", "i", "e")
_SUFFIXES = ("jr", "sr", "ii", "iii", "iv")


@lru_cache(maxsize=8192)
def sort_key(name: str, language: Language) -> tuple[str, ...]:
    """Return a key that compares word by word, and ignores case, accents and apostrophes.

    In Spanish, ñ is a letter of its own after n. Numbers go by their value, and each other script
    comes after the Latin one.
    """
    letters = unicodedata.normalize("NFC", name).casefold().translate(_ALPHABETS[language])
    padded = re.sub("[0-9]+", lambda digits: digits[0].zfill(20), fold(letters))
    return tuple(filter(None, _BETWEEN_WORDS.split(padded)))


def suggested_parts(name: str, language: Language, *, is_surname_first: bool) -> tuple[str, str]:
    """Guess a name's given names and surnames, for a teacher to check.

    It takes two surnames in Spanish and one in English, and leaves at least one given name.
    """
    if len(parts := name_parts(name)) == 2:
        return parts[1], parts[0]
    names = _single_names(name)
    count = min(len(names) - 1, 2 if language is Language.ES else 1)
    if is_surname_first:
        return " ".join(names[count:]), " ".join(names[:count])
    return " ".join(names[: len(names) - count]), " ".join(names[len(names) - count :])


def _single_names(name: str) -> list[str]:
    """Split a name into words, but keep `de la Fuente`, `y Gasset` and `King Jr.` whole."""
    names: list[str] = []
    goes_on = False
    for word in name.split():
        if names and (goes_on or word.lower().strip(".") in _SUFFIXES):
            names[-1] += f" {word}"
        else:
            names.append(word)
        goes_on = word.lower() in _PARTICLES.split() or word in _CONJUNCTIONS
    return names if len(names) > 1 else name.split()
