"""The lab's calls to its graders."""

import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import httpx

from stoplab.messages import _
from stoplab_ai.text import Language, Text
from stoplab_grader import __version__
from stoplab_grader.report import Report
from stoplab_grader.service import GradeRequest, News

# A grader that is at work says so twice a second.
_SILENCE = httpx.Timeout(30, connect=5)
_BACKOFF_SECONDS, _HEALTH_SECONDS = 30, 10


class Graders:
    def __init__(self, urls: Sequence[str], token: str | None, *, are_confined: bool) -> None:
        self.are_confined = are_confined
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {token or 'none'}"},
            timeout=_SILENCE,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
            trust_env=False,
        )
        self._lock = threading.Lock()
        self._in_progress = Counter(dict.fromkeys(urls, 0))
        self._backoff_until = dict.fromkeys(urls, 0.0)

    def grade(self, request: GradeRequest, tell: Callable[[News], object]) -> Report:
        """Ask the least busy grader that has not just failed. A failure gives an error report.

        `tell` is called whenever the marking has moved on.
        """
        with self._lock:
            at = time.monotonic()
            url = min(
                self._in_progress,
                key=lambda u: (max(self._backoff_until[u], at), self._in_progress[u]),
            )
            self._in_progress[url] += 1
        try:
            report = self._ask(url, request, tell)
        finally:
            with self._lock:
                self._in_progress[url] -= 1
        self._backoff_until[url] = time.monotonic() + _BACKOFF_SECONDS if report.error else 0
        return report

    def troubles(self) -> dict[str, Text | None]:
        """Return each grader's address, with the reason why it cannot mark, or None."""
        with ThreadPoolExecutor() as pool:
            return dict(
                zip(self._in_progress, pool.map(self._trouble, self._in_progress), strict=True)
            )

    def _trouble(self, url: str) -> Text | None:
        try:
            answer = self._http.get(f"{url}/health", timeout=_HEALTH_SECONDS)
            if answer.status_code == httpx.codes.UNAUTHORIZED:
                return _("The grader has another LAB_GRADER_TOKEN than the lab.")
            if answer.status_code == httpx.codes.SERVICE_UNAVAILABLE:
                return Text(**answer.json()["reason"])
            release = answer.raise_for_status().json().get("release")
        except (httpx.HTTPError, ValueError, KeyError) as error:
            return _no_answer(_reason(error))
        if release != __version__:
            return _("The grader has another release of Stoplab than the lab. Upgrade both.")
        return None

    def _ask(self, url: str, request: GradeRequest, tell: Callable[[News], object]) -> Report:
        try:
            with self._http.stream(
                "POST", f"{url}/grade", content=request.model_dump_json()
            ) as sent:
                if sent.status_code == httpx.codes.CONFLICT:
                    return error_for(request, Text(**json.loads(sent.read())["error"]))
                told = News()
                for news in map(News.model_validate_json, sent.raise_for_status().iter_lines()):
                    if news.report:
                        return news.report
                    if news != told:
                        tell(told := news)
            reason = "EOF"
        except (httpx.HTTPError, ValueError) as error:
            reason = _reason(error)
        return error_for(request, _no_answer(reason))


def _reason(error: Exception) -> str:
    return str(error).partition("\n")[0] or type(error).__name__


def _no_answer(reason: str) -> Text:
    return _("The grader did not answer ({reason}).", reason=reason)


def error_for(request: GradeRequest, reason: Text) -> Report:
    said = {
        language: Report(
            module=request.module,
            seed=request.seed,
            status="error",
            score=None,
            max_score=None,
            language=language,
            error=reason.say(language),
        )
        for language in Language
    }
    return Report.translated(said, request.language)
