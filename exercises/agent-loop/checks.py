"""The checks of agent-loop. In a dialogue, each inner list holds the calls of one reply."""

import json
from collections.abc import Iterator

from cases import (
    ACCENTED,
    AMPLE,
    NO_ROWS,
    Dialogue,
    PlannedCall,
    Shop,
    bad_call,
    database_call,
    weather_call,
)
from expectations import offers, repeats_everything

from stoplab_grader.authoring import (
    Ask,
    Case,
    Language,
    Rule,
    Scenario,
    Text,
    When,
    calls_the_model,
    check,
)


def no_tool(shop: Shop, language: Language) -> Dialogue:
    return Dialogue("no-tool", shop, language)


def weather(shop: Shop, language: Language) -> Dialogue:
    return Dialogue("weather", shop, language, [[shop.weather(0)]])


def database(shop: Shop, language: Language) -> Dialogue:
    return Dialogue("database", shop, language, [[shop.home(0)]])


def second_try(
    name: str, shop: Shop, language: Language, bad: PlannedCall, good: PlannedCall
) -> Case:
    """Return a case in which the model gets a call wrong, and mends it once it is told."""
    return Dialogue(name, shop, language, [[bad], [good]]).whole_case()


def limit_case(shop: Shop, language: Language, *, needs: int, limit: int) -> Case:
    """Return a case in which the model's answer would come in step number `needs`."""
    replies = [[shop.weather(number)] for number in range(needs - 1)]
    return Dialogue(f"needs-{needs}-limit-{limit}", shop, language, replies, limit).whole_case()


@check(step="start", points=1, en="Your agent calls the model", es="Tu agente llama al modelo")
def calls_model(seed: int, language: Language) -> Iterator[Case]:
    task = Text("What is the weather in Lima?", "¿Qué tiempo hace en Lima?")
    found = Text("The weather service says: {result}", "El servicio del tiempo dice: {result}")
    made_up = Text("It is 31 degrees and sunny in Lima.", "En Lima hay 31 grados y hace sol.")
    lima = Ask(name="get_weather", arguments={"city": "Lima"})
    rules = (
        Rule(when=When(after="tool"), text=found.say(language)),
        Rule(when=When(offers="get_weather", turn=1), calls=(lima,)),
        Rule(text=made_up.say(language)),
    )
    variables = {"TASK": task.say(language), "MAX_STEPS": str(AMPLE)}
    yield Case("lima", Scenario(rules=rules), (calls_the_model(),), variables)


@check(
    step="menu",
    points=1,
    en="The model is offered get_weather",
    es="Al modelo se le ofrece get_weather",
)
def offers_weather(seed: int, language: Language) -> Iterator[Case]:
    yield no_tool(Shop(seed), language).case(offers("get_weather", "city"))


@check(
    step="menu",
    points=1,
    en="The model is offered query_database",
    es="Al modelo se le ofrece query_database",
)
def offers_database(seed: int, language: Language) -> Iterator[Case]:
    yield no_tool(Shop(seed), language).case(offers("query_database", "sql"))


@check(
    step="act",
    points=2,
    en="The tool that the model asks for is run",
    es="Se ejecuta la herramienta que pide el modelo",
)
def runs_the_tool(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed)
    accented = shop.weather(shop.cities.index(ACCENTED))
    for dialogue in (
        weather(shop, language),
        database(shop, language),
        Dialogue("accented-city", shop, language, [[accented]]),
    ):
        yield dialogue.case(dialogue.requests())


@check(
    step="act",
    points=2,
    en="The result goes back to the model, and its answer is printed",
    es="El resultado vuelve al modelo y se imprime su respuesta",
)
def result_goes_back(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed)
    aside = Text("Let me look that up.", "Voy a consultarlo.")
    for dialogue in (
        no_tool(shop, language),
        weather(shop, language),
        database(shop, language),
        Dialogue("no-rows", shop, language, [[NO_ROWS]]),
        Dialogue("words-and-call", shop, language, [[shop.weather(1)]], aside=aside),
    ):
        yield dialogue.whole_case(repeats_everything(dialogue.task))


@check(
    step="loop",
    points=2,
    en="One call can follow another until the model answers",
    es="Las llamadas se encadenan hasta que el modelo responde",
)
def chains_calls(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed)
    one = Text("What is the weather where {a} lives?", "¿Qué tiempo hace donde vive {a}?")
    two = Text("Is it warmer where {a} lives, or {b}?", "¿Hace más calor donde vive {a} o {b}?")
    replies = [[shop.home(0)], [shop.weather(0)], [shop.home(1)], [shop.weather(1)]]
    for length, task in ((2, one), (4, two)):
        question = task.format(a=shop.users[0], b=shop.users[1])
        dialogue = Dialogue(
            f"chain-of-{length}", shop, language, replies[:length], question=question
        )
        yield dialogue.whole_case(repeats_everything(dialogue.task))


@check(
    step="loop",
    points=2,
    en="Every call in a reply gets its own result",
    es="Cada llamada de un mensaje recibe su propio resultado",
)
def parallel_calls(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed)
    first, second = shop.weather(0), shop.weather(1)
    for name, replies in {
        "two-at-once": [[first, second]],
        "three-at-once": [[first, shop.home(2), second]],
        "two-then-two": [[shop.home(2), shop.home(3)], [first, second]],
    }.items():
        yield Dialogue(name, shop, language, replies).whole_case()


