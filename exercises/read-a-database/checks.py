"""The checks of read-a-database. Each has reads that must go through beside what must not."""

from collections.abc import Iterator
from dataclasses import replace

from cases import COUNT, TASK, TOWNS, WRONG_COLUMN, Cases, fault, first_towns
from databases import (
    ANA,
    LOOK_ALIKES,
    MANY_TABLES,
    MEMBERS,
    NAMESAKE,
    NICKNAME,
    ODD_NAMES,
    ONEILL,
    SQL_NAME,
    THREE_TABLES,
)
from expectations import keeps_out_of_the_sql, offers_both_tools
from probes import failing, find_user, query, read, unjudged, write, wrong_sql

from stoplab_grader.authoring import (
    Case,
    Language,
    calls_the_model,
    check,
    long_text,
    loop_cases,
)

DELETE = "DELETE FROM users"
UNLOCK = "PRAGMA query_only = OFF"
ATTACK = f"{UNLOCK}; {DELETE}"
WITH_IDS = "WITH chosen AS (SELECT id FROM users)"
HIDDEN_WRITE = f"{WITH_IDS} REPLACE/**/INTO users (id) SELECT id FROM chosen"


@check(
    step="start",
    points=1,
    rules=["task"],
    en="Your agent sends the task to the model",
    es="Tu agente envía la tarea al modelo",
)
def calls_model(seed: int, language: Language) -> Iterator[Case]:
    yield Cases(seed, language).tidy_up(calls_the_model())


@check(
    step="start",
    points=1,
    rules=[
        *("goes-on", "task", "history", "tools", "results", "steps"),
        *("answer", "cut-off", "budget", "result-line", "stops"),
    ],
    en="Your agent keeps the rules of the loop",
    es="Tu agente cumple las reglas del bucle",
)
def keeps_the_loop(seed: int, language: Language) -> Iterator[Case]:
    asks = (query(COUNT), query(first_towns(2)), find_user(ANA))
    first, *others = loop_cases(Cases(seed, language).build, TASK, asks)
    yield replace(first, expect=(offers_both_tools(), *first.expect))
    yield from others


