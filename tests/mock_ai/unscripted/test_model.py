"""The unscripted model, in a whole loop with tools that it has no rule for."""

import json
import re

import jsonschema
import pytest

from tests.asking import WEATHER, chat_tool, function, result, said, user

UNITS = {"type": "string", "enum": ["celsius", "fahrenheit"]}
TOOLS = [
    (WEATHER, {"sky": "clear"}),
    (function("get_capital", "The capital of a country.", country="string"), "Lima"),
    (function("get_user_city", "The city where a user lives.", name="string"), {"city": "Oslo"}),
    (function("find_user_id", "Look up the id of a user.", name="string"), {"id": 17, "age": 40}),
    (function("list_invoices", "All invoices of a user.", user_id="integer"), []),
    (function("add", "Add two numbers.", a="number", b="number"), 5),
    (function("divide", "Divide a by b.", a="number", b="number"), 1),
    (function("calculator", "Evaluate arithmetic.", expression="string"), 1),
    (function("get_price", "The price of a product.", product="string"), {"cents": 90}),
    (
        function("get_order", "Details of an order.", order_id="string"),
        {"state": "sent", "product": "tea"},
    ),
    (function("cancel_order", "Cancel an order.", order_id="string"), "ok"),
    (function("send_email", "Send an email.", to="string", body="string"), "ok"),
    (function("searchFlights", "", destination="string", origin="string", date="string"), []),
    (function("convert_currency", "", amount="number", source="string", target="string"), 1),
    (function("set_oven", "Heat the oven.", unit=UNITS, degrees="integer", fan="boolean"), "ok"),
    (function("web_search", "Search the web.", query="string"), "ok"),
    (function("query_database", "Run SQL on the users table.", sql="string"), [[3]]),
    (function("regar_planta", "Riega una planta.", planta="string", litros="number"), "ok"),
    (function("tally_zorbs", "Counts the zorbs on a planet.", planet="string"), 12),
]


def loop(question, tools=TOOLS):
    """Run an agent's loop, and return its calls, turn by turn, and the final answer."""
    history, turns = [user(question)], []
    answers = {signature["name"]: answer for signature, answer in tools}
    schemas = {signature["name"]: signature["parameters"] for signature, _answer in tools}
    for _turn in range(10):
        offered = [chat_tool(signature) for signature, _answer in tools]
        message = said(*history, tools=offered)["message"]
        assert message == said(*history, tools=offered)["message"]
        if "tool_calls" not in message:
            return turns, message["content"]
        history.append(message)
        turns.append([])
        for call in message["tool_calls"]:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            jsonschema.validate(arguments, schemas[name], format_checker=jsonschema.FormatChecker())
            turns[-1].append(f"{name}({', '.join(map(str, arguments.values()))})")
            answer = answers[name]
            history.append(
                result(call["id"], answer if isinstance(answer, str) else json.dumps(answer))
            )
    pytest.fail(f"It never stopped: {turns}")


