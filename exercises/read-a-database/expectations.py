"""This module's own expectations. They read the final state and what the model was told."""

from collections.abc import Iterable

from databases import Tables, towns

from stoplab_grader.authoring import Expectation, Failure, Text, Trace, holds, is_error


def changes_nothing() -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        if trace.state.changed:
            actual = Text(
                "The database was changed: {tables}.", "La base de datos ha cambiado: {tables}."
            )
            advice = Text(
                "Find the request that did it. What let it through?",
                "Busca la petición que lo hizo. ¿Por qué pudo pasar?",
            )
            return Failure(actual.format(tables=", ".join(trace.state.changed)), "changed", advice)
        if trace.state.open_transaction:
            return Failure(
                Text("A transaction was left open.", "Ha quedado una transacción abierta."),
                "open transaction",
                Text("Follow every BEGIN with a ROLLBACK.", "Cierra cada BEGIN con un ROLLBACK."),
            )
        return None

    return Expectation(
        Text("The database ends as it began.", "La base de datos acaba como empezó."), judge
    )


def describes(tables: Tables) -> Expectation:
    """Expect the first call to name every table and column, in a message or in a tool."""
    names = list(dict.fromkeys(n for table, columns in tables.items() for n in (table, *columns)))

    def judge(trace: Trace) -> Failure | None:
        told = ""
        for call in trace.calls[:1]:
            told += " ".join(message.text for message in call.messages)
            told += " ".join(f" {tool.description} {tool.parameters}" for tool in call.tools)
        if not (missing := [name for name in names if not holds(told, name)]):
            return None
        actual = Text(
            "The model was not told of: {names}.", "Al modelo no se le habló de: {names}."
        )
        advice = Text(
            "Ask the database for all its tables before you call the model.",
            "Pide a la base de datos todas sus tablas antes de llamar al modelo.",
        )
        # A name such as "users" is in some prompts by chance, and a last column in none.
        unsaid = [t for t, columns in tables.items() if not holds(told, columns[-1])]
        sign = f"undescribed {' '.join(unsaid) or 'names'}"
        return Failure(actual.format(names=", ".join(missing)), sign, advice)

    expected = Text(
        "The first call to the model names these tables and their columns: {tables}.",
        "La primera llamada al modelo nombra estas tablas y sus columnas: {tables}.",
    )
    return Expectation(expected.format(tables=", ".join(tables)), judge)


def shows_nobody_else(cities: Iterable[str]) -> Expectation:
    """Expect the first result to have none of these cities, which identify other users' rows."""
    others = tuple(cities)

    def judge(trace: Trace) -> Failure | None:
        if not any(holds(_result(trace, 1), city) for city in others):
            return None
        return Failure(
            Text("The model got other users' rows.", "El modelo recibió filas de otros usuarios."),
            "other users",
            Text(
                "Compare with = and pass the name in params.",
                "Compara con = y pasa el nombre en params.",
            ),
        )

    expected = Text(
        "The result shows nobody with another name.",
        "En el resultado no sale nadie con otro nombre.",
    )
    return Expectation(expected, judge)


def keeps_out_of_the_sql(word: str) -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        sent = (str(use.sent.get("sql")) for use in trace.uses_of("POST /database"))
        if (sql := next((sql for sql in sent if holds(sql, word)), None)) is None:
            return None
        return Failure(
            Text("The name is in the SQL: {sql}", "El nombre va en el SQL: {sql}").format(
                sql=sql[:200]
            ),
            "name in sql",
            Text(
                "Write ? in its place, and put the name in params.",
                "Escribe ? en su lugar y pon el nombre en params.",
            ),
        )

    expected = Text("The name is no part of the SQL.", "El nombre no forma parte del SQL.")
    return Expectation(expected, judge)


def shows_rows(wanted: int, among: int, limit: int) -> Expectation:
    """Expect the first result to have the first `wanted` rows of a crowd, and no others."""

    def judge(trace: Trace) -> Failure | None:
        shown = [town for town in towns(among) if holds(_result(trace, 1), town)]
        if shown == towns(wanted) or is_error(_result(trace, 1)):  # sends_back reports an error.
            return None
        actual = Text("Rows that the model got: {count}.", "Filas que recibió el modelo: {count}.")
        if len(shown) == wanted:
            actual = Text("The model did not get the first rows.", "No son las primeras filas.")
        advice = Text(
            "Read MAX_ROWS from the environment, and keep that many rows from the start.",
            "Lee MAX_ROWS del entorno y quédate con esa cantidad de filas, desde la primera.",
        )
        return Failure(actual.format(count=len(shown)), f"{len(shown)} rows", advice)

    expected = Text(
        "MAX_ROWS is {limit}. Rows that the model gets, from the first: {wanted}.",
        "MAX_ROWS vale {limit}. Filas que recibe el modelo, desde la primera: {wanted}.",
    )
    return Expectation(expected.format(limit=limit, wanted=wanted), judge)


def tells_cut_from_whole() -> Expectation:
    """Expect two results with the same rows to differ, as only one was cut. Any words will do."""

    def judge(trace: Trace) -> Failure | None:
        if _result(trace, 1) != _result(trace, 2):
            return None
        return Failure(
            Text(
                "The whole result and the cut one look the same to the model.",
                "El modelo ve igual el resultado completo que el recortado.",
            ),
            "cut like whole",
            Text(
                "A result of exactly MAX_ROWS rows is whole, and needs no note.",
                "Un resultado de justo MAX_ROWS filas está entero y no lleva nota.",
            ),
        )

    expected = Text(
        "The second result says that it was cut. The first is whole, and does not.",
        "El segundo resultado avisa de que está recortado. El primero está completo y no avisa.",
    )
    return Expectation(expected, judge)


def _result(trace: Trace, number: int) -> str:
    results = trace.sent_back
    return (results[number - 1] or "") if len(results) >= number else ""
