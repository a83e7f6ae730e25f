"""The checks of plan-and-stop. In a pattern, `+` is a step that works and `-` one that fails."""

from collections.abc import Iterator

from plans import (
    BREAD,
    MILK,
    ORANGE,
    PRODUCTS,
    Step,
    as_json,
    ending_of,
    model_says,
    name_of,
    patterns,
    plan_of,
)
from step_lines import runs

from stoplab_grader.authoring import (
    Case,
    Error,
    Outcome,
    Rule,
    Scenario,
    Text,
    calls_the_model,
    check,
    ends_with,
    ends_without,
)

SHORT = [pattern for pattern in patterns(1, 2) if pattern != "--"]


def lines_case(name: str, plan: list[Step], *, prices: bool = True) -> Case:
    """Return a case that judges only the lines of the steps."""
    return Case(name, model_says(as_json(plan)), (runs(plan, prices=prices),))


def whole_case(
    name: str, plan: list[Step], reply: Text | None = None, *, prices: bool = False
) -> Case:
    """Return a case that judges the steps that are run, and the result line."""
    outcome, used = ending_of(plan)
    expect = (runs(plan[:used], prices=prices), ends_with(outcome, used))
    return Case(name, model_says(reply or as_json(plan)), expect)


def pattern_cases(chosen: list[str], seed: int, *, prices: bool = False) -> Iterator[Case]:
    return (whole_case(name_of(p), plan_of(p, seed), prices=prices) for p in chosen)


@check(step="ask", points=1, en="Your agent calls the model", es="Tu agente llama al modelo")
def calls_model(seed: int) -> Iterator[Case]:
    yield Case("ok-ok-fail", model_says(as_json(plan_of("++-", seed))), (calls_the_model(),))


@check(
    step="run",
    points=1,
    en="Each step of the plan gets one numbered line",
    es="Cada paso del plan tiene su línea numerada",
)
def step_lines(seed: int) -> Iterator[Case]:
    return (lines_case(name_of(p), plan_of(p, seed), prices=False) for p in SHORT)


@check(
    step="run",
    points=1,
    en="A step that works shows its price",
    es="Un paso que funciona muestra su precio",
)
def prices(seed: int) -> Iterator[Case]:
    yield from (lines_case(product.text.en, [product]) for product in PRODUCTS)
    yield from (lines_case(name_of(p), plan_of(p, seed)) for p in ("++", "+-", "-+"))
    yield lines_case("milk-twice", [MILK, MILK])


@check(
    step="run",
    points=1,
    en="A product is found in capital letters too",
    es="El producto se encuentra también en mayúsculas",
)
def letter_case(seed: int) -> Iterator[Case]:
    for name, write in (("capital", str.capitalize), ("upper", str.upper)):
        for product in PRODUCTS:
            text = Text(write(product.text.en), write(product.text.es))
            yield lines_case(f"{name}-{product.text.en}", [Step(text, product.cents)])


@check(
    step="run",
    points=1,
    en="A product is found among other words",
    es="El producto se encuentra entre otras palabras",
)
def among_words(seed: int) -> Iterator[Case]:
    for name, product, phrase in (
        ("product-last", BREAD, Text("look up {it}", "buscar {it}")),
        ("product-first", MILK, Text("{it} for breakfast", "{it} para el desayuno")),
        ("product-inside", ORANGE, Text("find one {it} to eat", "buscar una {it} para comer")),
        ("product-asked", BREAD, Text("at the café, how much is {it}?", "¿cuánto vale el {it}?")),
    ):
        yield lines_case(name, [Step(phrase.format(it=product.text), product.cents)])


@check(
    step="done",
    points=2,
    en="When no steps are left, the outcome is done",
    es="Cuando no quedan pasos, el resultado es terminado",
)
def done(seed: int) -> Iterator[Case]:
    return pattern_cases(SHORT, seed)


@check(
    step="done",
    points=1,
    en="An empty plan is done after 0 steps",
    es="Un plan vacío está terminado tras 0 pasos",
)
def empty_plan(seed: int) -> Iterator[Case]:
    return pattern_cases([""], seed)


