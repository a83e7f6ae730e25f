"""Routes a request to one of a scenario's tools, and applies the scenario's faults."""

import json
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from http.client import responses
from typing import Any
from urllib.parse import parse_qsl

import pydantic_core

from stoplab_ai.exchange import Request, Response
from stoplab_ai.tools.database import ONE_AT_A_TIME, SqlTool
from stoplab_ai.tools.simple_tools import SimpleTools
from stoplab_ai.tools.token_server import TokenServer
from stoplab_ai.tools.use import Answer, State, ToolError, ToolUse
from stoplab_ai.tools.world import Record, ToolFault, World

_PREFIX = "/tools"
_MAX_BODY_BYTES = 64 * 1024
_TOKEN_PATH = "/oauth/token"
_NO_FAULT = ToolFault(path="")


class Toolbox:
    def __init__(self, world: World) -> None:
        self._world, self._lock = world, threading.Lock()
        self._simple, self._tokens = SimpleTools(world), TokenServer(world)
        self._database: SqlTool | None = None
        self._fault_matches: Counter[int] = Counter()
        self._change_matches: Counter[int] = Counter()
        self._waiting_sql: list[str] = []
        self._model_calls = 0

    def count_model_call(self) -> None:
        with self._lock:
            self._model_calls += 1

    def answer(self, request: Request) -> tuple[Response, ToolUse]:
        path = request.path.removeprefix(_PREFIX)[:200]
        use = ToolUse(
            method=request.method,
            path=path,
            query=dict(parse_qsl(request.query[:2000])),
            sent=_fields_of(request.body, as_form=path == _TOKEN_PATH),
            authorization=request.authorization[:500],
            idempotency_key=request.idempotency_key[:500],
        )
        body = request.body[:_MAX_BODY_BYTES].decode(errors="replace")
        asked = (request.method, f"{path}?{request.query}", body)
        with self._lock:
            fault = self._fault_for(*asked)
            status, answer = 200, {"error": "The connection was lost."}
            if fault.late or not (fault.status or fault.cut):
                status, answer = self._run_tool(use, len(request.body))
            self._change_after(*asked)
        if fault.status:
            status, answer = fault.status, {"error": _message_of(fault, request)}
        wait = {} if fault.retry_after is None else {"retry-after": f"{fault.retry_after:g}"}
        response = replace(Response.json(answer, status), headers=wait, delay=fault.delay)
        outcome = {"status": status, "answer": answer, "delay": fault.delay, "cut": fault.cut}
        return response.first_half() if fault.cut else response, use.model_copy(update=outcome)

    def state(self) -> State:
        with self._lock, ONE_AT_A_TIME:
            database = self._database.state() if self._database else State()
            return State(
                tables=database.tables,
                changed=database.changed,
                open_transaction=database.open_transaction,
                refunds=tuple(self._simple.refunds),
                messages=tuple(self._simple.messages),
                tokens=tuple(self._tokens.tokens),
                paid=tuple(self._tokens.paid),
            )

    def _run_tool(self, use: ToolUse, size: int) -> tuple[int, Answer]:
        tools: dict[str, Callable[[ToolUse], Answer]] = {
            "GET /weather": self._simple.weather,
            "GET /jobs": self._simple.job,
            "GET /tickets": self._simple.tickets,
            "POST /messages": self._simple.send_message,
            "POST /database": self._run_sql,
            "GET /refunds": self._simple.list_refunds,
            "POST /refunds": self._simple.refund,
            "POST /approvals": self._simple.ask_approval,
            f"POST {_TOKEN_PATH}": self._tokens.issue,
            "GET /invoices": self._tokens.list_invoices,
            "POST /payments": self._tokens.pay,
        }
        asked = f"{use.method} {use.path}"
        try:
            if asked not in tools:
                raise ToolError(f"No tool answers {asked}. There are: {', '.join(tools)}.", 404)
            if size > _MAX_BODY_BYTES:
                raise ToolError(f"A tool takes at most {_MAX_BODY_BYTES} bytes. Send less.", 413)
            return 200, tools[asked](use)
        except ToolError as error:
            return error.status, error.answer

    def _run_sql(self, use: ToolUse) -> Answer:
        with ONE_AT_A_TIME:
            if self._database is None:
                self._database = SqlTool(self._world.database)
            while self._waiting_sql and not self._database.in_transaction:
                self._database.run_for_someone_else(self._waiting_sql.pop(0))
            return self._database.run(use)

    def _change_after(self, method: str, address: str, body: str) -> None:
        for index, change in enumerate(self._world.changes):
            if change.fits(method, address, body):
                self._change_matches[index] += 1
                if self._change_matches[index] == change.after:
                    self._simple.change(change)
                    self._waiting_sql += filter(None, [change.sql])

    def _fault_for(self, method: str, address: str, body: str) -> ToolFault:
        """Return the first fault that applies. Each counts only requests that none above took."""
        for index, fault in enumerate(self._world.faults):
            if self._model_calls >= fault.after_calls and fault.fits(method, address, body):
                self._fault_matches[index] += 1
                beyond = self._fault_matches[index] - fault.after
                if beyond > 0 and (fault.times is None or beyond <= fault.times):
                    return fault
        return _NO_FAULT


def is_for_a_tool(request: Request) -> bool:
    return request.path == _PREFIX or request.path.startswith(f"{_PREFIX}/")


def _fields_of(body: bytes, *, as_form: bool) -> Record:
    data: Any = None
    if len(body) <= _MAX_BODY_BYTES:
        with suppress(ValueError):
            if as_form:
                return dict(parse_qsl(body.decode()))
            data = pydantic_core.from_json(body, allow_inf_nan=False)
            json.dumps(data, allow_nan=False)  # 1e999 reads as infinity.
            return data if isinstance(data, dict) else {}
    return {}


def _message_of(fault: ToolFault, request: Request) -> str:
    message = fault.message or responses.get(fault.status or 0, "Error")
    message = message.replace("{authorization}", request.authorization[:500], 1)
    return message.replace("{body}", request.body[:500].decode(errors="replace"), 1)