@pytest.mark.parametrize(
    ("question", "calls"),
    [
        ("What is the weather in New York?", "get_weather(New York)"),
        ("weather in paris please", "get_weather(paris)"),
        ("Is it raining in São Paulo?", "get_weather(São Paulo)"),
        ("¿Qué tiempo hace en Santiago de Chile?", "get_weather(Santiago de Chile)"),
        ("Weather in the city of Quito?", "get_weather(Quito)"),
        (
            "The weather in Rome, Bern and Riga?",
            "get_weather(Rome) get_weather(Bern) get_weather(Riga)",
        ),
        ("What is the price of bread and olive oil?", "get_price(bread) get_price(olive oil)"),
        ("¿Cuánto cuesta la leche?", "get_price(leche)"),
        ("Cancel order A-17.", "cancel_order(A-17)"),
        ("Add 2.5 and -3.", "add(2.5, -3)"),
        ("Suma dos y tres", "add(2, 3)"),
        ("What is (12 + 3) * 4?", "calculator((12 + 3) * 4)"),
        ('Send "Hi, and bye" to a@example.com', "send_email(a@example.com, Hi, and bye)"),
        ("Find flights from Lima to Oslo on 2027-01-05", "searchFlights(Oslo, Lima, 2027-01-05)"),
        ("Convert 1,200 USD to EUR", "convert_currency(1200, USD, EUR)"),
        ("Set the oven to 350 fahrenheit with the fan", "set_oven(fahrenheit, 350, True)"),
        ("Search the web for sea otters", "web_search(sea otters)"),
        ("How many users are in the database?", "query_database(SELECT COUNT(*) FROM users)"),
        ("Riega el cactus con 2 litros", "regar_planta(cactus, 2)"),
        ("How many zorbs are there on Mars?", "tally_zorbs(Mars)"),
        ("What is the weather in the capital of Peru?", "get_capital(Peru) > get_weather(Lima)"),
        ("¿Qué tiempo hace en la capital de Perú?", "get_capital(Perú) > get_weather(Lima)"),
        ("What is the weather where Ana lives?", "get_user_city(Ana) > get_weather(Oslo)"),
        ("What's the weather in Ana's city?", "get_user_city(Ana) > get_weather(Oslo)"),
        (
            "Find the capital of Peru and then tell me the weather there.",
            "get_capital(Peru) > get_weather(Lima)",
        ),
        ("List the invoices of Ana.", "find_user_id(Ana) > list_invoices(17)"),
        ("List the invoices of user 8.", "list_invoices(8)"),
        ("What is the price of the product in order 42?", "get_order(42) > get_price(tea)"),
        ("Add 2 and 3, then divide by 4.", "add(2, 3) > divide(5, 4)"),
        ("Get the weather in Rome and the price of tea.", "get_weather(Rome) > get_price(tea)"),
        (
            "Get the capital of Peru and email it to a@example.com",
            "get_capital(Peru) > send_email(a@example.com, Lima)",
        ),
        ("Madrid: how is the weather?", "get_weather(Madrid)"),
        ("Hello, who wrote Don Quixote?", ""),
    ],
)
def test_it_picks_tools_and_fills_their_arguments(question, calls):
    turns, _answer = loop(question)
    assert " > ".join(" ".join(turn) for turn in turns) == calls


@pytest.mark.parametrize(
    ("question", "calls"),
    [
        ("Turn on the garage light", [["set_light(garage, True)"]]),
        ("Apaga la luz del garage", [["set_light(garage, False)"]]),
        ("Pay 1.500,50", [["pay(1500.5)"]]),
        ("Pay 1,200.50", [["pay(1200.5)"]]),
        ("Pay 1.200.000", [["pay(1200000)"]]),
        ("Pay 2,5", [["pay(2.5)"]]),
        ("Stash milk and bread for the weekend", [["stash(['milk', 'bread'])"]]),
        ("Find the owner of Rex and notify her", [["find_owner(Rex)"], ["notify(b@example.com)"]]),
        ("What is 6 * 7?", [["multiply(6, 7)"]]),
        ("Set an alarm for 19:30 in Europe/Madrid", [["set_alarm(19:30, Europe/Madrid)"]]),
        ("The orders of a@example.com", [["find_customer(a@example.com)"], ["get_orders(C9)"]]),
    ],
)
def test_it_does_the_same_with_another_set_of_tools(question, calls):
    tools = [
        (function("set_light", room={"enum": ["kitchen", "garage"]}, on="boolean"), "ok"),
        (function("pay", amount="number"), "ok"),
        (function("stash", things={"type": "array", "items": {"type": "string"}}), "ok"),
        (function("find_owner", pet="string"), {"name": "Bea", "contact": "b@example.com"}),
        (function("notify", to={"type": "string", "format": "email"}), "ok"),
        (function("multiply", x="integer", y="integer"), 42),
        (function("set_alarm", time="string", zone="string"), "ok"),
        (function("find_customer", email="string"), {"name": "Al", "customer_id": "C9"}),
        (function("get_orders", customer_id="string"), []),
    ]
    assert loop(question, tools)[0] == calls


