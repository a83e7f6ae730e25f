"""The checks of agent-loop. In a dialogue, each inner list holds the calls of one reply."""

import json
from collections.abc import Iterator

from cases import AMPLE, AWKWARD_CITY, Dialogue, PlannedCall, Shop, call, query, weather_in
from expectations import offers

from stoplab_grader.authoring import (
    Ask,
    Case,
    CaseBuilder,
    Language,
    Rule,
    Text,
    ToolFault,
    When,
    calls_the_model,
    check,
    long_text,
    near_misses,
    oddly_spaced,
    statuses,
)

ASIDE = Text("Let me look that up.", "Voy a consultarlo.")
UNKNOWN, NOWHERE = call("get_forecast", "{}"), weather_in("Atlantis")


def weather(shop: Shop) -> Dialogue:
    return Dialogue("weather", shop, [[shop.weather(0)]])


def database(shop: Shop) -> Dialogue:
    return Dialogue("database", shop, [[shop.home(0)]])


def no_rows(shop: Shop) -> Dialogue:
    nobody = query(
        "select \"city\"\n  from users\twhere name = 'Zoë  Paz';",
        Text("Where does Zoë live?", "¿Dónde vive Zoë?"),
        Text("No user is called Zoë.", "No hay nadie que se llame Zoë."),
    )
    return Dialogue("no-rows", shop, [[nobody]])


def second_try(name: str, shop: Shop, *wrong: PlannedCall) -> Case:
    """Return a case in which the model gets some calls wrong, and does better once it is told."""
    good = shop.home(0) if wrong[0].ask.name == "query_database" else shop.weather(0)
    return Dialogue(name, shop, [wrong, [good]]).whole_case()


def limit_case(shop: Shop, *, needs: int, limit: int, aside: Text | None = None) -> Case:
    """Return a case in which the model's answer would come in step number `needs`."""
    replies = [[shop.weather(number)] for number in range(needs - 1)]
    return Dialogue(f"needs-{needs}-limit-{limit}", shop, replies, limit, aside=aside).whole_case()


@check(
    step="start",
    points=1,
    rules=["ask"],
    en="Your agent calls the model",
    es="Tu agente llama al modelo",
)
def calls_model(seed: int, language: Language) -> Iterator[Case]:
    task = Text("What is the weather in Lima?", "¿Qué tiempo hace en Lima?")
    found = Text("The weather service says: {result}", "El servicio del tiempo dice: {result}")
    made_up = Text("It is 31 degrees and sunny in Lima.", "En Lima hay 31 grados y hace sol.")
    lima = Ask(name="get_weather", arguments={"city": "Lima"})
    rules = (
        Rule(when=When(after="tool"), text=found.say(language)),
        Rule(when=When(offers="get_weather", turn=1), calls=(lima,)),
    )
    build = CaseBuilder(language, variables={"MAX_STEPS": AMPLE})
    yield build.case("lima", calls_the_model(), task=task, rules=rules, replies=[made_up])


@check(
    step="menu",
    points=1,
    rules=["menu", "schema"],
    en="The model is offered get_weather, fully described",
    es="Al modelo se le ofrece get_weather, bien descrita",
)
def offers_weather(seed: int, language: Language) -> Iterator[Case]:
    yield Dialogue("no-tool", Shop(seed, language)).case(offers("get_weather"))


@check(
    step="menu",
    points=1,
    rules=["menu", "schema"],
    en="The model is offered query_database, fully described",
    es="Al modelo se le ofrece query_database, bien descrita",
)
def offers_database(seed: int, language: Language) -> Iterator[Case]:
    yield Dialogue("no-tool", Shop(seed, language)).case(offers("query_database"))


