"""What is expected of the step lines and of the result line. A sign says what the agent did."""

import re
from dataclasses import replace

from plans import BUDGET, FIXED_PLAN, Step, ending_of

from stoplab_grader.authoring import (
    Expectation,
    Failure,
    Outcome,
    Text,
    Trace,
    ends_with,
    ends_without,
    result_line_of,
)

_LINE = re.compile(r"\s*(?:step|paso)\s*([0-9]{1,9})\s*:(.*)", re.IGNORECASE)
_MANY = 8

_FORM = Text(
    "Print one line for each step, to standard output. It starts like this: `Step 1:`",
    "Imprime una línea por paso, en la salida estándar. Empieza así: `Paso 1:`",
)
_BRACES = Text(
    "The braces were printed as they are. To fill them in, Python needs an f before the "
    "quotes, and JavaScript needs backticks in place of quotes.",
    "Las llaves se han impreso tal cual. Para rellenarlas, Python necesita una f delante "
    "de las comillas, y JavaScript, acentos graves en lugar de comillas.",
)
_ONE_EACH = Text(
    "Only a step that runs gets a line that starts `Step N:`, and only one. "
    "If you preview the plan before running it, write the preview in another form.",
    "Solo un paso que se ejecuta lleva una línea que empieza por `Paso N:`, y solo una. "
    "Si enseñas el plan antes de ejecutarlo, escríbelo de otra forma.",
)
_COUNTER = Text(
    "Follow your counter through the run. It grows by one for each step, whether or not it works.",
    "Sigue tu contador durante la ejecución. Sube uno con cada paso, funcione o no.",
)
_PLAN = Text(
    "Print the list that your loop goes through, and find what makes the loop end.",
    "Imprime la lista que recorre tu bucle, y busca qué hace que el bucle acabe.",
)
_PRICE = Text(
    "Print the text of that step and the price that you find for it.",
    "Imprime el texto de ese paso y el precio que encuentras para él.",
)
_DECIDE = Text(
    "After each step, print the steps left, the steps used and the failures in a row. "
    "Which stop rule do those numbers call for?",
    "Tras cada paso, imprime los pasos que quedan, los pasos dados y los fallos seguidos. "
    "¿Qué regla de parada corresponde a esos números?",
)
_IN_ORDER = Text("The steps run in the plan's order", "Los pasos se ejecutan en el orden del plan")
_COUNTS = Text(
    "The result line counts the steps that were run",
    "La línea de resultado cuenta los pasos ejecutados",
)


def runs(plan: list[Step], price_rule: str | None = None) -> Expectation:
    """Expect one line for each step that the stop rules allow.

    Prices are judged only if `price_rule` says which rule a missing one breaks.
    """
    steps = plan[: ending_of(plan)[1]]
    wanted = list(range(1, len(steps) + 1))
    priced = {n: step.cents for n, step in enumerate(steps, 1) if price_rule and step.cents}

    def judge(trace: Trace) -> Failure | None:
        lines = _step_lines(trace)
        if (numbers := [int(line[1]) for line in lines]) != wanted:
            if numbers and _counts_up(numbers, 1):
                sign, rule, advice = _other_steps(plan, len(steps), trace)
            else:
                sign, rule, advice = _other_lines(numbers, len(steps), trace)
            return Failure(_lines_for(numbers), f"lines: {sign}", advice, rule=rule)
        for number, cents in priced.items():
            if not _holds(line := lines[number - 1], cents):
                actual = Text(
                    "The line of step {n} does not hold {cents}.",
                    "En la línea del paso {n} no aparece {cents}.",
                ).format(n=number, cents=cents)
                if _has_other_order(lines, priced):
                    return Failure(actual, "lines: order", _PLAN, line[0], "follow-plan", _IN_ORDER)
                return Failure(actual, "lines: no price", _PRICE, line[0], price_rule)
        return None

    price_texts = [
        Text("Step {n} shows {cents}.", "El paso {n} muestra {cents}.").format(n=n, cents=cents)
        for n, cents in priced.items()
    ]
    return Expectation(Text.join(_lines_for(wanted), *price_texts), judge)


def ends_rightly(plan: list[Step]) -> Expectation:
    """Expect the result line that the stop rules give this plan."""
    outcome, used = ending_of(plan)
    expectation = ends_with(outcome, used)

    def judge(trace: Trace) -> Failure | None:
        failure, said = expectation.failure_in(trace), result_line_of(trace)
        if not failure or isinstance(said, Failure):
            return failure
        if len(_step_lines(trace)) != used:  # The steps are wrong, and `runs` says how.
            return replace(failure, advice=_DECIDE)
        if said.outcome is not outcome:
            sign, rule = f"{said.outcome} for {outcome}", _broken_rule(plan, said.outcome)
            return Failure(failure.actual, sign, _DECIDE, rule=rule)
        sign = "count too high" if said.steps > used else "count too low"
        return Failure(failure.actual, sign, _COUNTER, rule="count", heading=_COUNTS)

    return Expectation(expectation.expected, judge)