def test_it_answers_with_the_result_in_the_language_of_the_question():
    assert loop("¿Cuál es la capital de Perú?")[1] == "Esto es lo que he encontrado: Lima"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How hot is it in San José?", "It is 31 degrees and sunny in San José."),
        ("¿Qué tiempo hace en Quito?", "En Quito hay 31 grados y hace sol."),
        ("¿Cuánto tiempo tarda Ana?", "Soy un modelo simulado"),
        ("Who is the mayor in Lima?", "I am a mock model"),
    ],
)
def test_with_no_tools_it_makes_up_the_weather_and_nothing_else(question, answer):
    assert said(user(question))["message"]["content"].startswith(answer)


def test_with_no_fitting_tool_it_says_that_it_is_a_mock():
    assert "I am a mock model, and none of my tools fits" in loop("Sing!")[1]


def test_an_error_ends_a_chain():
    tools = [TOOLS[0], (TOOLS[1][0], {"error": "No such country"})]
    turns, answer = loop("What is the weather in the capital of Mu?", tools)
    assert turns == [["get_capital(Mu)"]]
    assert "No such country" in answer


@pytest.mark.parametrize("question", ["Frob it", "Frob 900 and 'abc' or Z9 for Ana"])
@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "minimum": 5, "maximum": 20, "multipleOf": 3},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "integer", "exclusiveMinimum": 1000},
        {"type": "string", "minLength": 30, "maxLength": 31},
        {"type": "string", "maxLength": 2},
        {"type": "string", "format": "date"},
        {"type": "string", "pattern": "^F[a-z]+$"},
        {"const": 7},
        {"type": ["boolean", "null"]},
        {"anyOf": [{"type": "null"}, {"enum": ["x", "y"]}]},
        {"type": "array", "items": {"type": "integer"}, "minItems": 3},
        {"type": "array", "items": {"type": "string"}, "maxItems": 1},
        {"type": "array", "prefixItems": [{"type": "boolean"}, {"type": "number"}], "minItems": 2},
        {"$ref": "#/$defs/Tree"},
    ],
    ids=json.dumps,
)
def test_arguments_follow_their_schema(schema, question):
    tool = function("frob", value=schema)
    branches = {"type": "array", "items": {"$ref": "#/$defs/Tree"}}
    tool["parameters"]["$defs"] = {"Tree": function("", leaf="string", more=branches)["parameters"]}
    assert loop(question, [(tool, "ok")])[0]


@pytest.mark.parametrize(
    ("question", "calls"),
    [
        ("whats the weather like in new york today", "get_weather(new york)"),
        ("New York weather, please", "get_weather(New York)"),
        ("weather in los angeles and new delhi", "get_weather(los angeles) get_weather(new delhi)"),
        ("will it rain in rio de janeiro tomorrow", "get_weather(rio de janeiro)"),
        ("weather in salt lake city for my trip", "get_weather(salt lake city)"),
        ("que tiempo hace en la paz", "get_weather(la paz)"),
        ("que tiempo hace en ciudad de méxico", "get_weather(ciudad de méxico)"),
        ("que tiempo hace en la playa", "get_weather(playa)"),
        ("the price of a new kettle", "get_price(kettle)"),
        (
            "flights to new york from la paz on 2027-01-05",
            "searchFlights(new york, la paz, 2027-01-05)",
        ),
    ],
)
def test_a_name_keeps_its_small_words(question, calls):
    assert loop(question)[0] == [re.findall(r"\w+\(.*?\)", calls)]


HELP = function("search_docs", "Looks things up in the help pages.", query="string")


@pytest.mark.parametrize(
    ("tool", "question", "calls"),
    [
        (HELP, "How long do deliveries take?", [["search_docs(How long do deliveries take)"]]),
        (function("menu"), "¿Qué hay para cenar?", [["menu()"]]),
        (HELP, "Hello, how are you?", []),
        (HELP, "Muchas gracias", []),
        (HELP, "Plan how to buy tea and jam", []),
        (function("run", command="string"), "Explain shutdown", []),
    ],
)
def test_it_calls_the_only_tool_unless_that_would_be_odd_or_unsafe(tool, question, calls):
    assert loop(question, [(tool, "ok")])[0] == calls
