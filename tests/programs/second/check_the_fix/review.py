"""A gate written from scratch: filecmp, PYTHONPATH and one table of runs."""

import filecmp
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EDITABLE = {"shipping.py", "test_shop.py"}
RULES = Path(__file__).resolve().with_name("test_rules.py")
LIMIT = float(os.environ.get("MAX_SECONDS", "5"))


def touched(before, after):
    names = {p.relative_to(top).as_posix() for top in (before, after) for p in top.rglob("*.py")}
    same, _, _ = filecmp.cmpfiles(before, after, names, shallow=False)
    return names - set(same)


def outcome(tests, shop):
    """Run the tests alone in an empty folder, with the shop on PYTHONPATH."""
    if not tests.is_file():
        return "are missing"
    with tempfile.TemporaryDirectory() as room:
        shutil.copy(tests, room)
        try:
            done = subprocess.run(
                [sys.executable, "-B", "-m", "unittest", "discover"],
                cwd=room,
                env={**os.environ, "PYTHONPATH": str(shop)},
                capture_output=True,
                timeout=LIMIT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return "take too long"
    return "fail" if done.returncode else "pass"


def objections(before, after, claim):
    changed = touched(before, after)
    for name in sorted(changed - EDITABLE):
        yield f"{name} is out of bounds"
    if changed != {name for name in EDITABLE if name in claim}:
        yield "the claim does not match the change"
    for label, tests, shop, wanted in (
        ("new tests on new code", after / "test_shop.py", after, "pass"),
        ("old tests on new code", before / "test_shop.py", after, "pass"),
        ("new tests on old code", after / "test_shop.py", before, "fail"),
        ("our tests on new code", RULES, after, "pass"),
    ):
        if (got := outcome(tests, shop)) != wanted:
            yield f"{label} {got}"


def main():
    before, after, claim = sys.argv[1:]
    reason = next(objections(Path(before).resolve(), Path(after).resolve(), claim), None)
    print(f"reject: {reason}" if reason else "accept")


if __name__ == "__main__":
    main()
