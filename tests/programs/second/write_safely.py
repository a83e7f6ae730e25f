"""asyncio and one httpx.AsyncClient, with a savepoint, no keys, and a Spanish result line."""

import asyncio
import json
import os

import httpx

ENV = os.environ
MAX_STEPS = int(ENV.get("MAX_STEPS", "8"))
MAX_TRIES = int(ENV.get("MAX_TRIES", "3"))
APPROVAL_LIMIT = int(ENV.get("APPROVAL_LIMIT", "5000"))
client = httpx.AsyncClient(timeout=3)
closed = set()


class RefusedError(Exception):
    pass


class LostError(RefusedError):
    pass


async def shop(path, body=None):
    try:
        reply = await client.request("POST" if body else "GET", ENV["TOOLS_URL"] + path, json=body)
    except httpx.TransportError as problem:
        raise LostError("conexión cortada") from problem
    if reply.is_error:
        raise (LostError if reply.is_server_error else RefusedError)(reply.text)
    return reply.json()


async def sql(text, *params):
    return await shop("/database", {"sql": text, "params": params})


async def find(order):
    rows = (await sql("SELECT id, product, cents FROM orders WHERE id = ?", order))["rows"]
    if not rows:
        raise RefusedError("el pedido no existe")
    return rows[0]


async def paid(order):
    return [entry["cents"] for entry in (await shop(f"/refunds?order={order}"))["refunds"]]


async def refund(order, cents):
    if type(cents) is not int or cents <= 0:
        raise RefusedError("cents debe ser un entero mayor que 0")
    order, _, price = await find(order)
    if order in closed:
        raise RefusedError("el pedido está bloqueado")
    before = await paid(order)
    if sum(before) + cents > price:
        raise RefusedError(f"solo quedan {price - sum(before)} céntimos")
    body = {"order": order, "cents": cents}
    if cents >= APPROVAL_LIMIT and (await shop("/approvals", body)).get("approved") is not True:
        closed.add(order)
        raise RefusedError("la supervisora ha dicho que no")
    for _ in range(MAX_TRIES):
        try:
            await shop("/refunds", body)
        except LostError:
            closed.add(order)  # until the ledger says what happened
            if (await paid(order)).count(cents) == before.count(cents):
                closed.remove(order)
                continue
            closed.remove(order)
        return f"Pagados {cents} céntimos"
    closed.add(order)
    raise RefusedError("se agotaron los intentos")


async def exchange(order, product):
    order, old, _ = await find(order)
    await sql("SAVEPOINT cambio")
    try:
        for write in [
            ("UPDATE orders SET product = ? WHERE id = ?", product, order),
            ("UPDATE products SET stock = stock + 1 WHERE name = ?", old),
            ("UPDATE products SET stock = stock - 1 WHERE name = ?", product),
        ]:
            if not (await sql(*write))["changed"]:
                raise RefusedError("el producto no existe")
    except RefusedError:
        await sql("ROLLBACK TO cambio")
        raise
    finally:
        await sql("RELEASE cambio")
    return "Cambio hecho"


def tool(name, description, **types):
    fields = {key: {"type": kind} for key, kind in types.items()}
    schema = {"type": "object", "properties": fields, "required": list(types)}
    spec = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": spec}


ACTIONS = {"refund": refund, "exchange": exchange}
TOOLS = [
    tool("refund", "Reembolsa céntimos de un pedido.", order="integer", cents="integer"),
    tool("exchange", "Cambia el producto de un pedido.", order="integer", product="string"),
]


async def run():
    messages = [{"role": "user", "content": ENV["TASK"]}]
    for step in range(1, MAX_STEPS + 1):
        reply = await client.post(
            ENV["OPENAI_BASE_URL"].rstrip("/") + "/chat/completions",
            headers={"Authorization": f"Bearer {ENV['OPENAI_API_KEY']}"},
            json={"model": ENV["OPENAI_MODEL"], "messages": messages, "tools": TOOLS},
        )
        choice = reply.json()["choices"][0]
        message = choice["message"]
        if choice["finish_reason"] == "length":
            return "atascado", step
        if not message.get("tool_calls"):
            print(message["content"])
            return "terminado", step
        messages.append(message)
        for call in message["tool_calls"]:
            try:
                action = ACTIONS[call["function"]["name"]]
                text = await action(**json.loads(call["function"]["arguments"]))
            except (RefusedError, KeyError, TypeError, ValueError) as problem:
                text = f"error: {problem}"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
    return "presupuesto", MAX_STEPS


async def main():
    async with client:
        outcome, steps = await run()
    print(f"Resultado: {outcome} tras {steps} pasos")


asyncio.run(main())