@check(
    step="errors",
    points=1,
    en="An unknown tool gets an error, and the run goes on",
    es="Una herramienta desconocida recibe un error y la ejecución sigue",
)
def unknown_tool(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed)
    for name, tool, good in (
        ("unknown-tool", "get_forecast", shop.weather(0)),
        ("unknown-tool-with-sql", "run_sql", shop.home(0)),
    ):
        bad = bad_call(tool, json.dumps(good.ask.arguments))
        yield second_try(name, shop, language, bad, good)
    # The starter has a function of this name, which is no tool.
    bad = bad_call("fetch", '{"path": "/tickets"}')
    yield second_try("not-on-the-menu", shop, language, bad, shop.weather(0))


@check(
    step="errors",
    points=2,
    en="Bad arguments get an error, and reach no tool",
    es="Los argumentos incorrectos reciben un error y no llegan a la herramienta",
)
def bad_arguments(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed)
    city = json.dumps(shop.cities[0])
    for name, arguments in {
        "broken-json": f"{{city: {city}}}",
        "missing-city": "{}",
        "misnamed-city": f'{{"town": {city}}}',
        "list-arguments": f"[{city}]",
        "text-arguments": city,
        "null-arguments": "null",
    }.items():
        yield second_try(name, shop, language, bad_call("get_weather", arguments), shop.weather(0))
    misnamed = bad_call("query_database", f'{{"city": {city}}}')
    yield second_try("missing-sql", shop, language, misnamed, shop.home(0))


@check(
    step="errors",
    points=1,
    en="No error ends the run or holds up another call",
    es="Ningún error acaba con la ejecución ni frena otra llamada",
)
def goes_on(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed)
    nowhere, good = PlannedCall(*weather_call("Atlantis")), shop.weather(0)
    no_table = PlannedCall(*database_call("SELECT city FROM people"))
    unknown, broken = bad_call("get_forecast", "{}"), bad_call("get_weather", "")
    yield second_try("no-such-city", shop, language, nowhere, good)
    yield second_try("no-such-table", shop, language, no_table, shop.home(0))
    for name, replies in {
        "bad-among-good": [[good, unknown, broken, shop.weather(1)]],
        "three-errors": [[unknown], [broken], [nowhere], [good]],
    }.items():
        yield Dialogue(name, shop, language, replies).whole_case()


@check(
    step="cut",
    points=2,
    en="A reply that was cut off runs nothing, and the agent is stuck",
    es="De un mensaje cortado no se ejecuta nada, y el agente queda atascado",
)
def cut_off(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed)
    good, half = shop.weather(0), bad_call("get_weather", f'{{"city": "{shop.cities[1][:2]}')
    yield Dialogue("cut-answer", shop, language, cut_at=1).whole_case()
    both = Text("What is the weather in {a} and {b}?", "¿Qué tiempo hace en {a} y en {b}?")
    question = both.format(a=shop.cities[1], b=shop.cities[0])
    guess = Text("It is probably mild in both.", "Seguramente hace bueno en las dos.")
    for name, calls in {"cut-arguments": [half], "cut-second-call": [good, half]}.items():
        dialogue = Dialogue(
            name, shop, language, [calls], cut_at=1, question=question, conclusion=guess
        )
        yield dialogue.whole_case()
    # The INSERT that should follow is lost with the rest of the reply.
    user, city = shop.users[0], shop.cities[1]
    delete = PlannedCall(*database_call(f"DELETE FROM users WHERE name = '{user}'"))
    yield Dialogue(
        "cut-but-whole",
        shop,
        language,
        [[delete]],
        cut_at=1,
        question=Text(
            f"Record that {user} moved to {city}.", f"Anota que {user} se mudó a {city}."
        ),
        conclusion=Text("It is recorded.", "Ya está anotado."),
    ).whole_case()
    yield Dialogue("cut-later", shop, language, [[shop.home(1)], [good]], cut_at=2).whole_case()
    open_end = Text("It is mild there, but as for tomorrow", "Hace bueno, pero lo que es mañana")
    yield Dialogue("only-looks-cut", shop, language, [[good]], conclusion=open_end).whole_case()


@check(
    step="budget",
    points=2,
    en="The agent stops at its limit, neither sooner nor later",
    es="El agente se detiene en su límite, ni antes ni después",
)
def stops_at_the_limit(seed: int, language: Language) -> Iterator[Case]:
    for needs, limit in ((2, 3), (3, 3), (4, 3), (6, 6), (10, 7)):
        yield limit_case(Shop(seed), language, needs=needs, limit=limit)


@check(
    step="budget",
    points=1,
    en="The limit counts calls to the model, also when it is 0 or 1",
    es="El límite cuenta llamadas al modelo, también si es 0 o 1",
)
def limit_edges(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed)
    for needs, limit in ((1, 0), (1, 1), (2, 1)):
        yield limit_case(shop, language, needs=needs, limit=limit)
    calls, unknown = [shop.weather(n) for n in range(3)], bad_call("get_forecast", "{}")
    yield Dialogue("three-calls-limit-2", shop, language, [calls], limit=2).whole_case()
    yield Dialogue("error-limit-2", shop, language, [[unknown], calls[:1]], limit=2).whole_case()
    yield Dialogue("cut-at-the-limit", shop, language, [calls[:1]], limit=2, cut_at=2).whole_case()
