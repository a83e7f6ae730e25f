"""Reduces words to terms, which synonyms share, so that a question can be compared with a tool."""

import re
from functools import lru_cache

from stoplab_ai.words import words

_STOP_WORDS = """
    a about after all also an and any are as at be by can could current currently did do does for
    from get gets give given has have how i in into is it its know like me much my need new now of
    on one or our please result return returns right run s show that the their them then there
    these this to today tool two up use used using want was we were what whats when which who will
    with would you your task specified function
    actual ahora al alli como con cual cuales cuanta cuanto da dame de del despues devuelve di dime
    el ella en es esa ese eso esta este esto favor hace hay hoy la las le lo los luego mi necesito
    o obten obtener obtiene para por puedes que quien quiero resultado se son su sus tiene tu un
    una y
"""
# A line's first word is the term for the whole line. Words that look alike need no line.
_SYNONYMS = """
    weather forecast temperature rain raining sunny hot cold warm tiempo clima llueve lluvia calor
    place city town location where live lives ciudad lugar ubicacion donde vive
    coordinates latitude longitude lat lon lng geocode
    time clock timezone hora
    date day fecha dia
    price cost precio cuesta cuestan coste vale valen
    user customer client people person usuario cliente persona
    order pedido
    product item producto articulo
    stock inventory left existencias inventario quedan
    refund reembolso reembolsa
    balance saldo
    email mail correo
    send envia enviar manda mandar
    read lee leer
    write save escribe escribir guarda guardar
    file archivo fichero
    delete remove borra borrar elimina
    book reserve reserva
    table mesa
    light lamp luz lampara
    turn switch enciende apaga
    flight fly vuelo
    news noticias
    name nombre
    country pais
    population inhabitants poblacion habitantes
    translate translation traduce traducir
    convert exchange convierte cambio
    currency moneda divisa
    search find look lookup busca buscar encuentra
    count many cuantos cuantas cuenta contar
    database sql
    add sum plus suma sumar mas
    subtract minus resta restar menos
    multiply times multiplica
    calculate compute evaluate arithmetic math expression calcula
"""
_SMALL_TALK = """
    afternoon bye evening good goodbye hello hey hi morning ok okay thank thanks very
    adios buenas buenos dias estas gracias hola muchas noches tal tardes vale
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
VAGUE = frozenset(("search", "count"))
"""These terms fit nearly any question, so they count for little."""


def is_small_talk(text: str) -> bool:
    """Return whether a text only greets or thanks."""
    return set(words(text)) - STOP_WORDS <= set(_SMALL_TALK.split())


def _stem(word: str) -> str:
    if word == "times":
        return word
    return re.sub(r"(?<=\w{3})(?:ies|ing|ed|es|as|os|[aeosy])$", "", word)[:6]


_TERMS = {_stem(word): line.split()[0] for line in _SYNONYMS.splitlines() for word in line.split()}
_SIGN = re.compile(r"[\d)]\s?([-+*/])\s?\(?(?=\d)")
_SIGNS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@lru_cache(maxsize=4096)
def term_of(word: str) -> str:
    return _TERMS.get(_stem(word), _stem(word))


@lru_cache(maxsize=1024)
def terms(text: str) -> tuple[str, ...]:
    """Return the terms of a sentence or of a name such as `getWeather`, in order and once each."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    found = [term_of(w[:30]) for w in words(spaced) if w not in STOP_WORDS and not w.isdigit()]
    if signs := set(_SIGN.findall(_DATE.sub("", text))):
        found += ["calculate", *(term_of(_SIGNS[sign]) for sign in signs if len(signs) == 1)]
    return tuple(dict.fromkeys(found))
