"""Says why a real model gave no reply, and who can mend that."""

import re
from typing import Any

import httpx

from stoplab_ai.exchange import ApiError
from stoplab_ai.messages import _
from stoplab_ai.text import Text

SHORTEST_SECRET = 8
"""Servers that need no key are given a word such as `ollama`, which a reply may well hold."""
_NO_RETRY = {"x-should-retry": "false"}
_NO_PATH = re.compile(
    r"(404 )?(file |page |route .*|resource )?not (found|implemented)\W*$|method not allowed"
    r"|(invalid|unknown) (request )?url",
    re.IGNORECASE,
)


def unreachable(error: httpx.HTTPError, url: str) -> ApiError:
    text = _(
        "The real model gave no whole answer ({reason}). Whoever runs the lab should check that "
        "it is running, and LAB_UPSTREAM_URL.",
        reason=type(error).__name__,
    )
    is_on_the_host = httpx.URL(url).host == "host.docker.internal"
    if is_on_the_host and isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        bridge = _(
            "On Linux, the lab cannot reach a server that listens only on localhost. Start it on "
            "Docker's bridge, with OLLAMA_HOST=172.17.0.1 or llama-server --host 172.17.0.1."
        )
        text = Text.join(text, bridge)
    return ApiError(text, status=502, code="upstream_unreachable")


def abandoned() -> ApiError:
    text = _(
        "The program stopped waiting before the real model had answered, so the model was "
        "stopped too. If it needs longer, raise the program's time-out."
    )
    return ApiError(text, status=499, code="caller_gave_up")


def no_responses_api() -> ApiError:
    text = _(
        "The real model's server has Chat Completions, but no Responses API. Use "
        "/v1/chat/completions, or ask whoever runs the lab to update that server."
    )
    return ApiError(text, code="upstream_lacks_responses")


class Refusal:
    """An answer that is not a model's reply, in any of the forms that servers give it."""

    def __init__(self, answer: httpx.Response, parsed: Any, key: str) -> None:
        self._answer, self._key = answer, key
        outer = parsed if isinstance(parsed, dict) else {}
        error = outer.get("error") or outer.get("detail") or outer
        fields = error if isinstance(error, dict) else {"message": error}
        self._message, self._param, self._code = (
            value if isinstance(value := fields.get(name), str) else None
            for name in ("message", "param", "code")
        )

    @property
    def is_of_the_path(self) -> bool:
        """Whether the server has no API there. It also answers 404 for a model that it lacks."""
        status, said = self._answer.status_code, self._message
        return status < 400 or (
            status in (404, 405, 501) and (not said or bool(_NO_PATH.match(said)))
        )

    def as_api_error(self) -> ApiError:
        status, given = self._answer.status_code, self._answer.headers
        headers = {name: given[name] for name in ("retry-after", *_NO_RETRY) if name in given}
        if status == 401:
            text = _(
                "The real model refused the key. Whoever runs the lab should check "
                "LAB_UPSTREAM_KEY."
            )
            return ApiError(text, status=502, code="upstream_key_refused", headers=_NO_RETRY)
        if self.is_of_the_path:
            text = _(
                "The real model's server gave status {status} and no reply in OpenAI's format. "
                "Whoever runs the lab should check LAB_UPSTREAM_URL, which usually ends in /v1.",
                status=status,
            )
            return ApiError(text, status=502, code="upstream_unreadable", headers=_NO_RETRY)
        if self._message:
            said = re.sub(r"\S+", self._without_key, self._message[:2000])
            text = _("The real model says: {message}", message=said)
            return ApiError(
                text, status=status, param=self._param, code=self._code, headers=headers
            )
        if status in (403, 407):
            text = _(
                "The real model's server, or a proxy on the way, forbade the request and gave no "
                "reason (status {status}). Whoever runs the lab should check that the network "
                "allows that address. Ollama does this when it is called by a host name that it "
                "does not know, so try its IP address.",
                status=status,
            )
            return ApiError(text, status=502, code="upstream_forbidden", headers=_NO_RETRY)
        text = _(
            "The real model's server, or a proxy on the way, gave status {status} and no reason. "
            "Try again. If it goes on, whoever runs the lab should read that server's log.",
            status=status,
        )
        return ApiError(text, status=status, code="upstream_failed", headers=headers)

    def _without_key(self, word: re.Match[str]) -> str:
        """Providers quote the start or the end of a key, with stars for the rest."""
        key = self._key if len(self._key) >= SHORTEST_SECRET else ""
        pieces = [key[:4], key[-4:], *(key[at : at + 8] for at in range(len(key) - 7))]
        return "[hidden]" if key and any(piece in word[0] for piece in pieces) else word[0]
