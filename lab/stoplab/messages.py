"""The lab's own gettext catalogue."""

from pathlib import Path

from stoplab_ai.text import translator

LOCALE = Path(__file__).with_name("locale")
_ = translator(LOCALE)