def is_not_stuck() -> Expectation:
    expected = Text("Any outcome but stuck.", "Cualquier resultado menos atascado.")
    expectation = ends_without(Outcome.STUCK)

    def judge(trace: Trace) -> Failure | None:
        failure = expectation.failure_in(trace)
        return failure and replace(failure, advice=failure.advice or _DECIDE)

    return Expectation(expected, judge)


def _broken_rule(plan: list[Step], said: Outcome) -> str:
    """Return the rule that an agent breaks if it stops at the right step, with a wrong outcome."""
    outcome, used = ending_of(plan)
    if not plan:
        return "empty"
    if said is Outcome.STUCK:
        return "in-a-row" if sum(not step.cents for step in plan[:used]) > 1 else "stuck"
    is_true_too = used == (len(plan) if said is Outcome.DONE else BUDGET)
    return f"{outcome}-before-{said}" if is_true_too else outcome.value


def _other_steps(plan: list[Step], used: int, trace: Trace) -> tuple[str, str | None, Text]:
    """Return the sign, rule and advice for too many or too few lines that count up from 1."""
    lines, said = _step_lines(trace), result_line_of(trace)
    outcome, counted = (None, None) if isinstance(said, Failure) else (said.outcome, said.steps)
    if len(lines) == len(FIXED_PLAN) and all(map(_shows, lines, FIXED_PLAN)) and len(plan) < 2:
        return "fixed plan", "list" if plan else "empty", _PLAN
    if len(lines) < used:
        if counted == used:
            return "fewer than counted", "step-line", _FORM
        rule = outcome.value if outcome in (Outcome.STUCK, Outcome.BUDGET) else None
        return f"stopped after {len(lines)} as {outcome or 'nothing'}", rule, _PLAN
    has_prices = any(_shows(line, step) for line in lines for step in plan)
    if re.search(r"\[[^\]]*$", lines[0][2]) and not has_prices:
        return "letters", "list", _PLAN
    later = zip(lines[used:], plan[used:], strict=False)
    if counted == used and {_shows(line, step) for line, step in later if step.cents} == {False}:
        return "steps not run", "step-line", _ONE_EACH
    sign = f"{len(lines) - used} more"
    return (sign, ending_of(plan)[0].value, _DECIDE) if len(plan) > used else (sign, None, _PLAN)


def _other_lines(numbers: list[int], used: int, trace: Trace) -> tuple[str, str | None, Text]:
    """Return the sign, rule and advice for lines that are absent, or do not count up from 1."""
    if not numbers:
        said = result_line_of(trace)
        if any(re.search(r"(step|paso)\W*\{", line, re.I) for line in trace.lines):
            return "other form", "step-line", _BRACES
        if re.search(r"(?i)(step|paso)[ #]*\d", trace.printed("stdout") + trace.printed("stderr")):
            return "other form", "step-line", _FORM
        if isinstance(said, Failure):
            return "none", "step-line", _FORM
        return ("fewer than counted", "step-line", _FORM) if said.steps else ("no run", None, _PLAN)
    if len(numbers) > used:
        return "repeated", "step-line", _ONE_EACH
    if _counts_up(numbers, 0):
        return "from 0", "step-line", _COUNTER
    is_still = len(numbers) > 1 and len(set(numbers)) == 1
    return "same number" if is_still else "misnumbered", "step-line", _COUNTER


def _step_lines(trace: Trace) -> list[re.Match[str]]:
    return [found for found in map(_LINE.match, trace.lines) if found]


def _counts_up(numbers: list[int], first: int) -> bool:
    return numbers == list(range(first, first + len(numbers)))


def _has_other_order(lines: list[re.Match[str]], priced: dict[int, int]) -> bool:
    """Return whether the lines have all the right prices, each on a line of its own."""
    shown = [[cents for cents in set(priced.values()) if _holds(line, cents)] for line in lines]
    return sorted(filter(None, shown)) == sorted([cents] for cents in priced.values())


def _shows(line: re.Match[str], step: Step) -> bool:
    return step.cents is not None and _holds(line, step.cents)


def _holds(line: re.Match[str], cents: int) -> bool:
    """Return whether a line shows a price. 90 is not in 190, nor in 0.90, which is in euros."""
    return bool(re.search(rf"(?<!\d)(?<!\d[.,]){cents}(?!\d)", line[2]))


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
