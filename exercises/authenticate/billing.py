"""The billing service of one attempt: its credentials, its invoices and its errors."""

from random import Random

from stoplab_grader.authoring import Language, Text, ToolFault

TOKEN, INVOICES, PAYMENTS = "/oauth/token", "/invoices", "/payments"
LASTS = 1000
"""A number of uses so large that a token never expires."""

# URL encoding leaves these alone, and they spell neither a word nor a status.
_LETTERS = "bcdfghjkmnpqrstvwxz"


class Billing:
    """Holds everything that the seed and the language change."""

    def __init__(self, seed: int, language: Language) -> None:
        random = Random(seed)
        self.language = language
        self.client_id = "agent-" + "".join(random.choices(_LETTERS, k=4))
        self.secret = "".join(random.choices(_LETTERS, k=20))
        self.numbers = sorted(random.sample(range(11, 100), 3))
        self.cents = random.sample(range(1000, 10_000, 50), 3)
        self.marks = tuple(f"{a}-{''.join(random.choices(_LETTERS, k=4))}".upper() for a in "az")
        """Two references, with which each error's text starts and ends."""

    def fault(
        self, path: str, status: int, words: Text, *, after: int = 0, times: int | None = None
    ) -> ToolFault:
        message = f"{self.marks[0]} {words.say(self.language)} (ref. {self.marks[1]})"
        return ToolFault(path=path, status=status, message=message, after=after, times=times)
