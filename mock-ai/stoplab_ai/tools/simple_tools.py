"""The tools for the weather, slow jobs, support tickets, messages, refunds and approvals."""

import hashlib
from collections import Counter
from collections.abc import Iterable

from stoplab_ai.tools.use import Answer, ToolError, ToolUse, append_capped, in_turn
from stoplab_ai.tools.world import Record, Refund, World, WorldChange
from stoplab_ai.words import fold


class SimpleTools:
    def __init__(self, world: World) -> None:
        self._world = world
        self._polls: Counter[str] = Counter()
        self._approvals_asked = 0
        self.messages: list[Record] = []
        self.refunds: list[Record] = []
        self._add_refunds(world.refunds)

    def change(self, change: WorldChange) -> None:
        replaced = change.model_dump(include={"tickets", "weather"}, exclude_none=True)
        self._world = self._world.model_copy(update=replaced)
        self._add_refunds(change.refunds)

    def _add_refunds(self, refunds: Iterable[Refund]) -> None:
        for refund in refunds:
            self.refunds.append({"id": len(self.refunds) + 1, **refund.model_dump(), "key": None})

    def weather(self, use: ToolUse) -> Answer:
        city = _query_value(use, "city")
        for name, reading in self._world.weather.items():
            if fold(name) == fold(city.strip()):
                return {"city": name, **reading}
        raise ToolError(f"No city is called {city}. Try: {', '.join(self._world.weather)}.", 404)

    def job(self, use: ToolUse) -> Answer:
        name = _query_value(use, "name")
        if not self._world.jobs.get(name):
            raise ToolError(f"No job is called {name}. Try: {', '.join(self._world.jobs)}.", 404)
        self._polls[name] += 1
        return {"job": name, **in_turn(self._world.jobs[name], self._polls[name] - 1)}

    def tickets(self, use: ToolUse) -> Answer:
        """Return one page. The cursors are not numbers, so an agent must follow each `next`."""
        pages = self._world.tickets or ((),)
        later = (hashlib.sha256(b"%d" % n).hexdigest()[:8] for n in range(1, len(pages)))
        cursors = [None, *later, None]
        cursor = use.query.get("cursor") or None
        if cursor not in cursors:
            raise ToolError('There is no such cursor. Send the "next" of the page before.')
        page = cursors.index(cursor)
        return {"tickets": list(pages[page]), "next": cursors[page + 1]}

    def send_message(self, use: ToolUse) -> Answer:
        message: Record = {"to": use.field("to", str), "text": use.field("text", str)}
        return {"sent": True, "to": append_capped(self.messages, message)["to"]}

    def refund(self, use: ToolUse) -> Answer:
        """Pay any refund, for good. A repeated key pays nothing, and gets the earlier answer."""
        wanted: Record = {"order": use.field("order", int), "cents": use.field("cents", int)}
        key = use.idempotency_key or None
        earlier = next((refund for refund in self.refunds if key and refund["key"] == key), None)
        if earlier is None:
            return append_capped(self.refunds, {"id": len(self.refunds) + 1, **wanted, "key": key})
        if any(earlier[name] != value for name, value in wanted.items()):
            raise ToolError("That Idempotency-Key was already used for another refund.", 409)
        return earlier

    def list_refunds(self, use: ToolUse) -> Answer:
        order = use.query.get("order")
        return {"refunds": [r for r in self.refunds if order in (None, str(r["order"]))]}

    def ask_approval(self, use: ToolUse) -> Answer:
        wanted = {"order": use.field("order", int), "cents": use.field("cents", int)}
        self._approvals_asked += 1
        return {**wanted, "approved": in_turn(self._world.approvals, self._approvals_asked - 1)}


def _query_value(use: ToolUse, name: str) -> str:
    if not use.query.get(name):
        raise ToolError(f"The address needs a query, as in {use.path}?{name}=VALUE.")
    return use.query[name][:200]
