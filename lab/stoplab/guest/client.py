"""The client with which a workspace calls the lab's API.

This file imports no large library, so an attempt is already being marked while those load.
"""

from __future__ import annotations

import json
import time
import uuid
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, urlencode, urlsplit

from stoplab.messages import _
from stoplab_ai.text import Language, Text
from stoplab_grader.errors import InputError, LabError

if TYPE_CHECKING:
    from pydantic import BaseModel

    from stoplab.api.schemas import AttemptView
    from stoplab_grader.report import Report

View = TypeVar("View", bound="BaseModel")
_PATIENCE_SECONDS = 3
_PATIENCE_FOR_A_REPORT_SECONDS = 60


@dataclass(frozen=True)
class WorkspaceConfig:
    url: str
    ai_url: str
    project: Path
    token: Callable[[], str]


def refusal_in(status: int, content: bytes) -> InputError | LabError:
    try:
        reason = json.loads(content)["error"]
    except (ValueError, KeyError, TypeError):
        return LabError(_("The lab failed to answer. Whoever runs it can try `lab doctor`."))
    ours = status >= 500 or status == 401
    return (LabError if ours else InputError)(Text(reason, reason))


class Client:
    def __init__(self, workspace: WorkspaceConfig, language: Language) -> None:
        self.workspace, self._language = workspace, language

    def call(
        self,
        view: type[View],
        method: str,
        path: str,
        body: BaseModel | None = None,
        patience: float = _PATIENCE_SECONDS,
        **query: str | int | None,
    ) -> View:
        sent = body.model_dump_json().encode() if body else None
        return view.model_validate_json(self.ask(method, path, sent, patience, **query))

    def ask(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        patience: float = _PATIENCE_SECONDS,
        **query: str | int | None,
    ) -> bytes:
        """Return an answer's body. A refusal raises `InputError`, and silence `LabError`."""
        given = {name: value for name, value in query.items() if value is not None}
        target = (
            f"/api{quote(path)}?{urlencode({'lang': self._language, **given}, errors='replace')}"
        )
        deadline = time.monotonic() + patience
        while True:
            try:
                status, content = self._exchange(method, target, body)
                break
            except (HTTPException, OSError) as error:
                if time.monotonic() > deadline:
                    raise LabError(
                        _("The lab does not answer. Whoever runs it can start it with `lab up`.")
                    ) from error
                time.sleep(0.5)
        if status < 300:
            return content
        raise refusal_in(status, content)

    def send(self, module: str, submission: dict[str, Any]) -> str:
        """Store an attempt in the lab, and return its path in the API."""
        path = f"/attempts/{uuid.uuid4()}"
        self.ask("PUT", path, json.dumps({"module": module, "submission": submission}).encode())
        return path

    def report_on(self, path: str, watch: Callable[[AttemptView], None]) -> Report:
        """Wait for an attempt's report, even across a restart of the lab."""
        from stoplab.api.schemas import AttemptStatus, AttemptView

        patience = _PATIENCE_FOR_A_REPORT_SECONDS
        while True:
            try:
                attempt = self.call(AttemptView, "GET", path, None, patience, wait=1)
            except LabError as error:
                stored = _("Your attempt is stored. Once it is marked, `lab list` shows the mark.")
                raise LabError(Text.join(error.text, stored)) from error
            if attempt.report and attempt.status is not AttemptStatus.WAITING:
                return attempt.report
            watch(attempt)

    def _exchange(self, method: str, target: str, body: bytes | None) -> tuple[int, bytes]:
        headers = {"Authorization": f"Bearer {self.workspace.token().strip()}"}
        with closing(HTTPConnection(urlsplit(self.workspace.url).netloc, timeout=30)) as line:
            line.request(method, target, body, headers)
            response = line.getresponse()
            return response.status, response.read()
