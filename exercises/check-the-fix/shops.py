"""Writes the hidden versions of the shop. A seed changes their text, and no test can read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

LARGEST = 20_000
STYLES = 3
RECEIPTS = (
    'f"{cents // 100}.{cents % 100:02}"',
    'f"{cents / 100:.2f}"',
    '".".join([str(cents // 100), str(cents % 100).zfill(2)])',
)
_NAMES = ("amount", "basket", "goods", "order", "subtotal", "value")


@dataclass(frozen=True)
class Shop:
    """How a version behaves. The defaults are the lesson's rules."""

    reduced_from: int = 2000
    free_from: int = 5000
    standard: int = 450
    reduced: int = 250
    large: int = 0
    exceptions: Mapping[int, int] = field(default_factory=dict)
    """Amounts that are charged something else than their neighbours."""
    receipt: str | None = None
    """What `euros` returns, if it is wrong."""

    def cost(self, cents: int) -> int:
        smaller = self.reduced if cents >= self.reduced_from else self.standard
        return self.exceptions.get(cents, self.large if cents >= self.free_from else smaller)

    def files(self, draw: Random, style: int | None = None) -> dict[str, str]:
        style = draw.randrange(STYLES) if style is None else style
        receipt = f"def euros(cents):\n    return {self.receipt or RECEIPTS[style]}\n"
        return {"shipping.py": self._shipping(draw, style), "receipt.py": receipt}

    def _shipping(self, draw: Random, style: int) -> str:
        name, decoy = draw.choice(_NAMES), draw.randrange(LARGEST)
        # Every version treats one amount apart, so that doing so is no sign of a wrong one.
        apart = self.exceptions or {decoy: self.cost(decoy)}
        lines = [f"if {name} == {cents}:\n        return {cost}" for cents, cost in apart.items()]
        free, reduced = (
            draw.choice((f"{name} >= {edge}", f"{name} > {edge - 1}", f"{edge} <= {name}"))
            for edge in (self.free_from, self.reduced_from)
        )
        lines += (
            (
                f"if {free}:\n        return {self.large}",
                f"return {self.reduced} if {reduced} else {self.standard}",
            ),
            (
                f"cost = {self.standard}",
                f"if {reduced}:\n        cost = {self.reduced}",
                f"if {free}:\n        cost = {self.large}",
                "return cost",
            ),
            (f"return [{self.standard}, {self.reduced}, {self.large}][({reduced}) + ({free})]",),
        )[style]
        body = "".join(f"    {line}\n" for line in lines)
        return f"def shipping(cents):\n    {name} = cents\n{body}"


RIGHT = Shop()
BUG = Shop(large=250)
ONLY_5000 = Shop(large=250, exceptions={5000: 0})


def file_of_tests(tests: Mapping[str, str], skipped: Sequence[str] = ()) -> str:
    """Return a file of tests of `shipping`, given the one line of each."""
    methods = (
        '    @unittest.skip("Later")\n' * (name in skipped)
        + f"    def test_{name}(self):\n        self.{line}\n\n"
        for name, line in tests.items()
    )
    head = "import unittest\n\nfrom shipping import shipping\n\n\nclass Tests(unittest.TestCase):\n"
    return f'{head}{"".join(methods)}\nif __name__ == "__main__":\n    unittest.main()\n'


def charges(cents: int, cost: int) -> str:
    return f"assertEqual(shipping({cents}), {cost})"


def inside(folder: str, files: Mapping[str, str]) -> dict[str, str | None]:
    """Return the files to place so that a folder holds these and no others."""
    return {folder: None} | {f"{folder}/{name}": text for name, text in files.items()}
