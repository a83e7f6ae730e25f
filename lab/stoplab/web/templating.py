"""What templates may use. They show a `Text` in the reader's language.

An undefined variable in a template raises an error.
"""

import shlex

from flask import Flask, g
from jinja2 import StrictUndefined

from stoplab.accounts.people import role_name, shown_name
from stoplab.api.report_text import EVENT_LABELS, STEP_WORDS, state_of
from stoplab.classroom.comments import comment_in_words
from stoplab.classroom.enrolment import DETAILS
from stoplab.classroom.history import mark_in_words
from stoplab.classroom.marks import in_figures
from stoplab.classroom.roles import ROLE_NAMES, Right
from stoplab.classroom.times import for_field, in_words, with_zone, zone_label
from stoplab.messages import _
from stoplab.web import forms, markup
from stoplab.web.access import SOMEONE_ELSE
from stoplab.web.assets import asset
from stoplab.web.context import is_from_script, language, visitor
from stoplab.web.form_tokens import form_token
from stoplab.web.headers import LOAD_ERROR_SCRIPT, style_nonce
from stoplab.web.preferences import PREFERENCES, chosen_preferences
from stoplab_ai.text import Text
from stoplab_grader.runtime import Runtime


def configure_templates(app: Flask) -> None:
    app.jinja_options = {
        "finalize": _translated,
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.context_processor(_open_class)
    app.jinja_env.globals.update(
        _=_,
        asset=asset,
        language=language,
        visitor=visitor,
        style_nonce=style_nonce,
        is_from_script=is_from_script,
        here=forms.here,
        enter_form=forms.enter_form,
        typed=forms.typed,
        ticked=forms.ticked,
        form_outcome=forms.outcome,
        form_token=form_token,
        may=lambda right: g.class_session.may(Right[right.upper()]),
        DETAILS=DETAILS,
        LOAD_ERROR_SCRIPT=LOAD_ERROR_SCRIPT,
        ROLE_NAMES=ROLE_NAMES,
        SOMEONE_ELSE=SOMEONE_ELSE,
        chosen_preferences=chosen_preferences,
        PREFERENCES=PREFERENCES,
        EVENT_LABELS=EVENT_LABELS,
        STEP_WORDS=STEP_WORDS,
        RUNTIMES={runtime: runtime.label for runtime in Runtime},
        runtime_of=Runtime.of,
    )
    app.jinja_env.filters.update(
        translated=_translated,
        quoted=shlex.quote,
        state_of=state_of,
        markdown=markup.markdown,
        inline=markup.inline,
        with_code=markup.with_code,
        with_places=markup.with_places,
        coloured=markup.coloured,
        figures=in_figures,
        in_words=in_words,
        with_zone=with_zone,
        for_field=for_field,
        zone_label=zone_label,
        mark_in_words=mark_in_words,
        comment_in_words=comment_in_words,
        shown_name=shown_name,
        role_name=role_name,
    )


def _open_class() -> dict[str, object]:
    """Give `school_class` to the template of any route that has opened a class."""
    return {"school_class": g.class_session.school_class} if "class_session" in g else {}


def _translated(value: object) -> object:
    return value.say(language()) if isinstance(value, Text) else value
