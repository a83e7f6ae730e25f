"""What is expected of the lines that start `Step N:`."""

import re

from plans import Step

from stoplab_grader.authoring import Expectation, Failure, Text, Trace

_LINE = re.compile(r"\s*(?:step|paso)\s*([0-9]{1,9})\s*:(.*)", re.IGNORECASE)
_MANY = 8
# A loop over a reply's letters must leave one sign, whichever word the seed puts in it.
_SHORTEST_REPLY = len('["sal"]')


def runs(steps: list[Step], *, prices: bool) -> Expectation:
    """Expect exactly one line for each of these steps, with its price if `prices` is true."""
    wanted = list(range(1, len(steps) + 1))
    priced = {n: step.cents for n, step in enumerate(steps, 1) if prices and step.cents}

    def judge(trace: Trace) -> Failure | None:
        lines = [(int(found[1]), found) for found in map(_LINE.match, trace.lines) if found]
        numbers = [number for number, _found in lines]
        if numbers != wanted:
            sign = f"steps {numbers}" if len(numbers) < _SHORTEST_REPLY else "many steps"
            return Failure(_lines_for(numbers), sign, _advice(numbers, wanted, trace))
        for number, found in lines:
            if number in priced and not _holds(found[2], priced[number]):
                actual = Text(
                    "The line of step {n} does not hold {cents}.",
                    "En la línea del paso {n} no aparece {cents}.",
                ).format(n=number, cents=priced[number])
                return Failure(actual, f"price {number}", line=found[0])
        return None

    price_texts = [
        Text("Step {n} shows {cents}.", "El paso {n} muestra {cents}.").format(n=n, cents=cents)
        for n, cents in priced.items()
    ]
    return Expectation(Text.join(_lines_for(wanted), *price_texts), judge)


def _holds(line: str, cents: int) -> bool:
    """Return whether a line shows a price. 90 is not in 190, nor in 0.90, which is in euros."""
    return bool(re.search(rf"(?<!\d)(?<!\d[.,]){cents}(?!\d)", line))


def _lines_for(numbers: list[int]) -> Text:
    if not numbers:
        return Text("No step line.", "Ninguna línea de paso.")
    if len(numbers) == 1:
        text = Text(
            "One line that starts “Step {list}:”.", "Una línea que empieza por «Paso {list}:»."
        )
    else:
        text = Text("Lines for steps {list}.", "Líneas para los pasos {list}.")
    shown = ", ".join(map(str, numbers[:_MANY])) + (", …" if len(numbers) > _MANY else "")
    return text.format(list=shown)


def _advice(numbers: list[int], wanted: list[int], trace: Trace) -> Text | None:
    if len(numbers) > len(wanted) and numbers.count(1) > 1:
        return Text(
            "Only a step that runs gets a line that starts `Step N:`, and only one. "
            "If you preview the plan before running it, write the preview in another form.",
            "Solo un paso que se ejecuta lleva una línea que empieza por `Paso N:`, y solo una. "
            "Si enseñas el plan antes de ejecutarlo, escríbelo de otra forma.",
        )
    if not numbers and any(re.search(r"\{\w+\}", line) for line in trace.lines):
        return Text(
            "The braces were printed as they are. To fill them in, Python needs an f before the "
            "quotes, and JavaScript needs backticks in place of quotes.",
            "Las llaves se han impreso tal cual. Para rellenarlas, Python necesita una f delante "
            "de las comillas, y JavaScript, acentos graves en lugar de comillas.",
        )
    if not numbers and any(re.search(r"(step|paso)\W*\d", line, re.I) for line in trace.lines):
        return Text(
            "A step's line starts with the word, the number and a colon, like this: `Step 1:`",
            "La línea de un paso empieza con la palabra, el número y dos puntos, así: `Paso 1:`",
        )
    return None
