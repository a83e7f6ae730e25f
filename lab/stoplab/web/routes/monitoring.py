"""The two routes that a monitoring system asks."""

from flask import Blueprint, Response, abort, request
from flask.typing import ResponseReturnValue
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from stoplab.accounts.tokens import are_equal
from stoplab.messages import _
from stoplab.monitoring.metrics import metrics_of, metrics_token
from stoplab.store.tables import OWNER
from stoplab.web.context import lab, language, visitor

routes = Blueprint("monitoring", __name__)


@routes.get("/metrics")
def metrics() -> Response:
    """Prometheus cannot sign in, so the owner gives it a token that opens nothing else."""
    person, shown = visitor(), request.headers.get("Authorization", "")
    has_token = are_equal(shown, f"Bearer {metrics_token(lab().secret)}")
    if not has_token and not (person and person.id == OWNER):
        abort(403 if person else 401, _("This page is for the lab's owner."))
    return Response(metrics_of(lab().monitor.status()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


def health() -> ResponseReturnValue:
    if trouble := lab().health.look().trouble:
        return {"status": "failing", "reason": trouble.say(language())}, 503
    return {"status": "ok"}
