"""A workspace's calls to its lab."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx
from pydantic import BaseModel

from stoplab.hosting import local
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab.views import AttemptStatus, AttemptView, NewAttempt
from stoplab_ai.text import Language, Text
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.report import Report

View = TypeVar("View", bound=BaseModel)
_POLL_SECONDS = 0.15
_PATIENCE_SECONDS = 3
_PATIENCE_FOR_A_REPORT_SECONDS = 60


@dataclass(frozen=True)
class Workspace:
    url: str
    ai_url: str
    project: Path
    token: Callable[[], str]


def find_workspace(settings: Settings) -> Workspace:
    """The one that this command runs in, or that of the lab that is running without Docker."""
    if settings.url:
        return Workspace(
            settings.url,
            settings.ai_url,
            settings.project,
            lambda: settings.token or settings.token_file.read_text(),
        )
    if lab := local.running(settings):
        return Workspace(
            lab.url, lab.ai_url, Path(lab.project), (settings.data / "token").read_text
        )
    raise InputError(
        _("This command works inside your lab. Start it with `lab up`; enter it with `lab shell`.")
    )


def refusal_in(response: httpx.Response) -> InputError | LabError:
    if "json" not in response.headers.get("content-type", ""):
        return LabError(_("The lab failed to answer. Whoever runs it can try `lab doctor`."))
    reason = Text(response.json()["error"], response.json()["error"])
    ours = response.is_server_error or response.status_code == 401
    return LabError(reason) if ours else InputError(reason)


class Client:
    def __init__(self, workspace: Workspace, language: Language) -> None:
        self.workspace, self._language = workspace, language
        self.http = httpx.Client(timeout=30, trust_env=False)

    def call(
        self,
        view: type[View],
        method: str,
        path: str,
        body: BaseModel | None = None,
        patience: float = _PATIENCE_SECONDS,
        **query: str | int | None,
    ) -> View:
        """Raises `InputError` for what the lab refuses, and `LabError` when it is out of reach."""
        deadline = time.monotonic() + patience
        while True:
            try:
                token = self.workspace.token().strip()
                response = self.http.request(
                    method,
                    f"{self.workspace.url}/api{path}",
                    params={"lang": self._language}
                    | {name: value for name, value in query.items() if value is not None},
                    content=body.model_dump_json() if body else None,
                    headers={"Authorization": f"Bearer {token}"},
                )
                break
            except (httpx.TransportError, OSError) as error:
                if time.monotonic() > deadline:
                    raise LabError(
                        _("The lab does not answer. Whoever runs it can start it with `lab up`.")
                    ) from error
                time.sleep(0.5)
        if response.is_success:
            return view.model_validate_json(response.content)
        raise refusal_in(response)

    def check(self, new: NewAttempt, watch: Callable[[AttemptView], None]) -> Report:
        """Store an attempt and wait for its report, across a restart of the lab if need be."""
        path = f"/attempts/{uuid.uuid4()}"
        attempt = self.call(AttemptView, "PUT", path, new)
        while attempt.status is AttemptStatus.WAITING or attempt.report is None:
            watch(attempt)
            time.sleep(_POLL_SECONDS)
            try:
                attempt = self.call(AttemptView, "GET", path, None, _PATIENCE_FOR_A_REPORT_SECONDS)
            except LabError as error:
                stored = _("Your attempt is stored. Once it is marked, `lab list` shows the mark.")
                raise LabError(Text.join(error.text, stored)) from error
        return attempt.report
