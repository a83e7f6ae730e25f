"""The errors that every package raises. Their type says whose problem a failure is."""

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
    """An author's function returned something unusable. The error points at that function."""

    def __init__(self, function: object, message: str) -> None:
        super().__init__(message)
        code = getattr(function, "__code__", None)
        self.filename: str | None = code.co_filename if code else None
        self.lineno: int = code.co_firstlineno if code else 1
