"""The checks of plan-and-stop. In a pattern, `+` is a step that works and `-` one that fails."""

from collections.abc import Iterator

from expectations import ends_rightly, is_not_stuck, runs
from plans import (
    BREAD,
    FIXED_PLAN,
    MILK,
    ORANGE,
    PRODUCTS,
    Step,
    as_json,
    model_says,
    name_of,
    patterns,
    plan_of,
)

from stoplab_grader.authoring import (
    Case,
    Error,
    Rule,
    Scenario,
    Text,
    calls_the_model,
    check,
    ends_without,
)

SHORT = [pattern for pattern in patterns(1, 2) if pattern != "--"]
ERRAND = Text(
    "Walk to the little shop on the corner, wait for your turn at the counter, greet the owner, "
    "and then ask, as politely as you can, for the price of {it}",
    "Ve a la tienda de la esquina, espera tu turno en el mostrador, saluda a la dueña y "
    "pregúntale después, con toda la amabilidad que puedas, a cuánto está el {it}",
)


def lines_case(name: str, plan: list[Step], price_rule: str | None = None) -> Case:
    """Return a case that judges only the lines of the steps."""
    return Case(name, model_says(as_json(plan)), (runs(plan, price_rule),))


def whole_case(
    name: str, plan: list[Step], reply: Text | None = None, price_rule: str | None = None
) -> Case:
    """Return a case that judges the steps that are run, and the result line."""
    expect = (runs(plan, price_rule), ends_rightly(plan))
    return Case(name, model_says(reply or as_json(plan)), expect)


def pattern_cases(chosen: list[str], seed: int, price_rule: str | None = None) -> Iterator[Case]:
    for pattern in chosen:
        case = whole_case(name_of(pattern), plan_of(pattern, seed), price_rule=price_rule)
        yield case.marks("follow-plan")


@check(
    step="ask",
    points=1,
    rules=["ask-model"],
    en="Your agent calls the model",
    es="Tu agente llama al modelo",
)
def calls_model(seed: int) -> Iterator[Case]:
    yield Case("ok-ok-fail", model_says(as_json(plan_of("++-", seed))), (calls_the_model(),))


@check(
    step="run",
    points=1,
    rules=["follow-plan", "step-line"],
    en="Each step of the plan gets one numbered line",
    es="Cada paso del plan tiene su línea numerada",
)
def step_lines(seed: int) -> Iterator[Case]:
    yield from (lines_case(name_of(p), plan_of(p, seed)) for p in SHORT)
    yield lines_case("milk-twice", [MILK, MILK])
    yield lines_case("blank-step", [Step(Text("", "")), BREAD])


@check(
    step="run",
    points=1,
    rules=["price"],
    en="A step that works shows its price",
    es="Un paso que funciona muestra su precio",
)
def prices(seed: int) -> Iterator[Case]:
    yield from (lines_case(product.text.en, [product], "price") for product in PRODUCTS)
    yield from (lines_case(name_of(p), plan_of(p, seed), "price") for p in ("++", "+-", "-+"))
    yield lines_case("milk-twice", [MILK, MILK], "price")


@check(
    step="run",
    points=1,
    rules=["letter-case"],
    en="A product is found in capital letters too",
    es="El producto se encuentra también en mayúsculas",
)
def letter_case(seed: int) -> Iterator[Case]:
    for name, write in (("capital", str.capitalize), ("upper", str.upper)):
        for product in PRODUCTS:
            text = Text(write(product.text.en), write(product.text.es))
            yield lines_case(
                f"{name}-{product.text.en}", [Step(text, product.cents)], "letter-case"
            )
    yield lines_case("mixed-case", [Step(Text("oRanGe", "nAranJa"), ORANGE.cents)], "letter-case")


@check(
    step="run",
    points=1,
    rules=["product"],
    en="A step works if it has a product, also among other words, and only then",
    es="Un paso funciona si lleva un producto, también entre otras palabras, y solo entonces",
)
def among_words(seed: int) -> Iterator[Case]:
    for name, product, phrase in (
        ("product-last", BREAD, Text("look up {it}", "buscar {it}")),
        ("product-first", MILK, Text("{it} for breakfast", "{it} para el desayuno")),
        ("product-inside", ORANGE, Text("find one {it} to eat", "buscar una {it} para comer")),
        ("product-asked", BREAD, Text("at the café, how much is {it}?", "¿cuánto vale el {it}?")),
        ("product-plural", ORANGE, Text("two {it}s", "dos {it}s")),
        ("product-far-in", BREAD, ERRAND),
    ):
        yield lines_case(name, [Step(phrase.format(it=product.text), product.cents)], "product")
    capitals = Step(Text("Fresh MILK", "LECHE fresca"), MILK.cents)
    yield lines_case("upper-among-words", [capitals], "letter-case")


