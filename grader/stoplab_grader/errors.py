"""The errors that every package raises. Their type says whose problem a failure is."""

from pathlib import Path

from stoplab_ai.text import Text


class StoplabError(Exception):
    """An error with a message for a person, in both languages."""

    def __init__(self, text: Text) -> None:
        super().__init__(text.en)
        self.text = text


class InputError(StoplabError):
    """The person can fix this. The message names the cause and the fix."""


class LabError(StoplabError):
    """Stoplab or the machine failed. This never costs a learner marks."""


class MisuseError(ValueError):
    """An author wrote something unusable. The error may point at their function, or at a line."""

    def __init__(self, text: Text, function: object = None, *, line: int | None = None) -> None:
        super().__init__(text.en)
        code = getattr(function, "__code__", None)
        self.text = text
        self.file = Path(code.co_filename) if code else None
        self.line: int | None = code.co_firstlineno if code else line