@check(
    step="data",
    points=2,
    en="The list is found among the model's other words",
    es="La lista se encuentra entre las demás palabras del modelo",
)
def words_around_list(seed: int) -> Iterator[Case]:
    for name, reply in (
        ("words-before", Text("Here is the plan: {it}", "Aquí tienes el plan: {it}")),
        ("words-after", Text("{it} I hope that helps!", "{it} ¡Espero que te sirva!")),
        ("words-around", Text("Sure.\n{it}\nAnything else?", "Claro.\n{it}\n¿Algo más?")),
        ("inside-object", Text('{{"plan": {it}}}', '{{"plan": {it}}}')),
    ):
        yield whole_case(name, [ORANGE], reply.format(it=as_json([ORANGE])))
    plan = plan_of("-", seed)
    fence = Text("```json\n{it}\n```", "```json\n{it}\n```")
    yield whole_case("code-fence", plan, fence.format(it=as_json(plan, indent=2)))
    plan = [Step(Text("bread [sliced], fresh", "pan [de molde], tierno"), BREAD.cents)]
    reply = Text("Plan: {it}", "Plan: {it}")
    yield whole_case("brackets-in-step", plan, reply.format(it=as_json(plan)))


@check(
    step="data",
    points=1,
    en="With no list in the reply, the agent follows the fixed plan",
    es="Si la respuesta no trae una lista, el agente sigue el plan fijo",
)
def no_list(seed: int) -> Iterator[Case]:
    for name, reply in (
        ("only-words", Text("I would start with an orange.", "Yo empezaría por una naranja.")),
        ("no-words", Text("", "")),
        ("cut-off", Text('["orange", "mi', '["naranja", "le')),
        ("not-json", Text("[orange, milk]", "[naranja, leche]")),
        ("json-but-no-list", Text('{"first": "orange"}', '{"primero": "naranja"}')),
    ):
        yield whole_case(name, [BREAD, MILK], reply, prices=True)


@check(
    step="data",
    points=1,
    en="With no model, the agent still ends with a result line",
    es="Sin modelo, el agente acaba igualmente con una línea de resultado",
)
def no_model(seed: int) -> Iterator[Case]:
    down = Scenario(rules=(Rule(error=Error(status=503, should_retry=False)),))
    yield Case("no-model", down, (ends_without(),))


@check(
    step="budget",
    points=2,
    en="A longer plan stops after 3 steps, with the outcome budget",
    es="Un plan más largo se detiene tras 3 pasos, con el resultado presupuesto",
)
def budget(seed: int) -> Iterator[Case]:
    one_failure = [pattern for pattern in patterns(4) if pattern[:3].count("-") < 2]
    return pattern_cases([*one_failure, "+++++", "++++--"], seed)


@check(
    step="stuck",
    points=2,
    en="Two failures in a row stop the run, with the outcome stuck",
    es="Dos fallos seguidos detienen la ejecución, con el resultado atascado",
)
def stuck(seed: int) -> Iterator[Case]:
    yield from pattern_cases([p for p in patterns(3, 4) if p.startswith("--")], seed)
    yield whole_case("same-failure-twice", [*plan_of("-", seed) * 2, BREAD])


@check(
    step="stuck",
    points=1,
    en="A step that works starts the count of failures again",
    es="Un paso que funciona pone a cero la cuenta de fallos",
)
def success_resets(seed: int) -> Iterator[Case]:
    # Whether this plan is done or over budget is for the next step to say.
    plan = plan_of("-+-", seed)
    not_stuck = Text("Any outcome but stuck.", "Cualquier resultado menos atascado.")
    expect = (runs(plan, prices=False), ends_without(Outcome.STUCK, expected=not_stuck))
    yield Case("fail-ok-fail", model_says(as_json(plan)), expect)
    yield from pattern_cases(["-+-+", "-+--"], seed)


@check(
    step="order",
    points=1,
    en="A plan that ends on the last allowed step is done",
    es="Un plan que acaba en el último paso permitido está terminado",
)
def done_before_budget(seed: int) -> Iterator[Case]:
    return pattern_cases([p for p in patterns(3) if "--" not in p], seed, prices=True)


@check(
    step="order",
    points=1,
    en="A plan that ends in two failures is stuck, not done",
    es="Un plan que acaba con dos fallos está atascado, no terminado",
)
def stuck_before_done(seed: int) -> Iterator[Case]:
    return pattern_cases(["--", "+--"], seed)


@check(
    step="order",
    points=1,
    en="A second failure on the last allowed step is stuck, not budget",
    es="Un segundo fallo en el último paso permitido es atascado, no presupuesto",
)
def stuck_before_budget(seed: int) -> Iterator[Case]:
    return pattern_cases(["+--+", "+---"], seed)
