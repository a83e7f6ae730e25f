"""The `ai` service: the mock behind HTTP."""

import flask
from flask import request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from stoplab_ai.exchange import MAX_BODY_BYTES, ApiError, Request, Response
from stoplab_ai.mock import Mock
from stoplab_ai.scenario import Scenario
from stoplab_ai.stage import Stage

_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]


def create_app() -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    stage = Stage()

    @app.get("/health")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/scenarios")
    def add_scenario() -> tuple[dict[str, str], int]:
        try:
            scenario = Scenario.model_validate_json(request.get_data())
        except ValidationError as error:
            raise ApiError(f"That is not a scenario: {error}") from error
        name = stage.add(scenario, request.remote_addr if "capture" in request.args else None)
        url = f"{request.host_url}scenarios/{name}"
        return {"id": name, "url": url, "base_url": f"{url}/v1"}, 201

    @app.get("/scenarios/<name>/journal")
    def journal(name: str) -> dict[str, object]:
        return {"calls": [call.model_dump() for call in list(stage.get(name).journal)]}

    @app.delete("/scenarios/<name>")
    def remove_scenario(name: str) -> tuple[str, int]:
        stage.remove(name)
        return "", 204

    @app.route("/scenarios/<name>/<path:path>", methods=_METHODS)
    def scripted(name: str, path: str) -> flask.Response:
        return _serve(stage.get(name), path)

    @app.route("/<path:path>", methods=_METHODS)
    def unscripted(path: str) -> flask.Response:
        return _serve(stage.default_for(request.remote_addr or ""), path)

    @app.errorhandler(ApiError)
    def refused(error: ApiError) -> flask.Response:
        return _send(error.response())

    @app.errorhandler(HTTPException)
    def refused_by_flask(error: HTTPException) -> flask.Response:
        return refused(ApiError(error.description or error.name, status=error.code or 400))

    return app


def _serve(mock: Mock, path: str) -> flask.Response:
    key = request.headers.get("Authorization", "")
    return _send(mock.answer(Request(request.method, f"/{path}", key, request.get_data())))


def _send(response: Response) -> flask.Response:
    return flask.Response(
        response.body, response.status, dict(response.headers), content_type=response.content_type
    )
