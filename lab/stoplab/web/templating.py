"""What templates may use. A `Text` in a template is said in the reader's language."""

import shlex
from urllib.parse import urlencode, urlsplit

from flask import Flask, g, request
from jinja2 import StrictUndefined

from stoplab.accounts.people import role_name, shown_name
from stoplab.classroom.clock import in_words, on_the_wall
from stoplab.classroom.marks import in_figures
from stoplab.messages import _
from stoplab.telling import EVENT_LABELS, STEP_WORDS, state_of
from stoplab.web import markup
from stoplab.web.assets import asset
from stoplab.web.context import language, visitor
from stoplab.web.headers import style_nonce
from stoplab.web.preferences import PREFERENCES, chosen_preferences
from stoplab_ai.text import Text
from stoplab_grader.runtime import Runtime


def equip_templates(app: Flask) -> None:
    app.jinja_options = {
        "finalize": _said,
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.globals.update(
        _=_,
        asset=asset,
        language=language,
        visitor=visitor,
        style_nonce=style_nonce,
        here=_here,
        typed=_typed,
        ticked=_ticked,
        chosen_preferences=chosen_preferences,
        PREFERENCES=PREFERENCES,
        EVENT_LABELS=EVENT_LABELS,
        STEP_WORDS=STEP_WORDS,
        RUNTIMES={Runtime.PYTHON: "Python", Runtime.JAVASCRIPT: "JavaScript"},
    )
    app.jinja_env.filters.update(
        said=_said,
        quoted=shlex.quote,
        state_of=state_of,
        markdown=markup.markdown,
        inline=markup.inline,
        with_code=markup.with_code,
        coloured=markup.coloured,
        figures=in_figures,
        in_words=in_words,
        on_the_wall=on_the_wall,
        shown_name=shown_name,
        role_name=role_name,
    )


def _said(value: object) -> object:
    return value.say(language()) if isinstance(value, Text) else value


def _here(**changes: str | None) -> str:
    """This page's address with other parameters. None takes one away."""
    query = {**request.args.to_dict(), "lang": None, **changes}
    path = request.path if request.method == "GET" else urlsplit(request.referrer or "/").path
    return f"/{path.lstrip('/')}?{urlencode({k: v for k, v in query.items() if v})}".rstrip("?")


def _typed(name: str, stored: object = None) -> object:
    """A field's value: after a refusal, what was typed into it."""
    if "refusal" in g and name in request.values:
        return request.values[name]
    return "" if stored is None else stored


def _ticked(name: str, stored: bool, beside: str) -> bool:
    """A box that is not ticked is not sent, so `beside` names another field of its form."""
    return name in request.form if "refusal" in g and beside in request.form else stored
