"""The `ai` service: the routes that manage scenarios. All else goes through the gateway."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import flask
from flask import request
from werkzeug.exceptions import MethodNotAllowed

from stoplab_ai import gateway
from stoplab_ai.api.routing import wrong_method
from stoplab_ai.exchange import ApiError
from stoplab_ai.mock_store import MockStore
from stoplab_ai.scenario import Scenario
from stoplab_ai.scenario_file import read_scenario

_MANAGING = re.compile(r"/health|/scenarios(/[\w-]+)?|(/scenarios/[\w-]+)?/(journal|reset)", re.A)


def create_app(
    scenarios: Mapping[str, Scenario] | None = None,
    upstream_for: gateway.UpstreamFor = lambda caller: None,
) -> WSGIApplication:
    stage = MockStore(scenarios or {})
    manage = _managing_app(stage)

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if workspace := environ.get("HTTP_X_STOPLAB_WORKSPACE"):  # Many come by one relay.
            environ["REMOTE_ADDR"] += f"/{workspace[:100]}"
        if _MANAGING.fullmatch(environ["PATH_INFO"]):
            return manage(environ, start_response)
        return gateway.send(gateway.answer(stage, upstream_for, environ), start_response)

    return app


def _managing_app(stage: MockStore) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)

    @app.get("/health")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/scenarios")
    def add_scenario() -> tuple[dict[str, str], int]:
        name = stage.add(
            read_scenario(gateway.body_of(request.environ)),
            offline="offline" in request.args,
            capture=request.remote_addr if "capture" in request.args else None,
        )
        url = f"{request.host_url}scenarios/{name}"
        return {"id": name, "url": url, "base_url": f"{url}/v1"}, 201

    @app.delete("/scenarios/<name>")
    def remove_scenario(name: str) -> tuple[str, int]:
        stage.remove(name)
        return "", 204

    @app.get("/journal")
    @app.get("/scenarios/<name>/journal")
    def journal(name: str | None = None) -> dict[str, Any]:
        playing = stage.get(name) if name else stage.plain_for(request.remote_addr or "")
        return {
            "calls": [call.model_dump() for call in playing.mock.journal.calls],
            "uses": [use.model_dump() for use in playing.mock.journal.uses],
            "state": playing.mock.toolbox.state().model_dump(),
        }

    @app.post("/reset")
    @app.post("/scenarios/<name>/reset")
    def reset(name: str | None = None) -> tuple[str, int]:
        if name:
            stage.restart(name)
        else:
            stage.restart_plain(request.remote_addr or "")
        return "", 204

    @app.errorhandler(ApiError)
    def refused(error: ApiError) -> flask.Response:
        response = error.response()
        return flask.Response(response.body, response.status, response.all_headers)

    @app.errorhandler(MethodNotAllowed)
    def refused_method(error: MethodNotAllowed) -> flask.Response:
        right = min(set(error.valid_methods or ()) - {"HEAD", "OPTIONS"})
        return refused(wrong_method(request.path, request.method, right))

    return app
