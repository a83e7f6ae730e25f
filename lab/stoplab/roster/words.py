"""Knows the English and Spanish words for a roster's columns, titles and totals."""

import re
from enum import Enum, auto

from stoplab.roster.model import MAX_CELL
from stoplab_ai.words import words


class ColumnKind(Enum):
    NAME = auto()  # It is the given name beside a column of surnames, and else the whole name.
    FULL_NAME = auto()
    SURNAME_FIRST = auto()
    STUDENT = auto()
    GIVEN = auto()
    MIDDLE = auto()
    SURNAME = auto()
    SECOND_SURNAME = auto()
    EMAIL = auto()
    USERNAME = auto()
    ALIAS = auto()
    ID_NUMBER = auto()
    ID = auto()
    SIS_USER = auto()
    SIS_LOGIN = auto()
    INTEGRATION = auto()
    ROOT_ACCOUNT = auto()
    SECTION = auto()


_HEADERS = {
    ColumnKind.NAME: "name, names, nombre, nombres",
    ColumnKind.FULL_NAME: """full name, display name, name and surname, first and last name,
        first name last name, first name surname, user full name, nombre completo,
        nombre y apellido, nombre y apellidos, nombres y apellidos, nombre apellido,
        nombre apellidos""",
    ColumnKind.SURNAME_FIRST: """last first, last name first name, surname name, surname first name,
        surname forename, sortable name, name last first, apellido nombre, apellidos nombre,
        apellidos nombres, apellido y nombre, apellido y nombres, apellidos y nombre,
        apellidos y nombres""",
    ColumnKind.STUDENT: """student, students, learner, learners, pupil, pupils, participant,
        participants, person, attendee, alumno, alumna, alumnos, alumnas, alumnado,
        estudiante, estudiantes, participante, participantes, persona""",
    ColumnKind.GIVEN: """first name, first names, first, fname, given name, given names, forename,
        forenames, nombre de pila, primer nombre""",
    ColumnKind.MIDDLE: "middle name, middle names, middle initial, segundo nombre",
    ColumnKind.SURNAME: """last name, last names, last, lname, surname, surnames, family name,
        first surname, apellido, apellidos, primer apellido, 1er apellido, 1 apellido, apellido 1,
        apellido paterno, ap paterno, paterno""",
    ColumnKind.SECOND_SURNAME: """second surname, second last name, segundo apellido, 2 apellido,
        2do apellido, apellido 2, apellido materno, ap materno, materno""",
    ColumnKind.EMAIL: """email, emails, mail, email address, email addresses, mail address, correo,
        correos, correo e, correo electrónico, correos electrónicos, dirección de correo,
        dirección de correo electrónico, dirección de email, dirección email""",
    ColumnKind.USERNAME: """username, usernames, user, users, login, login id, login name, netid,
        usuario, usuaria, usuarios, nombre de usuario, id de inicio de sesión""",
    ColumnKind.ALIAS: "alias, aliases, nickname, apodo, seudónimo, pseudónimo",
    ColumnKind.ID_NUMBER: """id number, id no, student id, student number, student no, student code,
        roll number, candidate number, matriculation number, número de id, número id,
        número de identificación, id de estudiante, id del estudiante, id de alumno, id del alumno,
        número de estudiante, número de alumno, nº de estudiante, nº de alumno, código de alumno,
        código de estudiante, matrícula, número de matrícula, nº de matrícula, expediente,
        número de expediente, nº de expediente, número de control, número de cuenta, legajo,
        carné, carnet, nia""",
    ColumnKind.ID: "id, user id, identificación, id de usuario",
    ColumnKind.SIS_USER: """sis user id, sis id, id sis, id de usuario sis,
        identificación de usuario sis""",
    ColumnKind.SIS_LOGIN: """sis login id, id de inicio de sesión sis, id de acceso sis,
        identificación de inicio de sesión sis""",
    ColumnKind.INTEGRATION: "integration id, id de integración",
    ColumnKind.ROOT_ACCOUNT: "root account, cuenta raíz",
    ColumnKind.SECTION: "section, sección",
}
_JOINING = frozenset({"de", "del", "la", "el", "of", "the", "s"})
_EITHER_GENDER = re.compile(r"[/(]-?[ao]s?\b", re.I)  # "Alumno/a", but not "Alumno A".
# These words leave a header's meaning as it is: "Student's name", "Correo institucional".
_QUALIFYING = re.compile(
    "students?|learner|pupil|participante?|alumn[oa]s?|estudiantes?|your|tu|school|escolar"
    "|institutional|institucional|university|primary|legal|required|optional|obligatorio|opcional"
)
_SOMEONE_ELSES = re.compile(
    "parent|guardian|mother|father|teacher|tutor|padre|madre|famili|apoderad|acudiente|profesor"
    "|docente|instructor"
)
_SUMMARY = re.compile(
    r"(?:date|due date|fecha|(?:max )?points|points possible|puntos(?: posibles)?|count|recuento"
    r"|(?:class |overall )?(?:average|mean)|(?:promedio|media)(?: clase| general)?"
    r"|(?:grand |sub)?total(?:s|es)?(?: (?:students|people|rows|alumnos|estudiantes|filas))?)"
    r"(?: \d+)*(?: (?:students|people|rows|alumnos|estudiantes|filas))?"
    r"|\d+ (?:students|people|rows|records|alumnos|estudiantes|filas|registros)"
)
_TITLE = re.compile(
    r"^(?:list|lista|class|clase|course|curso|group|grupo|section|seccion|period|teacher|profesora?"
    r"|students|alumnos|estudiantes|exported|exportado|generated|generado|printed|impreso)\b"
    r"|\b(?:roster|listado|(?:class|student) list)\b|^(?:page|pagina|year|grade) \d"
    r"|^(?:name|nombre) (?:and |y )?(?:e ?mail|correo)\b"
)
_TEST_STUDENTS = (
    {"test", "student"},
    {"estudiante", "prueba"},
    {"alumno", "prueba"},
)
_NOTHING = re.compile(
    r"[-\u2013\u2014?.]*|(?-i:NA)|n/[ad]|none|null|no email|ninguno|no tiene|sin correo", re.I
)


def words_of(text: str) -> list[str]:
    """Return the words in lower case, without accents, signs or words such as `de` and `of`."""
    return [word for word in words(re.sub("[ºª°]", " ", text[:MAX_CELL])) if word not in _JOINING]


_COLUMNS = {
    "".join(words_of(header)): column
    for column, headers in _HEADERS.items()
    for header in headers.split(",")
}


def column_called(header: str) -> ColumnKind | None:
    """Return what a header means. All of it must match: `Nombre de usuario` is not `Nombre`."""
    if "@" in header:
        return None
    words = words_of(_EITHER_GENDER.sub("", header))
    bare = (word for word in words if not _QUALIFYING.fullmatch(word))
    return _COLUMNS.get("".join(words)) or _COLUMNS.get("".join(bare))


def is_someone_elses(header: str) -> bool:
    return bool(_SOMEONE_ELSES.search(" ".join(words_of(header))))


def is_summary(cell: str) -> bool:
    return bool(_SUMMARY.fullmatch(" ".join(words_of(cell))))


def is_title(cell: str) -> bool:
    marked = cell.startswith("# ") or cell.endswith(":")
    return marked or bool(_TITLE.search(" ".join(words_of(cell))))


def is_test_student(name: str) -> bool:
    return set(words_of(name)) in _TEST_STUDENTS


def is_nothing(cell: str) -> bool:
    """Return whether this is what people type when they have no address or number to give."""
    return bool(_NOTHING.fullmatch(cell))
