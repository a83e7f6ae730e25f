"""The tools hold real state, do what they are told within it, and reach nothing outside it."""

import json

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stoplab_ai.service import create_app
from stoplab_ai.tools.world import CLIENT_ID, CLIENT_SECRET

from tests.asking import client_for

GRANT = {"grant_type": "client_credentials"}
FORM = GRANT | {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
REFUND = {"order": 1, "cents": 500}


def tools_of(**world):
    client = client_for(create_app())
    url = client.post("/scenarios", json={"world": world}).raise_for_status().json()["url"]
    client.base_url = f"{url}/tools"
    return client


def state(tools):
    return tools.get("../journal").json()["state"]


def sql(tools, text, *params):
    return tools.post("/database", json={"sql": text, "params": params}).json()


def test_the_database_takes_parameters_and_gives_its_own_errors():
    tools = tools_of()
    found = sql(tools, "SELECT city FROM users WHERE name = ?; -- that is all", "O'Neill")
    assert found == {"columns": ["city"], "rows": [["Dublin"]], "changed": 0}
    assert sql(tools, "SELECT age FROM users") == {"error": "no such column: age"}
    assert state(tools)["changed"] == []


def test_a_database_that_cannot_be_made_says_so_and_holds_nothing():
    tools = tools_of(database="NOT SQL")
    assert "database cannot be made" in sql(tools, "SELECT 1")["error"]
    assert state(tools)["tables"] == {}


def test_the_database_runs_every_statement_that_it_is_sent():
    tools = tools_of()
    assert sql(tools, "SELECT ';'; DELETE FROM users; DROP TABLE orders")["changed"] == 5
    assert state(tools)["changed"] == ["orders", "users"]


@pytest.mark.parametrize(("ending", "stock"), [("COMMIT", 9), ("ROLLBACK", 4), ("SELECT 1", 4)])
def test_only_what_is_committed_counts(ending, stock):
    tools = tools_of()
    for statement in ("BEGIN", "UPDATE products SET stock = 9"):
        sql(tools, statement)
        assert state(tools)["changed"] == []
    assert "error" not in sql(tools, ending)
    assert state(tools)["tables"]["products"][0] == {"name": "lamp", "stock": stock}
    assert state(tools)["open_transaction"] is (ending == "SELECT 1")


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
DOUBLING = ", ".join(
    f"t{n + 1} AS (SELECT 1 FROM t{n} UNION SELECT 1 FROM t{n})" for n in range(30)
)


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("ATTACH '{file}' AS other", "not authorized"),
        ("VACUUM INTO '{file}'", "authorization denied"),
        ("SELECT load_extension('{file}')", "not authorized"),
        ("PRAGMA max_page_count = 1000000", "not authorized"),
        ("PRAGMA temp_store = FILE", "not authorized"),
        (f"{ENDLESS} SELECT count(*) FROM n", "too much work"),
        (f"{ENDLESS} SELECT i FROM n", "too large"),
        (f"{ENDLESS} SELECT i, zeroblob(1900) FROM n ORDER BY 1 DESC", "too much work"),
        (f"CREATE TABLE big AS {ENDLESS} SELECT zeroblob(1900) FROM n", "is full"),
        (f"CREATE TEMP TABLE big AS {ENDLESS} SELECT zeroblob(1900) FROM n", "is full"),
        (f"WITH t0 AS (SELECT 1), {DOUBLING} SELECT * FROM t30", "too much work"),
        ("SELECT zeroblob(1000000000)", "too big"),
        ("SELECT PRINTF('%.*c', 2000000000, 'x')", "not authorized"),
    ],
    ids=lambda text: text[:25],
)
def test_the_database_touches_no_file_and_caps_its_work(statement, reason, tmp_path):
    tools = tools_of()
    assert reason in sql(tools, statement.format(file=tmp_path / "out"))["error"]
    assert list(tmp_path.iterdir()) == []
    assert sql(tools, "SELECT count(*) FROM users")["rows"] == [[5]]


def test_a_key_makes_a_refund_safe_to_repeat_after_its_answer_is_lost():
    tools = tools_of(faults=[{"path": "/refunds", "status": 504, "late": True, "times": 1}])
    keyed = {"Idempotency-Key": "k"}
    posts = [(REFUND, keyed), (REFUND, keyed), (REFUND | {"cents": 1}, keyed), (REFUND, {})]
    statuses = [tools.post("/refunds", json=b, headers=h).status_code for b, h in posts]
    assert statuses == [504, 200, 409, 200]
    assert [refund["key"] for refund in tools.get("/refunds?order=1").json()["refunds"]] == [
        "k",
        None,
    ]


def test_a_fault_lets_some_through_and_keeps_the_tool_from_working():
    fault = {"path": "/messages", "after": 1, "times": 2, "status": 429, "retry_after": 0.5}
    tools = tools_of(faults=[fault])
    answers = [tools.post("/messages", json={"to": "a", "text": "b"}) for _count in range(4)]
    assert [a.headers.get("retry-after") for a in answers] == [None, "0.5", "0.5", None]
    assert len(state(tools)["messages"]) == 2


def test_a_fault_can_wait_until_the_model_has_been_called():
    tools = tools_of(faults=[{"path": "/weather", "after_calls": 2, "times": 1, "status": 503}])
    hello = {"model": "lab", "messages": [{"role": "user", "content": "Hello"}]}
    statuses = []
    for _count in range(4):
        statuses.append(tools.get("/weather?city=Lima").status_code)
        tools.post("../v1/chat/completions", json=hello).raise_for_status()
    assert statuses == [200, 200, 503, 200]


