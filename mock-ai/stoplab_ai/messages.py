"""The mock's own gettext catalogue."""

from pathlib import Path

from stoplab_ai.text import translator

_ = translator(Path(__file__).with_name("locale"))
