"""Teacher guides."""

from flask import Blueprint, abort, render_template

from stoplab.messages import _
from stoplab.web.context import lab, language
from stoplab.web.markup import title_and_rest

routes = Blueprint("guides", __name__)


@routes.get("/modules/<module>/guide")
def guide(module: str) -> str:
    if module not in lab().course().ids:
        abort(404)
    title, rest = title_and_rest(lab().course().module(module).guides[language()])
    return render_template("text.html", title=title or _("Teacher guide"), text=rest, module=module)
