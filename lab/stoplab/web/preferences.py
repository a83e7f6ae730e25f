"""Reading preferences. A cookie holds them, so that the server can apply them to each page."""

from flask import request

from stoplab.messages import _

_COOKIE = "reading"
_THEMES = {
    "auto": _("As my device"),
    "light": _("Light"),
    "dark": _("Dark"),
    "cream": _("Cream"),
    "blue": _("Blue"),
    "green": _("Green"),
    "rose": _("Rose"),
    "contrast": _("High contrast"),
}
_SPACINGS = {"normal": _("Normal"), "wide": _("Wide"), "wider": _("Widest")}
_OFF_ON = {"off": _("Off"), "on": _("On")}
PREFERENCES = {
    "theme": (_("Colours"), _THEMES),
    "size": (_("Text size"), {"normal": _("Normal"), "large": _("Large"), "huge": _("Largest")}),
    "spacing": (_("Line spacing"), _SPACINGS),
    "font": (_("Font"), {"normal": _("Normal"), "easy": _("Easy to read")}),
    "reader": (_("Terminal for a screen reader (accents may not type)"), _OFF_ON),
}
"""The title and the choices of each preference. The first choice is the default."""


def chosen_preferences() -> dict[str, str]:
    stored = dict(pair.partition(":")[::2] for pair in request.cookies.get(_COOKIE, "").split("|"))
    return {
        name: stored[name] if stored.get(name) in choices else next(iter(choices))
        for name, (_title, choices) in PREFERENCES.items()
    }