@check(
    step="done",
    points=2,
    rules=["done", "count", "result-line"],
    en="When no steps are left, the outcome is done",
    es="Cuando no quedan pasos, el resultado es terminado",
)
def done(seed: int) -> Iterator[Case]:
    return pattern_cases(SHORT, seed)


@check(
    step="done",
    points=1,
    rules=["empty"],
    en="An empty plan is done after 0 steps",
    es="Un plan vacío está terminado tras 0 pasos",
)
def empty_plan(seed: int) -> Iterator[Case]:
    yield whole_case("empty", [])


@check(
    step="data",
    points=2,
    rules=["list"],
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
    reply = Text("Plan: {it}", "Plan: {it}")
    for name, plan in (
        ("empty-among-words", []),
        ("marks-in-step", [Step(Text('the "baker\'s" bread, warm', 'pan "d\'Or", tierno'), 90)]),
        ("brackets-in-step", [Step(Text("bread [sliced]", "pan [de molde]"), 90)]),
    ):
        yield whole_case(name, plan, reply.format(it=as_json(plan)))


@check(
    step="data",
    points=1,
    rules=["fixed-plan"],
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
        ("single-quotes", Text("['orange']", "['naranja']")),
        ("trailing-comma", Text('["orange",]', '["naranja",]')),
        ("two-lists", Text('["orange"] or ["milk"]', '["naranja"] o ["leche"]')),
    ):
        yield whole_case(name, FIXED_PLAN, reply, "fixed-plan")


@check(
    step="data",
    points=1,
    rules=["no-model", "stops"],
    en="With no model, the agent still ends with a result line",
    es="Sin modelo, el agente acaba igualmente con una línea de resultado",
)
def no_model(seed: int) -> Iterator[Case]:
    for name, status in (("no-model", 503), ("no-model-500", 500)):
        down = Scenario(rules=(Rule(error=Error(status=status, should_retry=False)),))
        yield Case(name, down, (ends_without(),))


@check(
    step="budget",
    points=2,
    rules=["budget"],
    en="A longer plan stops as budget after 3 steps, and no sooner",
    es="Un plan más largo para con presupuesto tras 3 pasos, y no antes",
)
def budget(seed: int) -> Iterator[Case]:
    one_failure = [pattern for pattern in patterns(4) if pattern[:3].count("-") < 2]
    yield from pattern_cases([*one_failure, "+++++", "++++--"], seed)
    yield whole_case("long-plan", [*PRODUCTS] * 10)


@check(
    step="stuck",
    points=2,
    rules=["stuck"],
    en="The run stops as stuck at two failures in a row, and only then",
    es="La ejecución para con atascado tras dos fallos seguidos, y solo entonces",
)
def stuck(seed: int) -> Iterator[Case]:
    yield from pattern_cases([p for p in patterns(3, 4) if p.startswith("--")], seed)
    yield whole_case("same-failure-twice", [*plan_of("-", seed) * 2, BREAD])
    unsold = [Step(Text("kiwi", "kiwi")), Step(Text("orang", "naranj")), BREAD]
    yield whole_case("not-products", unsold)


@check(
    step="stuck",
    points=1,
    rules=["in-a-row"],
    en="A step that works starts the count of failures again",
    es="Un paso que funciona pone a cero la cuenta de fallos",
)
def success_resets(seed: int) -> Iterator[Case]:
    # Whether this plan is done or over budget is for the next step to say.
    plan = plan_of("-+-", seed)
    expect = (runs(plan), is_not_stuck())
    yield Case("fail-ok-fail", model_says(as_json(plan)), expect)
    yield from pattern_cases(["-+-+", "-+--"], seed)


@check(
    step="order",
    points=1,
    rules=["done-before-budget"],
    en="A plan that ends on the last allowed step is done",
    es="Un plan que acaba en el último paso permitido está terminado",
)
def done_before_budget(seed: int) -> Iterator[Case]:
    return pattern_cases([p for p in patterns(3) if "--" not in p], seed, "price")


@check(
    step="order",
    points=1,
    rules=["stuck-before-done"],
    en="A plan that ends in two failures is stuck, not done",
    es="Un plan que acaba con dos fallos está atascado, no terminado",
)
def stuck_before_done(seed: int) -> Iterator[Case]:
    return pattern_cases(["--", "+--"], seed)


@check(
    step="order",
    points=1,
    rules=["stuck-before-budget"],
    en="A second failure on the last allowed step is stuck, not budget",
    es="Un segundo fallo en el último paso permitido es atascado, no presupuesto",
)
def stuck_before_budget(seed: int) -> Iterator[Case]:
    return pattern_cases(["+--+", "+---"], seed)
