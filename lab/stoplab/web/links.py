"""Shows personal links, which can be seen only when they are made."""

from collections.abc import Sequence

from flask import render_template
from flask.typing import ResponseReturnValue

from stoplab.accounts.sign_ins import LINK_DAYS
from stoplab.web.context import lab, wants_json


def show_links(made: Sequence[tuple[str, str]], heading: str, back: str) -> ResponseReturnValue:
    """`made` holds each person's name, and their link's path."""
    links = [{"name": name, "link": lab().settings.address + path} for name, path in made]
    if wants_json():
        return {"links": links}
    return render_template("links.html", links=links, heading=heading, back=back, days=LINK_DAYS)
