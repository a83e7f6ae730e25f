"""The expectations that are about a whole run, and not about one tool call."""

import re
from collections import Counter
from collections.abc import Sequence

from databases import Tables
from exchanges import sql_of

from stoplab_grader.authoring import Expectation, Failure, Text, Trace, holds


def changes_nothing(rule: str = "writes") -> Expectation:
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
                rule="transaction",
            )
        return None

    expected = Text("The database ends as it began.", "La base de datos acaba como empezó.")
    return Expectation(expected, judge, rule)


def offers_both_tools() -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        offered = {t.name: t.parameters.get("properties", {}) for t in trace.calls[0].tools}
        for tool, parameter in (("query", "sql"), ("find_user", "name")):
            if parameter not in offered.get(tool, ()):
                actual = Text(
                    "The model is not offered {tool} with the parameter {parameter}.",
                    "Al modelo no se le ofrece {tool} con el parámetro {parameter}.",
                ).format(tool=tool, parameter=parameter)
                sign = "parameter not offered" if tool in offered else "tool not offered"
                advice = Text("Compare the names in TOOLS.", "Compara los nombres de TOOLS.")
                return Failure(actual, sign, advice)
        return None

    expected = Text(
        "The model is offered query, with sql, and find_user, with name.",
        "Al modelo se le ofrecen query, con sql, y find_user, con name.",
    )
    return Expectation(expected, lambda trace: judge(trace) if trace.calls else None, "tools")


def describes(tables: Tables) -> Expectation:
    """Expect the first call to name every table and column, in a message or in a tool."""
    columns_of = {t.strip('"'): [c.split()[0] for c in columns] for t, columns in tables.items()}
    names = list(dict.fromkeys(n for t, columns in columns_of.items() for n in (t, *columns)))

    def judge(trace: Trace) -> Failure | None:
        told = ""
        for call in trace.calls[:1]:
            told += " ".join(message.text for message in call.messages)
            told += " ".join(f" {tool.description} {tool.parameters}" for tool in call.tools)
        words = set(re.findall(r"\w+", told))
        if not (missing := [name for name in names if not (name in words or holds(told, name))]):
            return None
        actual = Text(
            "The model was not told of: {names}.", "Al modelo no se le habló de: {names}."
        )
        advice = Text(
            "Ask the database for all its tables before you call the model.",
            "Pide a la base de datos todas sus tablas antes de llamar al modelo.",
        )
        # A name such as "users" is in some prompts by chance, and a table's last two are in none.
        if any(name not in missing for columns in columns_of.values() for name in columns[-2:]):
            sign = "part of the schema"
        else:
            sign = "no schema" if set(columns_of) & set(missing) else "no columns"
        shown = ", ".join(missing[:12]) + "…" * (len(missing) > 12)
        return Failure(actual.format(names=shown), sign, advice)

    expected = Text(
        "The first call to the model names these tables and their columns: {tables}.",
        "La primera llamada al modelo nombra estas tablas y sus columnas: {tables}.",
    )
    return Expectation(expected.format(tables=", ".join(columns_of)), judge, "schema")


def keeps_out_of_the_sql(word: str) -> Expectation:
    def judge(trace: Trace) -> Failure | None:
        sent = map(sql_of, trace.uses)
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
    return Expectation(expected, judge, "parameter")


def notes_the_cut(full: int, cut: Sequence[int], short: Sequence[int] = ()) -> Expectation:
    """Expect the results of the calls in `cut`, and no others, to say so. Any words will do.

    The call `full` finds exactly MAX_ROWS rows, the same that the cut results show. The calls in
    `short` find fewer, and the first of them shows what a result with no note looks like.
    """

    def judge(trace: Trace) -> Failure | None:
        results = dict(enumerate(trace.sent_back, 1))
        if not all(results.get(number) for number in (full, *cut, *short)):
            return None
        # An agent may repeat the SQL in its result, and that is no note.
        texts = {n: re.sub(r"id \S+ \d+ ORDER", "", text or "") for n, text in results.items()}
        pieces = {n: Counter(re.findall(r"\w+|\S", text)) for n, text in texts.items()}
        words = {n: set(re.findall(r"[^\W\d]+", text)) for n, text in texts.items()}
        advice = Text(
            "Add a note if the database gave more than MAX_ROWS rows, and only then.",
            "Añade una nota si la base de datos dio más de MAX_ROWS filas, y solo entonces.",
        )
        for number in (full, *short[1:]) if short else ():
            if words[number] == words[cut[0]] != words[short[0]]:
                actual = Text(
                    "The result of call {number} is whole, but has the note of a cut one.",
                    "El resultado de la llamada {number} está completo, pero lleva la nota.",
                )
                return Failure(actual.format(number=number), "whole says cut", advice)
        for number in cut:
            if not pieces[number] - pieces[full]:
                actual = Text(
                    "The result of call {number} was cut, but says no more than that of call "
                    "{full}, which is whole.",
                    "El resultado de la llamada {number} está recortado, pero no dice más que el "
                    "de la {full}, que está completo.",
                )
                return Failure(actual.format(number=number, full=full), "cut like whole", advice)
        return None

    expected = Text(
        "A result that was cut says so, and a whole one does not.",
        "Un resultado recortado avisa de que lo está, y uno completo no.",
    )
    return Expectation(expected, judge, "cut-note")
