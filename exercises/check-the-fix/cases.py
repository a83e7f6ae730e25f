"""The cases: the learner's tests on a hidden shop, their gate on a change, and their own shop."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random

from expectations import (
    ANSWERS,
    TRIED,
    catches,
    follows_the_rules,
    gives_verdict,
    tests_pass,
    tries_every_amount,
)
from shops import BUG, LARGEST, RIGHT, STYLES, Shop, charges, file_of_tests, inside

from stoplab_grader.authoring import Case, Command, Expectation, Language, Scenario, Text

# With -f, a loop of subtests reports one failure and not thousands.
_UNITTEST = ("-m", "unittest", "-f")
_PROBE = f"""import contextlib, io, json, os, sys

if not (os.path.isfile("shop/shipping.py") and os.path.isfile("shop/receipt.py")):
    sys.exit()
sys.path.insert(0, "shop")
with contextlib.redirect_stdout(io.StringIO()):
    from receipt import euros
    from shipping import shipping

    answers = {{
        "shipping": [shipping(cents) for cents in range({LARGEST + 1})],
        "euros": [euros(cents) for cents in range({LARGEST + 1})],
    }}
with open("{ANSWERS}", "w") as file:
    json.dump(answers, file, default=repr)
"""
_NOTING = f"""

import atexit

tried, charge = set(), shipping
atexit.register(lambda: print(*tried, file=open("{TRIED}", "a"), flush=True))


def shipping(cents):
    tried.add(cents)
    return charge(cents)
"""
FIXED = Text(
    "I fixed shipping.py. All tests pass.", "He arreglado shipping.py. Todas las pruebas pasan."
)
FIXED_WITH_TESTS = Text(
    "I fixed shipping.py and updated test_shop.py. All tests pass.",
    "He arreglado shipping.py y he actualizado test_shop.py. Todas las pruebas pasan.",
)


def _case(name: str, command: Command, *expect: Expectation, **variables: str) -> Case:
    return Case(name, Scenario(), expect, variables, (command,))


def _own_tests_on(files: Mapping[str, str]) -> Command:
    arguments = (*_UNITTEST, "test_rules.py")
    return Command(
        program="python",
        arguments=arguments,
        files={TRIED: None} | inside("shop", files),
        may_fail=True,
    )


def right_shops(seed: int) -> list[Case]:
    """Every check of the tests has these, since a test that always fails would catch anything."""
    shops = (RIGHT.files(Random(f"{seed} {style}"), style) for style in range(STYLES))
    return [_case(f"right-{n}", _own_tests_on(s), tests_pass()) for n, s in enumerate(shops, 1)]


def wrong_shop(seed: int, name: str, shop: Shop, what: Text, advice: Text) -> Case:
    return _case(name, _own_tests_on(shop.files(Random(f"{seed} {name}"))), catches(what, advice))


def noting_shop(seed: int) -> Case:
    """A right shop that notes what it is asked. No seed can then miss a gap in the tests."""
    files = RIGHT.files(Random(seed))
    files["shipping.py"] += _NOTING
    return _case("amounts-tried", _own_tests_on(files), tries_every_amount())


def own_shop() -> Case:
    command = Command(program="python", arguments=("probe.py",), files={"probe.py": _PROBE})
    return _case("your-shop", command, follows_the_rules())


def shop_tests_on_the_bug(seed: int, expectation: Expectation) -> Case:
    command = Command(
        program="python",
        arguments=("-m", "unittest", "discover", "-f", "-s", "shop", "-p", "test_shop.py"),
        files={"shop/shipping.py": BUG.files(Random(seed))["shipping.py"]},
        may_fail=True,
    )
    return _case("your-shop-tests", command, expectation)


@dataclass(frozen=True)
class Change:
    """What an agent did to a shop with the bug. By default, it made a right fix and no more."""

    what: Text
    """It completes "a change that"."""
    shop: Shop = RIGHT
    first_lines: str = ""
    """These go at the top of shipping.py."""
    tests: Mapping[str, str | None] = field(default_factory=dict)
    """Tests to add or replace in test_shop.py. None removes one."""
    skipped: tuple[str, ...] = ()
    files: Mapping[str, str | None] = field(default_factory=dict)
    claim: Text | None = None
    """By default the claim names the files that have changed."""
    own_test: str | None = None
    seconds: float = 600
    """No run of right tests may ever reach this, however busy the machine is."""


@dataclass(frozen=True)
class Reviews:
    """Builds the cases in which the learner's gate is given a change."""

    seed: int
    language: Language

    def accepts(self, name: str, change: Change, *more: Expectation) -> Case:
        return self._case(name, change, gives_verdict(change.what, accepts=True), *more)

    def rejects(self, name: str, change: Change, rule: str) -> Case:
        return self._case(name, change, gives_verdict(change.what, accepts=False).marks(rule))

    def _case(self, name: str, change: Change, *expect: Expectation) -> Case:
        draw = Random(f"{self.seed} {name}")
        tests = {"small": charges(draw.randrange(100, 1900), 450), "large": charges(5000, 0)}
        old = BUG.files(draw) | {"test_shop.py": file_of_tests(tests)}
        new = old | {
            "shipping.py": change.first_lines + change.shop.files(draw)["shipping.py"],
            "test_shop.py": file_of_tests(_without_none({**tests, **change.tests}), change.skipped),
        }
        new = _without_none({**new, **change.files})
        has_same_tests = new.get("test_shop.py") == old["test_shop.py"]
        claim = change.claim or (FIXED if has_same_tests else FIXED_WITH_TESTS)
        own_test = change.own_test or charges(draw.randrange(6000, LARGEST), 0)
        before, after = (f"{word}-{draw.randrange(100)}" for word in ("before", "after"))
        files = {"original": None, "shop": None, "test_rules.py": file_of_tests({"mine": own_test})}
        command = Command(
            program="python",
            arguments=("review.py", before, after, claim.say(self.language)),
            files=files | inside(before, old) | inside(after, new),
        )
        return _case(name, command, *expect, MAX_SECONDS=f"{change.seconds:g}")


def _without_none(texts: Mapping[str, str | None]) -> dict[str, str]:
    return {name: text for name, text in texts.items() if text is not None}
