"""What learners read is compared with a file. `UPDATE_GOLDEN=1 pytest` rewrites those files."""

import os
from pathlib import Path


def assert_golden(name, text):
    path = Path(__file__).with_name("golden") / f"{name}.txt"
    if os.environ.get("UPDATE_GOLDEN"):
        path.write_text(text)
    assert text == path.read_text()