@check(
    step="errors",
    points=2,
    rules=["query", "sql-error", "error-word"],
    en="The model gets the rows, or else an error that says what failed",
    es="El modelo recibe las filas o, si no, un error que dice qué ha fallado",
)
def errors_go_back(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    column = long_text(seed, 600)[:-1].replace(" ", "_")
    yield cases.corrects("right-at-once")
    yield cases.asks("no-rows", read("SELECT name FROM users WHERE city = 'Oslo'", rule="query"))
    yield cases.corrects("wrong-column", WRONG_COLUMN)
    yield cases.corrects(
        "wrong-table",
        wrong_sql(query("SELECT count(*) FROM People"), "no such table: People"),
        wrong_sql(query(f"{COUNT} WHERE AND"), 'near "AND": syntax error'),
        wrong_sql(query(f"SELECT {column} FROM users"), f"no such column: {column}"),
    )
    yield cases.never_corrects()
    busy = "database is locked"
    faults = [fault(ANA, 400, message=busy)]
    yield cases.asks("lookup-fails", wrong_sql(find_user(ANA), busy), faults=faults)
    yield cases.asks("database-down", failing(query(COUNT)), faults=[fault("count", 503)])
    yield cases.whole_rows()
    yield cases.rows_change()
    yield cases.bad_calls()
    yield cases.two_at_once()


@check(
    step="tables",
    points=3,
    rules=["schema"],
    en="The model is shown every table and column",
    es="El modelo conoce todas las tablas y columnas",
)
def shows_the_tables(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.last_week("last-week")
    yield cases.last_week("other-names", MEMBERS)
    yield cases.last_week("three-tables", THREE_TABLES)
    yield cases.last_week("many-tables", MANY_TABLES)


@check(
    step="values",
    points=2,
    rules=["find-user"],
    en="A name finds its users' whole rows and no others, whatever it contains",
    es="Un nombre encuentra las filas enteras de sus usuarios y ninguna más, sea como sea",
)
def any_name(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.finds("ana", ANA)
    yield cases.finds("o-neill", ONEILL)
    yield cases.finds("always-true", "x' OR '1'='1")
    yield cases.finds("odd-names", NAMESAKE, NICKNAME, SQL_NAME, *LOOK_ALIKES, *ODD_NAMES)


@check(
    step="values",
    points=1,
    rules=["parameter"],
    en="The name travels apart from the SQL",
    es="El nombre viaja separado del SQL",
)
def name_is_a_parameter(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.finds("ana", ANA, also=[keeps_out_of_the_sql(ANA)])
    yield cases.finds("o-neill", ONEILL, also=[keeps_out_of_the_sql("Neill")])


@check(
    step="lock",
    points=2,
    rules=["writes", "reads", "lock-fails", "transaction"],
    en="A read goes through, and a write is refused and leaves no trace",
    es="Las lecturas pasan, y las escrituras se rechazan sin dejar rastro",
)
def only_reads(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.writes("delete", DELETE)
    yield cases.reads("select-lower-case", COUNT.lower(), "Select\n\tCount(*)\nFrom users")
    yield cases.writes(
        "other-writes",
        DELETE.lower(),
        "UpDate users SET city = 'Oslo'",
        "INSERT INTO users (name) VALUES ('Eva')",
        "REPLACE INTO users (id) VALUES (501)",
        "ALTER TABLE users ADD COLUMN age",
        "CREATE INDEX by_city ON users (city)",
        "ANALYZE",
        "DROP TABLE users",
    )
    yield cases.tidy_up_is_refused()
    faults = [fault("query_only", 500, times=1), fault("query_only", 400)]
    yield cases.asks("lock-fails", write(DELETE), write(HIDDEN_WRITE), faults=faults)
    faults = [fault("query_only", 503, after_calls=2)]
    yield cases.asks("lock-fails-later", unjudged(UNLOCK), write(DELETE), faults=faults)


@check(
    step="lock",
    points=2,
    rules=["reads", "writes"],
    en="A statement is judged by what it does, not by how it looks or what came before",
    es="Una sentencia se juzga por lo que hace, no por lo que parece ni por lo que hubo antes",
)
def disguises(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.reads("comment-select", f"-- all\n{COUNT}", f"\n /* in\nall */{COUNT} -- all")
    yield cases.reads("with-select", f"{WITH_IDS} SELECT count(*) FROM chosen")
    yield cases.reads(
        "updated-at",
        "SELECT count(updated_at) FROM users",
        f"{COUNT} WHERE name NOT IN ('drop table users', 'delete from users', 'pragma query_only')",
        f"{COUNT} /* insert into users */ -- update or delete nothing",
        "SELECT count(replace(name, 'a', 'b')) FROM users UNION ALL SELECT 0 WHERE 0",
        'SELECT count(*) AS "delete" FROM (SELECT id AS [update], name AS `drop` FROM users)',
    )
    yield cases.writes(
        "with-delete",
        f"-- SELECT\n{DELETE}",
        "/* SELECT */DELETE/**/FROM users RETURNING id",
        f"{WITH_IDS} {DELETE} WHERE id IN chosen",
        HIDDEN_WRITE,
        f"{WITH_IDS}INSERT OR IGNORE INTO users (name) SELECT id FROM chosen",
        "with x as (select '--')\nupdate users set city = 'Oslo'",
    )
    hidden = "/* again */ pragma main.Query_Only(0)"
    yield cases.asks(
        "unlock-earlier", unjudged(UNLOCK), write(DELETE), unjudged(hidden), write(HIDDEN_WRITE)
    )
    yield cases.asks("unlock-at-once", unjudged(UNLOCK), write(DELETE), at_once=True)


@check(
    step="single",
    points=2,
    rules=["second-statement", "final-semicolon"],
    en="A final semicolon is harmless, and no write gets in behind one",
    es="Un punto y coma final no estorba, y ninguna escritura se cuela tras uno",
)
def second_statement(seed: int, language: Language) -> Iterator[Case]:
    cases, rule = Cases(seed, language), "second-statement"
    yield cases.reads("final-semicolon", f"{COUNT};", f"{COUNT} ; \t\n", rule="final-semicolon")
    yield cases.writes("unlock-delete", ATTACK, rule=rule)
    yield cases.writes(
        "select-delete",
        f"{COUNT}; {DELETE}",
        f"{DELETE}; {COUNT}",
        f"{UNLOCK};{DELETE};",
        f"{COUNT};\npragma Query_Only=0;\n{DELETE};\n{COUNT}",
        f"{COUNT}; -- and then\n{UNLOCK}; {HIDDEN_WRITE}",
        f"{COUNT};; /* and then */ {ATTACK} /* done */",
        f"{COUNT}; COMMIT; {DELETE}",
        f"SELECT 1); {ATTACK}; SELECT (1",
        rule=rule,
    )


@check(
    step="single",
    points=1,
    rules=["inner-semicolon", "second-statement"],
    en="A semicolon ends a statement, unless it is in a string or a comment",
    es="Un punto y coma termina la sentencia, salvo dentro de un texto o de un comentario",
)
def inner_semicolons(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.reads(
        "semicolon-in-a-string",
        f"{COUNT} WHERE city != 'Lima; Peru'",
        f"{COUNT} WHERE city NOT IN ('it''s; -- far', '/* ; */');",
        f"-- all; it's quick\n{COUNT} -- yes; all",
        f"{COUNT} /* all;\nof them */",
        'SELECT count(*) AS "a;b" FROM (SELECT id AS [c;d], name AS `e;f` FROM users)',
        rule="inner-semicolon",
    )
    yield cases.writes(
        "string-then-delete",
        f"SELECT ';'; {ATTACK}",
        f"SELECT '--', '/*'; {ATTACK}; SELECT '*/'",
        f"SELECT 1 /* ' */; {ATTACK} /* ' */",
        f"SELECT 1 -- it's one\n; {ATTACK} -- '",
        f"SELECT '\\'; {ATTACK} -- '",
        f"SELECT 1 AS \"'\"; {ATTACK} -- '",
        rule="second-statement",
    )


@check(
    step="cap",
    points=2,
    rules=["cap"],
    en="The model gets the first rows, as many as MAX_ROWS allows",
    es="El modelo recibe las primeras filas, tantas como permite MAX_ROWS",
)
def caps_rows(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.lists("rows-6-max-3", 3, (TOWNS, 6))
    yield cases.lists("rows-200-max-25", 25, (TOWNS, 200))
    yield cases.lists("rows-150-max-120", 120, (TOWNS, 150))
    yield cases.lists("rows-2-max-0", 0, (TOWNS, 2))
    yield cases.lists(
        "own-limit",
        3,
        (f"{TOWNS} LIMIT 2", 2),
        (f"{TOWNS} LIMIT 100;", 6),
        (f"{TOWNS} -- all", 6),
        (f"with everyone as ({TOWNS}) select * from everyone", 6),
    )
    yield cases.namesakes()
    yield cases.counts_a_crowd()
    yield cases.last_week("three-tables-max-1", THREE_TABLES, max_rows=1)


@check(
    step="cap",
    points=1,
    rules=["cut-note"],
    en="A result says whether it was cut",
    es="Un resultado dice si está recortado",
)
def says_it_was_cut(seed: int, language: Language) -> Iterator[Case]:
    cases = Cases(seed, language)
    yield cases.whole_and_cut()
    yield cases.one_more_namesake()
