"""The two kinds of failure: theirs to mend, and ours."""

from stoplab_ai.text import Text


class InputError(Exception):
    """Something that the person can mend. The text names the cause and the fix."""

    def __init__(self, text: Text) -> None:
        super().__init__(text.en)
        self.text = text


class LabError(Exception):
    """A failure of ours or of the machine. It never costs a learner marks."""

    def __init__(self, text: Text) -> None:
        super().__init__(text.en)
        self.text = text
