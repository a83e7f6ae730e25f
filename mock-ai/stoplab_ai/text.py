"""Holds a sentence in both languages, so that the language is chosen only when it is shown."""

import gettext
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path


class Language(StrEnum):
    EN = "en"
    ES = "es"


@dataclass(frozen=True)
class Text:
    """A sentence. If it is written in one language only, everyone reads that."""

    en: str = ""
    es: str = ""

    def say(self, language: Language) -> str:
        return (self.es or self.en) if language is Language.ES else (self.en or self.es)

    def only_in(self, language: Language) -> "Text":
        """Return the text that gives every reader this language."""
        return Text(self.say(language), self.say(language))

    def format(self, **values: object) -> "Text":
        """Fill in `{name}` in both languages. A value may be a `Text` itself."""

        def filled(language: Language) -> str:
            said = {k: v.say(language) if isinstance(v, Text) else v for k, v in values.items()}
            return self.say(language).format(**said)

        return Text(filled(Language.EN), filled(Language.ES))

    @classmethod
    def join(cls, *parts: "Text", separator: str = " ") -> "Text":
        return cls(*(separator.join(part.say(each) for part in parts) for each in Language))


def translator(locale: Path) -> Callable[..., Text]:
    """Make a package's `_`, which looks an English sentence up in its gettext catalogue."""

    @cache
    def spanish() -> gettext.NullTranslations:
        return gettext.translation("messages", locale, ["es"], fallback=True)

    def translate(english: str, /, **values: object) -> Text:
        text = Text(english, spanish().gettext(english))
        return text.format(**values) if values else text

    return translate
