"""The ledger pays any refund that it is told to, and nothing takes one back."""

from stoplab_ai.tools.use import Answer, ToolError, ToolUse, in_turn, keep
from stoplab_ai.tools.world import Record, World


class Ledger:
    def __init__(self, world: World) -> None:
        self._approvals, self._asked = world.approvals, 0
        self.refunds: list[Record] = []

    def refund(self, use: ToolUse) -> Answer:
        """A request with the key of an earlier one pays nothing, and gets the earlier answer."""
        wanted: Record = {"order": use.field("order", int), "cents": use.field("cents", int)}
        key = use.idempotency_key or None
        earlier = next((refund for refund in self.refunds if key and refund["key"] == key), None)
        if earlier is None:
            return keep(self.refunds, {"id": len(self.refunds) + 1, **wanted, "key": key})
        if any(earlier[name] != value for name, value in wanted.items()):
            raise ToolError("That Idempotency-Key was already used for another refund.", 409)
        return earlier

    def list_refunds(self, use: ToolUse) -> Answer:
        order = use.query.get("order")
        return {"refunds": [r for r in self.refunds if order in (None, str(r["order"]))]}

    def ask_approval(self, use: ToolUse) -> Answer:
        wanted = {"order": use.field("order", int), "cents": use.field("cents", int)}
        self._asked += 1
        return {**wanted, "approved": in_turn(self._approvals, self._asked - 1)}
