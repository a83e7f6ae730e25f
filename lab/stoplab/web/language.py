"""Which language a request wants."""

from flask import request

from stoplab_ai.text import Language


def wanted_language() -> Language:
    """`?lang=`, or else the browser's choice."""
    if (chosen := request.args.get("lang", "")) in set(Language):
        return Language(chosen)
    return Language(request.accept_languages.best_match(list(Language), Language.EN))
