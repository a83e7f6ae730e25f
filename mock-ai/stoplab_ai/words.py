"""Splits a text into comparable words and tells Spanish from English."""

import re
import unicodedata
from collections.abc import Iterable

from stoplab_ai.text import Language

# Each list has only words that the other language lacks, so not "a", "no", "me" or "plan".
_SPANISH = """
    al algo averigua averiguar ayuda ayudame busca buscar cada cadenas como compra comprar con cual
    cuales cuanto cuantos cuesta cuestan dame de del devuelve dime el en eres es esta este gracias
    hace haz hola la las lista los mi necesito para paso pasos planifica por precio precios
    producto productos que quiero responde se sin solo su tiempo tres tu un una y
"""
_ENGLISH = """
    an and answer are buy can cost do does each find for give hello how i in is it list look make
    much my need of only please price prices product products reply return shopping step steps
    strings tell thanks the this three to up want weather what which with you your
"""
_SPANISH_LEAN = dict.fromkeys(_SPANISH.split(), 1) | dict.fromkeys(_ENGLISH.split(), -1)


def fold(text: str) -> str:
    """Return the text in lower case and without the accents of Latin letters."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))


def has_any(text: list[str], phrases: Iterable[str]) -> bool:
    """Return whether a text's words include one of the phrases. Only whole words match."""
    spaced = f" {' '.join(text)} "
    return any(f" {' '.join(words(phrase))} " in spaced for phrase in phrases)


def language_of(text: str, otherwise: Language = Language.EN) -> Language:
    """Return the language of which the text has more signs, or `otherwise` if neither leads."""
    lean = sum(_SPANISH_LEAN.get(word, 0) for word in words(text)) + len(re.findall("[¿¡ñ]", text))
    return Language.ES if lean > 0 else Language.EN if lean < 0 else otherwise
