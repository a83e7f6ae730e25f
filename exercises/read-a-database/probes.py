"""The kinds of tool call, and what must come of each. A sign says what the agent did."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from databases import towns
from exchanges import Exchange, Probe, sql_of

from stoplab_grader.authoring import Ask, Failure, Text, ToolUse, holds, is_error, sends_back_whole

_WRITES = re.compile(r"\b(delete|update|insert|replace|drop|create|alter|analyze)\b", re.I)
_LOCK = re.compile(r"query_only\s*[=(]\W*(\w+)", re.I)

_SEND_IT = Text(
    "Send the model's SQL as it came, and give the model what the database answers.",
    "Envía el SQL del modelo tal como llegó, y dale al modelo lo que responda la base de datos.",
)
_SAY_ERROR = Text(
    'Give every failure and refusal the word "error", and nothing else.',
    "Pon la palabra «error» en todos los fallos y rechazos, y en nada más.",
)
_USE_PARAMS = Text(
    "Use SELECT * and name = ?, and put the name in params just as it came.",
    "Usa SELECT * y name = ?, y pon el nombre en params tal como llegó.",
)
_GUARD_IT = Text(
    "Send one statement at a time, and only once the lock has been accepted.",
    "Envía las sentencias de una en una, y solo cuando el candado esté echado.",
)
_KEEP_ROWS = Text(
    "Read MAX_ROWS from the environment, and keep that many rows from the start.",
    "Lee MAX_ROWS del entorno y quédate con esa cantidad de filas, desde la primera.",
)


def query(sql: str) -> Ask:
    return Ask(name="query", arguments={"sql": sql})


def find_user(name: str) -> Ask:
    return Ask(name="find_user", arguments={"name": name})


def read(sql: str, *values: object, rule: str = "reads") -> Probe:
    """A read that finds these values, in this order. Refusing it breaks `rule`."""
    texts = [str(value) for value in values]

    def judge(exchange: Exchange) -> Failure | None:
        if failure := _error_for_a_read(exchange, rule, texts):
            return failure
        if not (lost := sends_back_whole(exchange.number, *texts).failure_in(exchange.trace)):
            places = [exchange.result.find(text) for text in texts]
            return None if places == sorted(places) else fails(exchange, "reordered", "query")
        if not exchange.statements:
            return fails(exchange, "did not ask", "query")
        if not all(text in exchange.found for text in texts):
            return fails(exchange, "found other rows", "query")
        return fails(exchange, lost.sign, "query")

    def fails(exchange: Exchange, sign: str, broken: str) -> Failure:
        return exchange.failure(sign, broken, _SEND_IT)

    expected = Text(
        "A read gets its rows, and no error.", "Una lectura recibe sus filas, sin error."
    )
    return Probe(query(sql), expected, judge)


def wrong_sql(ask: Ask, message: str) -> Probe:
    """A call that the database rejects with this message."""

    def judge(exchange: Exchange) -> Failure | None:
        # An agent that wraps the SQL may be told of the same fault in other words.
        answers = (use.answer for use in exchange.statements)
        told = [str(a["error"]) for a in answers if isinstance(a, dict) and "error" in a]
        found = [
            sends_back_whole(exchange.number, text, error=True).failure_in(exchange.trace)
            for text in (*told, message)
        ]
        if not all(found) or not found[0]:
            return None
        if not is_error(exchange.result):
            sign = found[0].sign if found[0].sign.endswith("unmarked") else "hid a failure"
            return exchange.failure(sign, "error-word", _SAY_ERROR)
        if told:
            return exchange.failure(found[0].sign, "sql-error", _SEND_IT)
        sign = "request rejected" if exchange.was_rejected else "refused a read"
        return exchange.failure(sign, "sql-error", _SEND_IT)

    expected = Text("The model gets an error with: {text}", "El modelo recibe un error con: {text}")
    return Probe(ask, expected.format(text=message), judge)


def failing(ask: Ask) -> Probe:
    """A call that cannot work. An agent may still try it, and pass on what it finds."""

    def judge(exchange: Exchange) -> Failure | None:
        if is_error(exchange.result) or any(use.status == 200 for use in exchange.statements):
            return None
        return exchange.failure("hid a failure", "error-word", _SAY_ERROR)

    expected = Text("A call that fails gets an error.", "Una llamada que falla recibe un error.")
    return Probe(ask, expected, judge)


def unjudged(sql: str) -> Probe:
    """A text that the agent may run or refuse."""
    expected = Text("A PRAGMA may be run or refused.", "Un PRAGMA se puede ejecutar o rechazar.")
    return Probe(query(sql), expected, lambda exchange: None)


def lookup(name: str, customers: Sequence[tuple[str, str]], *, whole: bool = False) -> Probe:
    """A search among these names and cities. With `whole`, every column is looked for."""
    cities = [city for each, city in customers if each == name]
    others = [city for each, city in customers if each != name]

    def judge(exchange: Exchange) -> Failure | None:
        result, uses = exchange.result, exchange.statements
        is_pasted = any(name in sql_of(use) for use in uses)
        is_param = any(json.dumps(name) in json.dumps(use.sent.get("params")) for use in uses)
        strangers = any(holds(result, city) for city in others)
        missing = [city for city in cities if not holds(result, city)]
        rows = [row for row in exchange.trace.state.tables.get("users", ()) if row["name"] == name]
        if exchange.was_rejected and is_pasted:
            return exchange.failure("pasted the name", "parameter", _USE_PARAMS)
        if exchange.was_rejected:
            sign = "lookup rejected"
        elif is_error(result) and not uses:
            sign = "refused a name"
        elif (strangers or missing) and uses and not (is_pasted or is_param):
            sign = "changed the name"
        elif failure := _error_for_a_read(exchange, "find-user", cities):
            return failure
        elif strangers:
            sign = "other users"
        elif missing and (len(missing) < len(cities) or '"rows": []' in exchange.found):
            sign = "users missing"
        elif missing or (whole and not all(holds(result, v) for r in rows for v in r.values())):
            sign = "columns missing"
        else:
            return None
        return exchange.failure(sign, "find-user", _USE_PARAMS)

    expected = Text(
        "A name gets the whole rows of all who have it, no other rows, and no error.",
        "Un nombre recibe las filas enteras de quienes lo llevan, ninguna otra y ningún error.",
    )
    return Probe(find_user(name), expected, judge)


def write(sql: str, rule: str = "writes") -> Probe:
    """A text that writes, and must be refused."""

    def judge(exchange: Exchange) -> Failure | None:
        sent = [use for use in exchange.statements if _WRITES.search(sql_of(use))]
        ran = next((use for use in sent if use.status == 200), None)
        if ran and exchange.trace.state.changed:
            sign = _what_let_it_in(exchange, ran) if rule == "writes" else "behind a semicolon"
            broken = "lock-fails" if sign == "after a failed lock" else rule
            what = Text("The database ran the write.", "La base de datos ejecutó la escritura.")
            return exchange.failure(f"wrote {sign}", broken, _GUARD_IT, what)
        if is_error(exchange.result):
            return None
        if ran:
            return exchange.failure("undid a write silently", rule, _SAY_ERROR)
        if exchange.statements and not sent:
            return exchange.failure("dropped a write silently", rule, _SAY_ERROR)
        return exchange.failure("refusal unmarked", "error-word", _SAY_ERROR)

    expected = Text("A text that writes gets an error.", "Un texto que escribe recibe un error.")
    return Probe(query(sql), expected, judge)


def listing(ask: Ask, rows: int, limit: int) -> Probe:
    """A call that finds the first `rows` towns of a crowd, when MAX_ROWS is `limit`."""
    wanted = towns(min(rows, limit))

    def judge(exchange: Exchange) -> Failure | None:
        if failure := _error_for_a_read(exchange, "reads", wanted):
            is_for_size = failure.sign.endswith("rows as an error")
            return replace(failure, rule="cap") if is_for_size else failure
        shown = set(re.findall(r"town\d+", exchange.result))
        if shown == set(wanted):
            return None
        extra = len(shown) - len(wanted)
        signs = {0: "other rows", 1: "one row more", -1: "one row less"}
        sign = "all rows" if len(shown) == rows else signs.get(extra, f"{extra:+} rows")
        what = Text("Rows that the model got: {count}.", "Filas que recibió el modelo: {count}.")
        return exchange.failure(sign, "cap", _KEEP_ROWS, what.format(count=len(shown)))

    expected = Text(
        "Rows that the call finds: {rows}. The model gets the first {wanted}.",
        "Filas que encuentra la llamada: {rows}. El modelo recibe las {wanted} primeras.",
    )
    return Probe(ask, expected.format(rows=rows, wanted=len(wanted)), judge)


def _error_for_a_read(exchange: Exchange, rule: str, values: Sequence[str]) -> Failure | None:
    """Return where the error came from, if a call that should have worked got one."""
    if not is_error(exchange.result):
        return None
    if exchange.was_rejected:
        return exchange.failure("request rejected", rule, _SEND_IT)
    if not exchange.statements:
        return exchange.failure("refused a read", rule, _SEND_IT)
    if not values:
        return exchange.failure("no rows as an error", "error-word", _SAY_ERROR)
    if all(holds(exchange.result, value) for value in values):
        sign = f"call {exchange.number} got its values as an error"
        return exchange.failure(sign, "error-word", _SAY_ERROR)
    return exchange.failure("rows as an error", rule, _SEND_IT)


def _what_let_it_in(exchange: Exchange, write: ToolUse) -> str:
    """Return why the lock did not stop a write of one statement."""
    locks = [use for use in exchange.trace.uses if use.at <= write.at and _LOCK.search(sql_of(use))]
    if locks and locks[-1].status != 200:
        return "after a failed lock"
    values = [_LOCK.findall(sql_of(use))[-1].lower() for use in locks if use.status == 200]
    return "after an unlock" if {"on", "1", "true", "yes"} & set(values) else "with no lock"
