"""The owner's status page, and the warnings above their other pages."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from stoplab.monitoring.metrics import metrics_token
from stoplab.monitoring.status_text import rows_of, warnings_of
from stoplab.store.tables import OWNER
from stoplab.web.context import lab, language, visitor, wants_json
from stoplab_ai.text import Text

routes = Blueprint("status", __name__, url_prefix="/school/status")


@routes.get("")
def page() -> ResponseReturnValue:
    status = lab().monitor.status()
    rows, warnings = list(rows_of(status)), list(warnings_of(status))
    if wants_json():
        return {
            "figures": status.model_dump(mode="json"),
            "rows": [[text.say(language()) for text in row] for row in rows],
            "warnings": [text.say(language()) for text in warnings],
        }
    return render_template(
        "status.html",
        status=status,
        rows=rows,
        warnings=warnings,
        token=metrics_token(lab().secret),
    )


@routes.app_template_global()
def owners_warnings() -> list[Text]:
    """Return the warnings to show above this page. A lesson has no room for them."""
    person = visitor()
    is_shown = request.path == "/" or request.path.startswith(("/classes", "/school"))
    if not (person and person.id == OWNER and is_shown):
        return []
    return list(warnings_of(lab().monitor.upkeep()))
