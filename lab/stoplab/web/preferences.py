"""Reading preferences. They are in a cookie, so that a page arrives already in them."""

from dataclasses import dataclass

from flask import request

from stoplab.messages import _
from stoplab_ai.text import Text

COOKIE = "reading"


@dataclass(frozen=True)
class Preference:
    name: str
    title: Text
    choices: dict[str, Text]
    """The first is the default."""


PREFERENCES = (
    Preference(
        "theme",
        _("Colours"),
        {
            "auto": _("As my device"),
            "light": _("Light"),
            "dark": _("Dark"),
            "cream": _("Cream"),
            "blue": _("Blue"),
            "green": _("Green"),
            "rose": _("Rose"),
            "contrast": _("High contrast"),
        },
    ),
    Preference(
        "size", _("Text size"), {"normal": _("Normal"), "large": _("Large"), "huge": _("Largest")}
    ),
    Preference(
        "spacing",
        _("Line spacing"),
        {"normal": _("Normal"), "wide": _("Wide"), "wider": _("Widest")},
    ),
    Preference("font", _("Font"), {"normal": _("Normal"), "easy": _("Easy to read")}),
    Preference(
        "reader",
        _("Terminal for a screen reader (accents may not type)"),
        {"off": _("Off"), "on": _("On")},
    ),
)


def chosen_preferences() -> dict[str, str]:
    stored = dict(pair.partition(":")[::2] for pair in request.cookies.get(COOKIE, "").split("|"))
    return {
        each.name: stored[each.name]
        if stored.get(each.name) in each.choices
        else next(iter(each.choices))
        for each in PREFERENCES
    }
