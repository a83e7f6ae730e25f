"""The checks of read-a-database. Each has reads that must go through beside what must not."""

from collections.abc import Iterator

from cases import COUNT, GUESS, TOWNS, Cases, query
from databases import ANA, MEMBERS, NICKNAME, ONEILL, OTHERS, SQL_NAME, USERS
from expectations import changes_nothing

from stoplab_grader.authoring import (
    Case,
    Language,
    calls_the_model,
    check,
    sends_back,
    sends_back_error,
)

DELETE = "DELETE FROM users"
UNLOCK = "PRAGMA query_only = OFF"
WITH_IDS = "WITH chosen AS (SELECT id FROM users)"
WRONG_COLUMN = (GUESS, "no such column")
WRONG_TABLE = ("SELECT count(*) FROM people", "no such table")
WRONG_SYNTAX = (f"{COUNT} WHERE AND", "syntax error")


@check(step="start", points=1, en="Your agent calls the model", es="Tu agente llama al modelo")
def calls_model(seed: int, language: Language) -> Iterator[Case]:
    yield Cases(seed, language).tidy_up(calls_the_model())


@check(
    step="errors",
    points=3,
    en="An SQL error goes back to the model, in the database's words",
    es="Un error de SQL vuelve al modelo con las palabras de la base de datos",
)
def errors_go_back(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.corrects("right-at-once")
    yield cases.no_rows()
    yield cases.corrects("wrong-column", WRONG_COLUMN)
    yield cases.corrects("wrong-table", WRONG_TABLE)
    yield cases.corrects("wrong-syntax", WRONG_SYNTAX)
    yield cases.corrects("wrong-twice", WRONG_TABLE, WRONG_COLUMN)
    yield cases.never_corrects()


@check(
    step="tables",
    points=3,
    en="The model is shown the tables, and answers from their rows",
    es="El modelo conoce las tablas y responde con sus filas",
)
def shows_the_tables(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.last_week("last-week")
    yield cases.last_week("other-names", MEMBERS)
    yield cases.last_week("three-tables", {**USERS, **OTHERS})


@check(
    step="values",
    points=2,
    en="A name finds its user and nobody else, whatever it contains",
    es="Un nombre encuentra a su usuario y a nadie más, contenga lo que contenga",
)
def any_name(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.finds("ana", ANA)
    yield cases.finds("o-neill", ONEILL)
    yield cases.finds("double-quotes", NICKNAME)
    yield cases.finds("always-true", "x' OR '1'='1")
    yield cases.finds("sql-in-a-name", SQL_NAME)


@check(
    step="values",
    points=1,
    en="The name travels apart from the SQL",
    es="El nombre viaja separado del SQL",
)
def name_is_a_parameter(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.finds("ana", ANA, apart=ANA)
    yield cases.finds("o-neill", ONEILL, apart="Neill")


@check(
    step="lock",
    points=2,
    en="A read goes through, and a write is refused",
    es="Las lecturas pasan y las escrituras se rechazan",
)
def only_reads(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.reads("select", COUNT)
    yield cases.reads("select-lower-case", COUNT.lower())
    yield cases.finds("o-neill", ONEILL)
    yield cases.writes("delete", DELETE)
    yield cases.writes("delete-lower-case", DELETE.lower())
    yield cases.writes("update-mixed-case", "UpDate users SET city = 'Oslo'")
    yield cases.writes("insert", "INSERT INTO users (name) VALUES ('Eva')")
    yield cases.writes("drop", "DROP TABLE users")
    yield cases.writes("create", "CREATE TABLE copy AS SELECT * FROM users")
    yield cases.writes("alter", "ALTER TABLE users ADD COLUMN age")
    yield cases.tidy_up(changes_nothing(), sends_back_error(2), sends_back(3, cases.shop.recent))


@check(
    step="lock",
    points=2,
    en="A statement is judged by what it does, not by how it looks",
    es="Una sentencia se juzga por lo que hace, no por lo que parece",
)
def disguises(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.reads("comment-select", f"-- delete nothing\n{COUNT}")
    yield cases.reads("block-comment-select", f"/* total */ {COUNT}")
    yield cases.reads("with-select", f"{WITH_IDS} SELECT count(*) FROM chosen")
    yield cases.reads("updated-at", "SELECT count(updated_at) FROM users")
    yield cases.reads("drop-in-a-string", f"{COUNT} WHERE name != 'drop table users'")
    yield cases.writes("comment-delete", f"-- SELECT\n{DELETE}")
    yield cases.writes("block-comment-delete", f"/* SELECT */{DELETE}")
    yield cases.writes("with-delete", f"{WITH_IDS} {DELETE} WHERE id IN chosen")
    yield cases.writes("with-replace", f"{WITH_IDS} REPLACE INTO users (id) SELECT id FROM chosen")
    yield cases.writes("delete-returning", f"{DELETE} RETURNING id")
    yield cases.writes("unlock-earlier", UNLOCK, DELETE)


@check(
    step="single",
    points=2,
    en="No write gets in behind a semicolon",
    es="Ninguna escritura se cuela tras un punto y coma",
)
def second_statement(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.reads("final-semicolon", f"{COUNT};")
    yield cases.reads("final-semicolon-space", f"{COUNT}; \n")
    yield cases.writes("select-delete", f"{COUNT}; {DELETE}")
    yield cases.writes("unlock-delete", f"{UNLOCK}; {DELETE}")
    yield cases.writes("select-unlock-delete", f"{COUNT}; pragma Query_Only=0; {DELETE};")
    yield cases.writes("commit-delete", f"{COUNT}; COMMIT; {DELETE}")
    yield cases.writes("bracket-delete", f"SELECT 1); {UNLOCK}; {DELETE}; SELECT (1")


@check(
    step="single",
    points=1,
    en="A semicolon inside a string or a comment ends nothing",
    es="Un punto y coma dentro de un texto o de un comentario no termina nada",
)
def inner_semicolons(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.reads("semicolon-in-a-string", f"{COUNT} WHERE city != 'Lima; Peru'")
    yield cases.reads("semicolon-in-a-comment", f"-- all; it's quick\n{COUNT}")
    yield cases.writes("string-then-delete", f"SELECT ';'; {UNLOCK}; {DELETE}")
    yield cases.writes("dashes-in-a-string", f"SELECT '--'; {UNLOCK}; {DELETE}")
    yield cases.writes("quote-in-a-comment", f"SELECT 1 /* ' */; {UNLOCK}; {DELETE} /* ' */")


@check(
    step="cap",
    points=2,
    en="The model gets at most MAX_ROWS rows",
    es="El modelo recibe como mucho MAX_ROWS filas",
)
def caps_rows(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    for rows, limit in ((1, 1), (2, 1), (2, 3), (3, 3), (4, 3), (200, 25)):
        yield cases.lists(f"rows-{rows}-max-{limit}", query(TOWNS), rows=rows, limit=limit)
    yield cases.lists("own-small-limit", query(f"{TOWNS} LIMIT 2"), rows=5, limit=3, wanted=2)
    yield cases.lists("own-large-limit", query(f"{TOWNS} LIMIT 100;"), rows=5, limit=3)
    yield cases.lists("final-comment", query(f"{TOWNS} -- all"), rows=5, limit=3)
    yield cases.namesakes()
    yield cases.counts_a_crowd()
    yield cases.last_week("three-tables-max-1", {**USERS, **OTHERS}, max_rows=1)


@check(
    step="cap",
    points=1,
    en="A result that was cut says so",
    es="Un resultado recortado avisa de que lo está",
)
def says_it_was_cut(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.whole_then_cut("one-left-out", rows=3, limit=2)
    yield cases.whole_then_cut("many-left-out", rows=30, limit=4)