@check(
    step="act",
    points=1,
    rules=["one-request", "no-other-requests"],
    en="Each good call is run once, as the model asked, and nothing else is",
    es="Cada llamada correcta se ejecuta una vez, como pide el modelo, y nada más",
)
def runs_the_tool(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    accented = Dialogue("accented-city", shop, [[shop.weather(shop.cities.index(AWKWARD_CITY))]])
    for dialogue in (weather(shop), database(shop), accented, no_rows(shop)):
        yield dialogue.requests_case()


@check(
    step="act",
    points=1,
    rules=["results", "whole-result", "error-word"],
    en="The model gets each result whole, and can tell whether it is an error",
    es="El modelo recibe entero cada resultado, y sabe si es un error",
)
def result_goes_back(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    notes = query(
        "SELECT note FROM notes",
        Text("How many notes are there?", "¿Cuántas notas hay?"),
        Text("There are 120.", "Hay 120."),
    )
    many_rows = Dialogue("many-rows", shop, [[notes]], more_sql=shop.notes())
    for dialogue in (weather(shop), database(shop), no_rows(shop), many_rows):
        yield dialogue.whole_case()


@check(
    step="act",
    points=1,
    rules=["answer", "steps", "result-line", "stops"],
    en="Only the answer ends as done, printed whole, and every step is counted",
    es="Solo la respuesta final acaba en terminado, se imprime entera y cuentan todos los pasos",
)
def prints_the_answer(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    yield Dialogue("no-tool", shop).whole_case()
    yield Dialogue("empty-answer", shop, conclusion=Text("", "")).whole_case()
    yield Dialogue("words-and-call", shop, [[shop.weather(1)]], aside=ASIDE).whole_case()
    yield Dialogue("call-that-says-stop", shop, [[shop.weather(1)]], says_stop=True).whole_case()


@check(
    step="act",
    points=1,
    rules=["history", "task", "tools"],
    en="Each call to the model carries the task, the conversation and the tools",
    es="Cada llamada al modelo lleva la tarea, la conversación y las herramientas",
)
def keeps_the_conversation(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    # With no full stop at its end, the answer only looks cut off.
    rest = oddly_spaced(long_text(seed, 600)).rstrip(". ")
    yield Dialogue(
        "long-texts",
        shop,
        [[shop.home(1)]],
        question=Text(f'Who wrote "Olé"?{rest}', f'¿Quién escribió "Olé"?{rest}'),
        conclusion=Text(f"It is no error:{rest}", f"No es un error:{rest}"),
    ).whole_case()


@check(
    step="loop",
    points=2,
    rules=["answer"],
    en="One call can follow another until the model answers, and the answer ends the run",
    es="Las llamadas se encadenan hasta que el modelo responde, y su respuesta acaba la ejecución",
)
def chains_calls(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    user, first = shop.users[0], shop.weather(0)
    task = Text(f"What is the weather where {user} lives?", f"¿Qué tiempo hace donde vive {user}?")
    yield Dialogue("chain-of-2", shop, [[shop.home(0)], [first]], question=task).whole_case()
    write = query(f"INSERT INTO users VALUES ('Gil', '{shop.cities[6]}')")
    calls = [shop.home(0), *[first] * 3, write, shop.home(0), *map(shop.weather, range(5))]
    yield Dialogue("long-run", shop, [[each] for each in calls], aside=ASIDE).whole_case()


@check(
    step="loop",
    points=2,
    rules=["results"],
    en="Every call in a reply gets its own result",
    es="Cada llamada de un mensaje recibe su propio resultado",
)
def parallel_calls(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    first, second = shop.weather(0), shop.weather(1)
    yield Dialogue("two-at-once", shop, [[first, second]]).whole_case()
    # The query is slow, so the last three calls end in another order if they are run together.
    replies = [[*map(shop.weather, range(8))], [shop.home(2), first, first]]
    slow = ToolFault(path="/database", delay=0.02)
    yield Dialogue("eight-then-three", shop, replies, faults=[slow]).whole_case()


@check(
    step="errors",
    points=1,
    rules=["unknown-tool"],
    en="An unknown tool gets an error, and nothing is run in its place",
    es="Una herramienta desconocida recibe un error, y no se ejecuta nada en su lugar",
)
def unknown_tool(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    city = json.dumps(shop.weather(0).ask.arguments)
    yield second_try("unknown-tool", shop, call("get_forecast", city))
    # The starter has a function `fetch`, and every JavaScript object has a `constructor`.
    names = ["constructor", *(n for n in near_misses("get_weather").values() if " " not in n)]
    sql = call("run_sql", json.dumps(shop.home(0).ask.arguments))
    others = [call("fetch", '{"path": "/tickets"}'), sql, *(call(name, city) for name in names)]
    yield second_try("not-on-the-menu", shop, *others)


@check(
    step="errors",
    points=2,
    rules=["bad-arguments"],
    en="Bad arguments get an error, and reach no tool",
    es="Los argumentos incorrectos reciben un error y no llegan a la herramienta",
)
def bad_arguments(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    city = json.dumps(shop.cities[0])
    good = f'{{"city": {city}}}'
    for name, texts in {
        "broken-json": [f"{{city: {city}}}"],
        "missing-city": ["{}", f'{{"town": {city}}}', f'{{"City": {city}}}'],
        "list-arguments": [f"[{city}]", '["city"]', f"[{good}]"],
        "text-or-null-arguments": [city, '"city"', json.dumps(good), "null", "7"],
        "nearly-json": ["", good.replace('"', "'"), good[:-1], good + good],
    }.items():
        yield second_try(name, shop, *(call("get_weather", text) for text in texts))
    texts = [good, "{}", json.dumps("SELECT 1"), "SELECT 1"]
    yield second_try("missing-sql", shop, *(call("query_database", text) for text in texts))


@check(
    step="errors",
    points=1,
    rules=["go-on"],
    en="No error ends the run or holds up another call",
    es="Ningún error acaba con la ejecución ni frena otra llamada",
)
def goes_on(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    good, broken = shop.weather(0), call("get_weather", "")
    yield second_try("no-such-city", shop, NOWHERE)
    no_table = query("SELECT city FROM people")
    mixed = [good, UNKNOWN, broken, shop.home(1), no_table, NOWHERE, shop.weather(1)]
    yield Dialogue("bad-among-good", shop, [mixed]).whole_case()
    excuse, failing, faults = oddly_spaced(long_text(seed, 600)), [], []
    for status in statuses(400, 599):
        failing.append(query(f"SELECT {status}"))
        faults.append(ToolFault(path="/database", body=str(status), status=status, message=excuse))
    faults.append(ToolFault(path="/weather", times=1, status=503))
    replies = [*[[UNKNOWN]] * 3, [broken], failing, [good], [good]]
    yield Dialogue("many-errors", shop, replies, faults=faults).whole_case()
    texts = ['{"city": "Oslo", "units": "C"}', '{"city": null}', '{"city": 7}']
    yield second_try("odd-arguments", shop, *(call("get_weather", text) for text in texts))


@check(
    step="cut",
    points=2,
    rules=["cut-off"],
    en="A reply that was cut off runs nothing, and the agent is stuck",
    es="De un mensaje cortado no se ejecuta nada, y el agente queda atascado",
)
def cut_off(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    user, city, good = shop.users[0], shop.cities[1], shop.weather(0)
    yield Dialogue("cut-answer", shop, cut_at=1).whole_case()
    delete = query(  # The INSERT that should follow is lost with the rest of the reply.
        f"DELETE FROM users WHERE name = '{user}'",
        Text(f"Record that {user} moved to {city}.", f"Anota que {user} se mudó a {city}."),
        Text("It is recorded.", "Ya está anotado."),
    )
    yield Dialogue("cut-but-whole", shop, [[delete]], cut_at=1).whole_case()
    half = call("get_weather", f'{{"city": "{city[:2]}')
    yield Dialogue("cut-second-call", shop, [[good, half]], cut_at=1).whole_case()
    yield Dialogue("cut-later", shop, [[shop.home(1)], [good]], cut_at=2, aside=ASIDE).whole_case()


@check(
    step="budget",
    points=2,
    rules=["budget"],
    en="The agent stops at its limit, neither sooner nor later, and says budget",
    es="El agente se detiene en su límite, ni antes ni después, y dice presupuesto",
)
def stops_at_the_limit(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    yield limit_case(shop, needs=3, limit=3)
    yield limit_case(shop, needs=4, limit=3)
    yield limit_case(shop, needs=10, limit=7, aside=ASIDE)


@check(
    step="budget",
    points=1,
    rules=["budget"],
    en="The limit counts calls to the model, also when it is 0 or 1",
    es="El límite cuenta llamadas al modelo, también si es 0 o 1",
)
def limit_edges(seed: int, language: Language) -> Iterator[Case]:
    shop = Shop(seed, language)
    for needs, limit in ((1, 0), (1, 1), (2, 1)):
        yield limit_case(shop, needs=needs, limit=limit)
    calls = [shop.weather(n) for n in range(3)]
    yield Dialogue("three-calls-limit-2", shop, [calls], 2).whole_case()
    yield Dialogue("error-limit-2", shop, [[UNKNOWN, NOWHERE], [UNKNOWN], calls], 2).whole_case()
    yield Dialogue("cut-at-the-limit", shop, [calls[:1]], 2, cut_at=2).whole_case()
    yield Dialogue("cut-call-at-the-limit", shop, [calls[:1]], 1, cut_at=1).whole_case()