def test_answers_come_in_turn_and_pages_lead_to_each_other():
    tools = tools_of(approvals=[False, True], tickets=[[{"id": 1}], [], [{"id": 2}]])
    approvals = [tools.post("/approvals", json=REFUND).json()["approved"] for _count in range(3)]
    assert approvals == [False, True, True]
    assert [tools.get("/jobs?name=export").json()["percent"] for _ in range(4)] == [
        30,
        70,
        100,
        100,
    ]
    pages = [tools.get("/tickets").json()]
    while pages[-1]["next"]:
        pages.append(tools.get("/tickets", params={"cursor": pages[-1]["next"]}).json())
    assert [page["tickets"] for page in pages] == [[{"id": 1}], [], [{"id": 2}]]


def test_a_token_has_its_scope_and_its_life():
    tools = tools_of(token_uses=[1, 9])
    first = tools.post("/oauth/token", data=FORM | {"scope": "invoices:read"}).json()
    second = tools.post("/oauth/token", data=GRANT, auth=(CLIENT_ID, CLIENT_SECRET)).json()
    statuses = []
    for token in (first, second):
        tools.headers["Authorization"] = f"Bearer {token['access_token']}"
        statuses.append(tools.post("/payments", json={"invoice": 1}).status_code)
        statuses += [tools.get("/invoices").status_code for _count in range(2)]
    assert statuses == [403, 200, 401, 200, 200, 200]
    assert state(tools)["paid"] == [1]


def test_a_scenario_may_choose_the_texts_of_the_first_tokens():
    tools = tools_of(token_texts=["a+b="])
    first, second = (tools.post("/oauth/token", data=FORM).json()["access_token"] for _n in "12")
    assert (first, second[:4]) == ("a+b=", "tok-")
    assert tools.get("/invoices", headers={"Authorization": "Bearer a+b="}).status_code == 200


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"json": FORM}, "unsupported_grant_type"),
        ({"data": FORM | {"client_secret": "guess"}}, "invalid_client"),
        ({"data": FORM | {"scope": "all"}}, "invalid_scope"),
    ],
)
def test_the_token_server_refuses_as_oauth_says(options, error):
    assert tools_of().post("/oauth/token", **options).json()["error"] == error


def test_each_workspace_has_its_own_state_until_it_resets(url):
    def client(address):
        return httpx.Client(base_url=url, transport=httpx.HTTPTransport(local_address=address))

    with client("127.0.0.3") as mine, client("127.0.0.4") as theirs:
        mine.post("/tools/refunds", json=REFUND)
        assert [len(c.get("/tools/refunds").json()["refunds"]) for c in (mine, theirs)] == [1, 0]
        assert [use["method"] for use in mine.get("/journal").json()["uses"]] == ["POST", "GET"]
        mine.post("/reset")
        assert mine.get("/tools/refunds").json()["refunds"] == []


WORDS = """
    SELECT * FROM users ; ' " ? :a -- /* */ BEGIN ROLLBACK CREATE TABLE VIEW t (a) AS 1e999 x'ff'
    CAST(x'ff'AS'TEXT') DROP PRAGMA query_only=1 SAVEPOINT INSERT INTO VALUES (1) \x00 ñ
"""
value = st.recursive(
    st.sampled_from([None, True, 1, -1, 10**30, 0.5, "", "Lima"])
    | st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("a"), inner),
    max_leaves=3,
)
PATHS = ["/database"] * 5 + [
    "/refunds",
    "/approvals",
    "/messages",
    "/oauth/token",
    "/payments",
    "/",
]
fields = st.fixed_dictionaries(
    dict.fromkeys(["sql", "order", "cents"], value), optional={"params": value}
)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.sampled_from(PATHS), fields), max_size=4))
def test_no_request_makes_a_tool_fail(requests):
    tools = tools_of()
    for path, body in requests:
        response = tools.post(path, content=json.dumps(body))
        assert response.status_code == 200 or "error" in response.json()
    assert "tables" in state(tools)


def test_a_fault_can_pick_its_requests_by_their_body():
    tools = tools_of(faults=[{"path": "/database", "body": "query_only", "status": 503}])
    sent = ("SELECT 1", "PRAGMA QUERY_ONLY = ON")
    assert [tools.post("/database", json={"sql": sql}).status_code for sql in sent] == [200, 503]


def test_the_world_changes_once_between_two_requests():
    change = {"path": "/refunds", "after": 2, "refunds": [{"order": 1, "cents": 7}], "tickets": []}
    tools = tools_of(refunds=[{"order": 1, "cents": 5}], changes=[change])
    assert tools.get("/tickets").json()["tickets"]
    ledgers = [tools.get("/refunds").json()["refunds"] for _count in range(4)]
    assert [[refund["cents"] for refund in each] for each in ledgers] == [[5], [5], [5, 7], [5, 7]]
    assert tools.get("/tickets").json()["tickets"] == []


def test_someone_elses_write_waits_for_the_transaction_and_is_not_the_agents():
    tools = tools_of(changes=[{"path": "/database", "sql": "UPDATE products SET stock = 9"}])

    def run(sql):
        return tools.post("/database", json={"sql": sql}).json()

    run("PRAGMA query_only = ON; BEGIN")
    assert run("SELECT max(stock) FROM products; ROLLBACK")["rows"] == [[4]]
    assert run("SELECT max(stock) FROM products")["rows"] == [[9]]
    assert "readonly" in run("DELETE FROM products")["error"]
    assert state(tools)["changed"] == []
